#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "executor/aggregates/accumulator.h"
#include "executor/aggregates/distinct_values.h"

namespace weir {

// The state of several aggregate calls, with their FILTER and DISTINCT, for groups that its owner numbers.
// Rows that it gives have a column for each call.
class Accumulators final : public Synopsis {
 public:
  // Columns are given by their place in the input.
  struct Call {
    const AggregateFunction* function = nullptr;
    Type result;
    std::vector<size_t> args;
    std::optional<size_t> filter;
    bool distinct = false;
    std::shared_ptr<const SketchSpec> sketch;
    bool remembers_spelling =
        false;                   // a distinct value is taken back as it was added, though 1.00 leaves for 1.0
    bool merges_states = false;  // its argument comes from `save_groups`
  };

  // As in Fold, with an entry for each row.
  struct Folding {
    std::span<const GroupId> groups;
    std::span<const int8_t> weights;
    std::span<const RowIndex> read_before;
    std::span<const RowIndex> read_after;
    size_t readings = 0;
  };

  Accumulators(std::vector<Call> calls, Retraction retraction);

  void grow(size_t groups);
  Rows fold(const Rows& rows, const Folding& folding, RowErrors& errors);
  Rows read(std::span<const GroupId> groups, RowErrors& errors);
  void clear(std::span<const GroupId> groups);
  bool gives_text() const;
  bool can_merge() const;
  void merge(std::span<const GroupId> from, std::span<const GroupId> into);
  // As `read`, but each value is a BYTEA for a call that merges states.
  Rows save_groups(std::span<const GroupId> groups) const;
  bool has_sketches() const;
  bool is_shrunk_to(int halvings) const;
  void shrink_to(int halvings);

  size_t bytes() const override;
  void save(ByteWriter& out) const override;
  void restore(ByteReader& in) override;

 private:
  struct CallState {
    Call call;
    std::unique_ptr<Accumulator> accumulator;
  };

  std::vector<CallState> calls_;
  std::vector<std::unique_ptr<DistinctValues>> distinct_;
};

}  // namespace weir
