#pragma once

#include <optional>
#include <vector>

#include "executor/aggregates/accumulators.h"
#include "executor/expressions/evaluator.h"
#include "executor/patterns/partial_matches.h"

namespace weir {

// Reads values such as a.x, a[2].x and sum(a[*].x) from matches, a column at a time.
class MatchReader {
 public:
  MatchReader(const plan::Node& node, const std::vector<plan::Pattern::Value>& values,
              FunctionContext& functions);

  Rows read(const PartialMatches& state, std::span<const Slot> matches, RowErrors& errors);

 private:
  struct Source {
    plan::Pattern::Value value;
    std::vector<size_t> column;   // in the store, unless it is an aggregate
    std::vector<Evaluator> args;  // of an aggregate, and then its filter
    Accumulators::Call call;
  };

  static ColumnPtr pick(const Source& source, const PartialMatches& state, std::span<const Slot> matches);
  static ColumnPtr aggregate(Source& source, const PartialMatches& state, std::span<const Slot> matches,
                             RowErrors& errors);

  std::vector<Source> sources_;
};

}  // namespace weir
