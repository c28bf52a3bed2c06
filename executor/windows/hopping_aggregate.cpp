#include "executor/windows/hopping_aggregate.h"

#include <algorithm>
#include <utility>

#include "executor/operators/aggregate.h"
#include "executor/windows/group_contents.h"
#include "executor/windows/slices.h"

namespace weir {
namespace {

Time clamped(WideTime time) { return static_cast<Time>(std::clamp<WideTime>(time, kNoTime, kEndOfTime)); }

GroupTable::Shape slice_shape_of(const plan::Node& node) {
  return group_shape(*node.as<plan::ClosingWindow>()->aggregate, node.input());
}

}  // namespace

HoppingAggregate::HoppingAggregate(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      size_(node.as<plan::ClosingWindow>()->size),
      slide_(node.as<plan::ClosingWindow>()->slide),
      shift_(node.as<plan::ClosingWindow>()->shift),
      time_(node.columns[1].type),
      slices_(std::make_unique<Slices>(slice_shape_of(node))) {}

HoppingAggregate::~HoppingAggregate() = default;

std::vector<NamedSynopsis> HoppingAggregate::synopses() {
  return {{"next closing", &next_end_}, {"groups by slice of time", slices_.get()}};
}

StateTables HoppingAggregate::tables() {
  // One NUMERIC, from each lane that has slices. A window that closes too soon for a lane has no groups
  // there.
  StateTable next_closing{"next closing", {TypeId::Numeric}};
  next_closing.save = [this](const StateTable::Write& write) {
    RowBuilder out({TypeId::Numeric});
    out.add(Decimal(next_end_.value, 0));
    if (!slices_->empty()) write(out.take());
  };
  next_closing.restore = [this, is_first = true](const Rows& part) mutable {
    for (const Decimal& end : std::span(part.columns[0]->values<Decimal>(), part.count))
      next_end_.value =
          std::exchange(is_first, false) ? end.unscaled() : std::min(next_end_.value, end.unscaled());
  };
  StateTables all = slices_->tables();
  all.insert(all.begin(), std::move(next_closing));
  return all;
}

Time HoppingAggregate::next_due() const { return slices_->empty() ? kEndOfTime : clamped(next_end_.value); }

Slack HoppingAggregate::slack() const { return {.has_sketches = slices_->accumulators().has_sketches()}; }

void HoppingAggregate::consume(Batch round) {
  slices_->accumulators().shrink_to(context_.concessions.halvings);
  slices_->start_round(round.rows);
  Changes changes;
  std::vector<WindowBounds> bounds;
  StepCursor cursor(round);
  while (cursor.next()) {
    while (!slices_->empty() && (cursor.step().watermark >= next_end_.value || cursor.is_at_end()))
      close_next(cursor, changes, bounds);
    for (RowIndex row = cursor.first_row(); row < cursor.end_row(); ++row) {
      if (round.diff_of(row) != kForget && !add(row, cursor.step())) context_.reports.add_late(round, row);
    }
  }
  RowErrors errors;
  Rows rows = side_by_side(rows_of(bounds, time_).gather(changes.rows), slices_->finish_round(errors));
  emit(without_failed(changes.finish(std::move(rows), cursor.timeline(), round.boundary), std::move(errors)));
}

bool HoppingAggregate::add(RowIndex row, const Step& step) {
  if (step.time < usual_.start || step.time >= usual_.end) {
    const WideTime start = start_after(step.time);
    const WideTime end = end_after(step.time);
    usual_ = {std::max(start, end) - slide_, std::min(start, end), end};
  }
  const bool is_late = step.watermark >= usual_.first_window_end;
  const WideTime first_open_end = is_late ? end_after(step.watermark) : usual_.first_window_end;
  if (first_open_end - size_ > step.time) return false;
  if (is_late) slices_->settle();
  if (slices_->empty() || first_open_end < next_end_.value) next_end_.value = first_open_end;
  slices_->add(row, usual_.start);
  return !is_late;
}

void HoppingAggregate::close_next(StepCursor& cursor, Changes& changes, std::vector<WindowBounds>& bounds) {
  const WideTime end = next_end_.value;
  const StepIndex step = cursor.due_step(clamped(end) - 1);
  for (size_t groups = slices_->merge_before(end); groups > 0; --groups) changes.add(bounds.size(), 1, step);
  bounds.push_back({clamped(end - size_), clamped(end - size_), clamped(end)});
  if (bounds.size() % 16 == 0) check_in(changes.size() * sizeof(Step));
  slices_->drop_before(end + slide_ - size_);
  if (!slices_->empty()) next_end_.value = std::max(end + slide_, end_after(slices_->first()));
}

WideTime HoppingAggregate::start_after(WideTime time) const {
  const WideTime into = (time - shift_) % slide_;
  return time - into + (into < 0 ? 0 : slide_);
}

}  // namespace weir
