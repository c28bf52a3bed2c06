#include "executor/operators/hold.h"

#include <algorithm>

#include "executor/operators/step_cursor.h"

namespace weir {
namespace {

void give_out_due(HeldChanges& held, StepCursor& cursor, bool keep, Changes& changes) {
  while (!held.due_times.empty() && (cursor.has_passed(held.next_due()) || cursor.is_at_end())) {
    held.give_out(cursor.due_step(held.next_due()), keep, changes);
    held.due_times.erase(held.due_times.begin());
  }
}

}  // namespace

void Hold::consume(Batch round) {
  if (round.timeline->front().kind == StepKind::Initial) {
    emit(std::move(round));
    return;
  }
  const std::vector<Slot>& slots = held_.stage(round.rows);
  Changes changes;
  StepCursor cursor(round);
  while (cursor.next()) {
    const Step& step = cursor.step();
    give_out_due(held_, cursor, false, changes);
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row)
      held_.apply(slots[row], round.diff_of(row));
    if (!hold_.counts_rows) {
      if (cursor.first_row() < cursor.end_row() && held_.due_times.empty())
        held_.due_times.insert(before_next_multiple(step, hold_.every));
    } else if (cursor.is_at_end()) {
      held_.give_out(cursor.due_step(step.watermark), false, changes);
    } else if (step.kind == StepKind::Row ||
               (step.changes_tables() && cursor.first_row() < cursor.end_row())) {
      if (++held_.steps_seen.value % hold_.every == 0) held_.give_out(cursor.index(), false, changes);
    }
  }
  emit(changes.finish(held_.read(changes.rows), cursor.timeline(), round.boundary));
  held_.finish_round();
}

void Snapshots::consume(Batch round) {
  const ColumnPtr is_mark = round.rows.columns.back();
  round.rows.columns.pop_back();
  Selection changed = row_range(0, round.size());
  std::erase_if(changed, [&](RowIndex row) { return is_mark->values<bool>()[row]; });
  auto slot = contents_.stage(round.rows.gather(changed)).begin();
  Changes changes;
  StepCursor cursor(round);
  while (cursor.next()) {
    const Step& step = cursor.step();
    give_out_due(contents_, cursor, true, changes);
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row) {
      if (!is_mark->values<bool>()[row]) contents_.apply(*slot++, round.diff_of(row));
    }
    if (cursor.first_row() < cursor.end_row() && step.kind != StepKind::Initial)
      contents_.due_times.insert(std::max(step.time, step.watermark));
  }
  emit(changes.finish(contents_.read(changes.rows), cursor.timeline(), round.boundary));
  contents_.finish_round();
}

}  // namespace weir
