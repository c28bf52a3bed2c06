#pragma once

#include <span>

#include "connectors/file/file_content.h"
#include "connectors/file/file_sink.h"

// Finds out which rows a sink's file had got before it was moved or truncated.
namespace weir {

// Of the last bytes before a mark.
uint64_t sink_tail_hash(FileContent& file, uint64_t end);

struct FormerShare {
  size_t bytes = 0;       // of the given rows, which that file has
  bool has_more = false;  // it has all of them, and goes on
};

// Looks for `former` in the folder of `sink_path`, and completes a row that it has only in part. `text` is
// the rows that come next, which end at `row_ends`. Returns nothing if the file is not found.
std::optional<FormerShare> settle_former_file(const FormerFile& former,
                                              const std::filesystem::path& sink_path, std::string_view text,
                                              std::span<const size_t> row_ends);

}  // namespace weir
