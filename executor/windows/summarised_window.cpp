#include "executor/windows/summarised_window.h"

#include "executor/operators/aggregate.h"
#include "executor/operators/ordering.h"
#include "executor/operators/step_cursor.h"

namespace weir {

SummarisedWindow::SummarisedWindow(QueryContext& context, std::span<const plan::Node* const> nodes)
    : SummarisedWindow(context, nodes,
                       group_shape(*nodes.back()->as<plan::Aggregate>(), nodes.back()->input())) {}

SummarisedWindow::SummarisedWindow(QueryContext& context, std::span<const plan::Node* const> nodes,
                                   const GroupTable::Shape& shape)
    : RoundOperator(context),
      window_(*nodes[0]->as<plan::Window>()),
      one_row_a_step_(nodes[0]->input().properties.one_row_a_step),
      keys_(is_partitioned() ? plan::indexes_of(nodes[0]->columns, nodes.back()->as<plan::Aggregate>()->keys)
                             : shape.keys),
      stages_(stages_of(context, nodes)),
      groups_(shape, window_.size, window_.approximation ? window_.approximation->epsilon : 0) {
  const std::vector<plan::ColumnId>& keys = nodes.back()->as<plan::Aggregate>()->keys;
  for (const plan::ColumnId column : window_.partition)
    partition_.push_back(std::ranges::find(keys, column) - keys.begin());
}

StateTables SummarisedWindow::tables() {
  const GroupKeys keys = groups_.keys(partition_);
  GroupKeys scheduled = keys;
  scheduled.list = [this, keys] { return GroupKeys::Listing{due_.scheduled(), keys.list().keys_of}; };
  const auto save = [this](GroupId group, GroupRows& out) { out.add(due_.due(group)); };
  const auto restore = [this](std::span<const GroupId> groups, const Rows& saved) {
    for (size_t row = 0; row < groups.size(); ++row) due_.schedule(groups[row], RowReader(saved, row).next());
  };
  StateTables all = groups_.tables(keys);
  all.push_back(table_by_group("due times", scheduled, {TypeId::BigInt}, save, restore));
  all.push_back(seen_.table("rows seen"));
  return all;
}

void SummarisedWindow::consume(Batch round) {
  if (!one_row_a_step_) round = sorted_within_steps(round);
  pass_through_stages(round);
  step_ = 0;
  if (keys_.empty() && round.timeline->front().kind == StepKind::Initial)
    show(groups_.find_or_add({.count = 1})[0], 1);
  is_touched_.resize(groups_.slot_end());
  if (!groups_.is_shrunk_to(context_.concessions.halvings)) shrink_to(context_.concessions.halvings);

  StepCursor cursor(round);
  while (cursor.next()) {
    const Step& step = cursor.step();
    if (!counts_rows()) {
      for (Time due = due_.next_due(); cursor.has_passed(due); due = due_.next_due())
        expire(due, cursor.due_step(due));
      if (step.takes_due()) expire(step.time, cursor.index());
    }
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row) {
      if (is_partitioned()) {
        count_in_partition(round, row, cursor.index());
        continue;
      }
      if (counts_rows()) expire(++seen_.value, cursor.index());
      const Time now = counts_rows() ? seen_.value : std::max(step.time, step.watermark);
      if (passed_as_[row] != kNoRow) add(row, saturating_add(now, window_.size), cursor.index());
    }
  }
  end_step();

  RowErrors errors;
  Rows rows = groups_.take_readings(errors);
  emit(
      without_failed(changes_.finish(std::move(rows), cursor.timeline(), round.boundary), std::move(errors)));
  free_unused();
}

void SummarisedWindow::pass_through_stages(const Batch& round) {
  Selection origins = row_range(0, round.size());
  std::erase_if(origins, [&](RowIndex row) { return round.diff_of(row) == kForget; });
  passed_ = stages_.apply(origins.size() == round.size() ? round : round.gather(origins), &origins).rows;
  passed_as_.assign(round.size(), kNoRow);
  for (RowIndex row = 0; row < origins.size(); ++row) passed_as_[origins[row]] = row;
  groups_.set_input(passed_);
  row_groups_ = groups_.find_or_add((is_partitioned() ? round.rows : passed_).pick_columns(keys_));
}

void SummarisedWindow::count_in_partition(const Batch& round, RowIndex row, StepIndex step) {
  const GroupId group = row_groups_[row];
  const bool forgets = round.diff_of(row) == kForget;
  const Time now = forgets ? kEndOfTime : groups_.clock(group) + 1;
  if (groups_.has_rows(group) && groups_.next_due(group) <= now) {
    touch(group, step);
    groups_.expire(group, now);
  }
  groups_.clock(group) = forgets ? 0 : now;
  if (forgets) maybe_unused_.push_back(group);
  if (passed_as_[row] != kNoRow) add(row, saturating_add(now, window_.size), step);
}

void SummarisedWindow::shrink_to(int halvings) {
  for (const GroupId group : groups_.in_key_order()) {
    if (groups_.has_rows(group)) touch(group, 0);
  }
  groups_.shrink_to(halvings);
}

void SummarisedWindow::add(RowIndex row, Time due, StepIndex step) {
  const GroupId group = row_groups_[is_partitioned() ? row : passed_as_[row]];
  touch(group, step);
  const Time was_due = groups_.next_due(group);
  groups_.add(group, passed_as_[row], due);
  if (!is_partitioned() && groups_.next_due(group) != was_due) schedule(group);
}

void SummarisedWindow::expire(Time now, StepIndex step) {
  while (!due_.empty() && due_.next_due() <= now) {
    const GroupId group = due_.next();
    touch(group, step);
    groups_.expire(group, now);
    schedule(group);
    if (!groups_.has_rows(group) && !keys_.empty()) maybe_unused_.push_back(group);
  }
}

void SummarisedWindow::schedule(GroupId group) {
  const Time due = groups_.next_due(group);
  due == kEndOfTime ? due_.cancel(group) : due_.schedule(group, due);
}

void SummarisedWindow::touch(GroupId group, StepIndex step) {
  if (step != step_) end_step();
  step_ = step;
  if (std::exchange(is_touched_[group], 1) != 0) return;
  touched_.push_back(group);
  show(group, -1);
}

void SummarisedWindow::end_step() {
  for (const GroupId group : touched_) {
    is_touched_[group] = 0;
    show(group, 1);
  }
  touched_.clear();
}

void SummarisedWindow::show(GroupId group, int8_t diff) {
  if (!keys_.empty() && !groups_.has_rows(group)) return;
  groups_.read(group);
  changes_.add(group, diff, step_);
}

void SummarisedWindow::free_unused() {
  for (const GroupId group : std::exchange(maybe_unused_, {})) {
    if (!groups_.has_rows(group) && groups_.clock(group) == 0) groups_.erase(group);
  }
  passed_ = {};
}

}  // namespace weir
