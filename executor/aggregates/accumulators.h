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
    std::vector<Type> arg_types;  // where it merges states, those of the call that made them
    std::optional<size_t> filter;
    bool distinct = false;
    std::shared_ptr<const SketchSpec> sketch;
    // A distinct value is taken back as it was added, even if 1.00 is the last copy of 1.0 to leave.
    bool remembers_spelling = false;
    bool merges_states = false;  // its argument comes from `save_groups`
  };

  // The members mean what those of Fold do, and each span has an entry for each row.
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
  // Each call's saved rows for each group, packed into one BYTEA for a call that merges states.
  Rows save_groups(std::span<const GroupId> groups) const;
  bool has_sketches() const;
  bool is_shrunk_to(int halvings) const { return halvings == halvings_ || !has_sketches(); }
  void shrink_to(int halvings);

  size_t bytes() const override;
  // "halvings", if there are sketches: one BIGINT. The other tables start with the groups' keys:
  // - "totals", if some calls save one row for a group: the columns of those calls, side by side;
  // - "call N" for each call that saves a list, counted from 0: the columns of its SavedForm;
  // - "distinct N" for each DISTINCT call: its arguments, and the number of rows that have them.
  StateTables tables(const GroupKeys& keys);

 private:
  struct CallState {
    Call call;
    std::unique_ptr<Accumulator> accumulator;
  };

  // A table with the columns of these calls.
  StateTable table_of(std::string role, const GroupKeys& keys, const std::vector<const CallState*>& calls);

  std::vector<CallState> calls_;
  std::vector<std::unique_ptr<DistinctValues>> distinct_;
  size_t groups_ = 0;
  int halvings_ = 0;
};

// A table of one BIGINT, which every lane has alike: how often sketches have been halved.
StateTable halvings_table(const int& halvings, std::function<void(int)> shrink_to);

}  // namespace weir
