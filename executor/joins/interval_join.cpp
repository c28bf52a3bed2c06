#include "executor/joins/interval_join.h"

#include <algorithm>
#include <utility>

namespace weir {

IntervalJoin::IntervalJoin(QueryContext& context, const plan::Node& node)
    : JoinOperator(context, node),
      indexes_{IntervalIndex(plan::types_of(node.inputs[kLeft].columns), keys_[kLeft]),
               IntervalIndex(plan::types_of(node.inputs[kRight].columns), keys_[kRight])},
      waits_{std::max<int64_t>(node.as<plan::Join>()->interval->most, 0),
             std::max<int64_t>(-node.as<plan::Join>()->interval->least, 0)} {}

std::vector<NamedSynopsis> IntervalJoin::synopses() {
  return {{"left rows by key", &indexes_[kLeft]}, {"right rows by key", &indexes_[kRight]}};
}

Time IntervalJoin::next_due() const {
  Time due = kEndOfTime;
  for (const size_t side : {kLeft, kRight}) {
    if (is_outer_[side]) due = std::min(due, indexes_[side].next_due());
  }
  return saturating_add(due, 1);
}

size_t IntervalJoin::advance() {
  if (!timeline_ && !start_round()) return 0;
  Pairs pairs = list_pairs();
  size_t cost = pairs.size();
  if (is_outer_[kLeft]) {
    pairs = settle(pairs, test_conditions(pairs, timeline_));
  } else {
    keep_joining(pairs, timeline_);
  }
  cost += emit_pairs(pairs, timeline_, events_.empty() ? boundary_ : Boundary::None);
  if (!events_.empty()) return cost;
  for (IntervalIndex& index : indexes_) index.finish_round();
  timeline_.reset();
  return cost;
}

// The whole round is played first, since its batches must share a timeline that has all the due steps.
bool IntervalJoin::start_round() {
  const std::vector<Batch> rounds = rounds_.take(inputs_);
  if (rounds.empty()) return false;
  for (const size_t side : {kLeft, kRight}) indexes_[side].stage(rounds[side].rows);
  StepCursor cursor(rounds[kLeft]);
  std::array<size_t, 2> next_row{};
  for (StepIndex step = 0; cursor.next(); ++step) {
    expire(cursor);
    const Time now = std::max(cursor.step().time, cursor.step().watermark);
    for (const size_t side : {kRight, kLeft}) {
      const Batch& round = rounds[side];
      for (size_t& row = next_row[side]; row < round.size() && round.step_of(row) == step; ++row) {
        WEIR_ASSERT(round.diff_of(row) > 0);
        const Slot slot = indexes_[side].add(saturating_add(now, waits_[side]));
        const IntervalIndex::Candidates candidates = indexes_[1 - side].candidates_for(indexes_[side], slot);
        if (candidates.newest != kNoSlot) events_.push_back() = {side, slot, cursor.index(), candidates};
      }
    }
  }
  timeline_ = cursor.timeline();
  boundary_ = rounds[kLeft].boundary;
  return true;
}

void IntervalJoin::expire(StepCursor& cursor) {
  while (true) {
    const IntervalIndex& right = indexes_[kRight];
    const size_t side = !right.empty() && right.next_due() <= indexes_[kLeft].next_due() ? kRight : kLeft;
    const Time due = indexes_[side].next_due();
    if (indexes_[side].empty() || !(cursor.has_passed(due) || cursor.is_at_end())) return;
    const Slot slot = indexes_[side].remove_first();
    if (is_outer_[side]) events_.push_back() = {side, slot, cursor.due_step(due)};
  }
}

IntervalJoin::Pairs IntervalJoin::list_pairs() {
  const size_t most = context_.batch_rows();
  Pairs pairs;
  while (!events_.empty() && pairs.size() < most) {
    const auto& [side, slot, step, candidates] = events_.front();
    if (candidates.newest == kNoSlot) {
      pairs.emplace_back(side, slot, kNoSlot, 1, step);
    } else if (partners_.empty()) {
      indexes_[1 - side].find_partners(indexes_[side], slot, candidates, partners_);
    }
    for (; !partners_.empty() && pairs.size() < most; partners_.pop_back())
      pairs.emplace_back(side, slot, partners_.back(), 1, step);
    if (partners_.empty()) events_.pop_front();
  }
  return pairs;
}

// The pairs that join, and the rows that leave without having joined.
IntervalJoin::Pairs IntervalJoin::settle(const Pairs& pairs, const std::vector<bool>& joins) {
  Pairs result;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto [own, partner, step, diff, side] = pairs[i];
    if (joins[i]) indexes_[side].has_joined(own) = indexes_[1 - side].has_joined(partner) = true;
    if (joins[i] || (partner == kNoSlot && !indexes_[side].has_joined(own))) result.push_back(pairs[i]);
  }
  return result;
}

Rows IntervalJoin::read_side(size_t side, std::span<const Slot> slots, std::span<const size_t> columns) {
  return indexes_[side].read(slots, columns);
}

}  // namespace weir
