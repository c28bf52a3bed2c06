#pragma once

#include "upgrade/operators/table_set.h"
#include "upgrade/plans/column_origins.h"

namespace weir::format1 {

// The aggregate calls of an Aggregate or a closing window, matched with those of the released plan's node.
class CallConversion {
 public:
  CallConversion(const plan::Node& released, const plan::Node& current, const ColumnOrigins& origins);

  // Whether both nodes have the same calls, in the same order.
  bool is_trivial() const;
  // Whether the old state says something for each call.
  bool is_complete() const;
  // Whether, once converted, each call can also take back the rows that it took before the upgrade.
  bool can_retract_old_rows() const;
  // Fills the tables of the calls in `to`, which has them empty. The conversion must be complete. Where a
  // call has gained an order, the rows from before the upgrade come first, in the order that they had.
  void convert(TableSet& from, TableSet& to) const;
  // Where WHERE has moved from the calls to below a time window, removes from `to` the groups of which a
  // count(*) shows that no row has passed.
  void drop_groups_without_rows(TableSet& from, TableSet& to) const;

 private:
  struct Match {
    const plan::AggregateCall* call;
    std::optional<size_t> released;  // the place of the same call among the released node's
    bool counts_passing_rows = false;
  };
  // The rows that one call has saved: the columns that name each row's group, and the call's own.
  struct State {
    Rows groups;
    Rows values;
  };

  // The place of the released node's count(*), if it has one.
  std::optional<size_t> count_of_all() const;
  std::vector<State> released_states(TableSet& from) const;
  State converted(const Match& match, State state, size_t width) const;
  State passing_rows(const std::vector<State>& states) const;

  const plan::Node& released_;
  const plan::Node& current_;
  const ColumnOrigins& origins_;
  std::vector<Match> matches_;  // for each of the current calls
};

// Whether a DISTINCT call must take back each value as it was spelt, which format 1 did not keep.
bool needs_spellings(const plan::AggregateCall& call, const plan::Node& node);

// Gives the distinct values of a stream's window functions the spellings that the rows in its frames have.
// Returns false if those rows spell a value in more than one way.
bool take_spellings_from_frames(const plan::Node& over, TableSet& tables);

}  // namespace weir::format1
