#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/source.h"

namespace weir {

// Starts a pass over a finite input. Every pass gives the same rows.
using ReaderOpener = std::function<std::unique_ptr<SourceReader>()>;

// The time column, among the columns that the inputs give.
struct MergeKey {
  size_t column = 0;
  bool is_output = true;  // if not, it is read only for the merge
};

// Reads several inputs as one. The next row is the earliest of the inputs' next rows, or in a tie that of
// the first input, so each input keeps its own order. With no key they follow one another.
// An input is open only from when its first row is due until its last is taken.
std::unique_ptr<SourceReader> merging_reader(std::vector<ReaderOpener> inputs, std::optional<MergeKey> key);

}  // namespace weir
