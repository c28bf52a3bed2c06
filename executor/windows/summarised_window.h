#pragma once

#include "executor/aggregates/sliding_groups.h"
#include "executor/operators/pipeline.h"
#include "executor/state/due_queue.h"

namespace weir {

// A sliding window, the Aggregate over it and the nodes between them, where summaries stand in for the rows.
// Rows are due at a time, or for ROWS at a count of rows, which includes those that a filter drops.
//
// Emits:  for each step and each group that gains a row in it, or whose summaries forget some, the group's
//         old row removed and its new row added. A group is there for exactly as long as it has rows in the
//         window.
// Keeps:  the summaries of those groups; with PARTITION BY also a count for each key, until it is told to
//         forget the key.
// Sheds:  the accuracy of its summaries.
// Errors: as Pipeline and Aggregate.
// Order:  several rows of one step enter sorted by their columns.
class SummarisedWindow final : public RoundOperator {
 public:
  // `nodes` run from the Window up to the Aggregate.
  SummarisedWindow(QueryContext& context, std::span<const plan::Node* const> nodes);

  std::vector<NamedSynopsis> synopses() override {
    return {{"summaries", &groups_}, {"due times", &due_}, {"rows seen", &seen_}};
  }
  // The tables of SlidingGroups; "due times", with a group's keys and its time, in the order that breaks
  // ties; and "rows seen".
  StateTables tables() override;
  Time next_due() const override { return counts_rows() ? kEndOfTime : saturating_add(due_.next_due(), 1); }
  Slack slack() const override { return {.has_sketches = true}; }

 private:
  SummarisedWindow(QueryContext& context, std::span<const plan::Node* const> nodes,
                   const GroupTable::Shape& shape);

  void consume(Batch round) override;
  void pass_through_stages(const Batch& round);
  void count_in_partition(const Batch& round, RowIndex row, StepIndex step);
  void shrink_to(int halvings);
  void add(RowIndex row, Time due, StepIndex step);
  void expire(Time now, StepIndex step);
  void schedule(GroupId group);
  void touch(GroupId group, StepIndex step);
  void end_step();
  void show(GroupId group, int8_t diff);
  void free_unused();

  bool counts_rows() const { return window_.kind == plan::Window::Kind::Rows; }
  bool is_partitioned() const { return !window_.partition.empty(); }

  plan::Window window_;
  bool one_row_a_step_;
  std::vector<size_t> keys_;  // with PARTITION BY their places are in the input, and else after the stages
  std::vector<size_t> partition_;  // places among the keys
  Stages stages_;
  SlidingGroups groups_;
  DueQueue due_;
  ValueSynopsis<Time> seen_{0};

  // These belong to the round in hand.
  Rows passed_;
  Selection passed_as_;  // for each row of the input, or kNoRow
  std::vector<GroupId> row_groups_;
  std::vector<GroupId> maybe_unused_;
  Changes changes_;
  // These belong to the step in hand.
  StepIndex step_ = 0;
  std::vector<GroupId> touched_;
  std::vector<uint8_t> is_touched_;
};

}  // namespace weir
