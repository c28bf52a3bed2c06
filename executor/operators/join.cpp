#include "executor/operators/join.h"

#include <algorithm>
#include <utility>

#include "executor/operators/step_cursor.h"

namespace weir {

using Method = plan::Join::Method;

void Join::Pairs::add(size_t side, Slot own, Slot partner, int8_t diff, StepIndex step) {
  slots[side].push_back(own);
  slots[1 - side].push_back(partner);
  changes.add(side, diff, step);
}

Join::Join(QueryContext& context, const plan::Node& node)
    : Operator(context),
      method_(node.as<plan::Join>()->method),
      has_interval_(node.as<plan::Join>()->interval),
      output_columns_(locate(node, node.columns)) {
  const plan::Join& join = *node.as<plan::Join>();
  for (const size_t side : {kLeft, kRight}) {
    const plan::Node& input = node.inputs[side];
    JoinIndex::Key& key = sides_[side].key;
    for (const plan::JoinKey& pair : join.keys) {
      const size_t index = plan::index_of(input.columns, side == kLeft ? pair.left : pair.right);
      key.columns.push_back({.index = index});
      if (!pair.nulls_match) key.strict_columns.push_back(index);
    }
    if (side == kRight || method_ == Method::Symmetric) {
      sides_[side].index.emplace(plan::types_of(input.columns), key, input.properties.retracts);
    }
  }
  sides_[kLeft].is_outer = join.kind != plan::Join::Kind::Inner;
  sides_[kRight].is_outer = join.kind == plan::Join::Kind::Full;
  if (join.interval) {
    sides_[kLeft].wait = std::max<int64_t>(join.interval->most, 0);
    sides_[kRight].wait = std::max<int64_t>(-join.interval->least, 0);
  }
  if (join.conditions.empty()) return;

  const plan::Expr condition = plan::conjunction(join.conditions);
  plan::ColumnSet read;
  condition.collect_columns(read);
  plan::Columns columns;
  for (const plan::Node& input : node.inputs) {
    std::ranges::copy_if(input.columns, std::back_inserter(columns),
                         [&](const auto& c) { return read.contains(c.id); });
  }
  condition_columns_ = locate(node, columns);
  condition_.emplace(condition, columns, context.functions);
}

Join::PairColumns Join::locate(const plan::Node& join, const plan::Columns& wanted) {
  const plan::ColumnSet left = plan::ids_of(join.inputs[kLeft].columns);
  const size_t from_left =
      std::ranges::count_if(wanted, [&](const auto& column) { return left.contains(column.id); });
  PairColumns located;
  for (const plan::Column& column : wanted) {
    const size_t side = left.contains(column.id) ? kLeft : kRight;
    located.order.push_back((side == kLeft ? 0 : from_left) + located.of_side[side].size());
    located.of_side[side].push_back(plan::index_of(join.inputs[side].columns, column.id));
  }
  return located;
}

std::vector<NamedSynopsis> Join::synopses() {
  std::vector<NamedSynopsis> all;
  if (sides_[kLeft].index) all.push_back({"left rows by key", &*sides_[kLeft].index});
  all.push_back({"right rows by key", &*sides_[kRight].index});
  return all;
}

Time Join::next_due() const {
  Time due = kEndOfTime;
  for (const Side& side : sides_) {
    if (has_interval_ && side.is_outer) due = std::min(due, side.index->next_due());
  }
  return saturating_add(due, 1);
}

size_t Join::advance() {
  if (!in_round_ && !start_round()) return 0;
  Pairs pairs = list_pairs();
  const size_t listed = pairs.changes.size();
  if (condition_ || sides_[kLeft].is_outer) pairs = settle_outer_rows(pairs, test_conditions(pairs));

  const Batch& left = sides_[kLeft].round;
  Batch batch = pairs.changes.finish(read(pairs, output_columns_), left.timeline,
                                     in_round_ ? Boundary::None : left.boundary);
  const size_t cost = listed + Queue::load_of(batch);
  emit(std::move(batch));
  if (in_round_) return cost;
  for (Side& side : sides_) {
    if (side.index) side.index->finish_round();
    side.round = {};
  }
  return cost;
}

bool Join::start_round() {
  Side& left = sides_[kLeft];
  Side& right = sides_[kRight];
  if (method_ == Method::FinalLookUp) {
    while (unaligned_[kRight].has_round(*inputs_[kRight])) {
      const Batch round = unaligned_[kRight].take_round();
      right.index->stage(round);
      for (size_t row = 0; row < round.size(); ++row) right.index->apply(row, round.diff_of(row));
      right.index->finish_round();
      right_is_final_ = round.boundary == Boundary::Query;
    }
    if (!right_is_final_) unaligned_[kLeft].drain(*inputs_[kLeft]);
    if (!right_is_final_ || !unaligned_[kLeft].has_round(*inputs_[kLeft])) return false;
    stage(kLeft, unaligned_[kLeft].take_round());
  } else {
    std::vector<Batch> rounds = rounds_.take(inputs_);
    if (rounds.empty()) return false;
    for (const size_t side : {kLeft, kRight}) stage(side, std::move(rounds[side]));
    if (has_interval_) plan_expiries();
  }
  left.partner_chains = right.index->find_chains(left.round.rows, left.key);
  if (left.index) right.partner_chains = left.index->find_chains(right.round.rows, right.key);
  in_round_ = true;
  return true;
}

void Join::stage(size_t side, Batch round) {
  if (sides_[side].index) sides_[side].index->stage(round);
  sides_[side].round = std::move(round);
  sides_[side].next_row = 0;
}

// Decides which rows leave in this round, and adds the steps in which those of an outer side do.
void Join::plan_expiries() {
  const Batch& round = sides_[kLeft].round;
  StepCursor cursor(round);
  std::vector<StepIndex> moved_to;
  std::array<size_t, 2> next_row{};
  for (StepIndex step = 0; cursor.next(); ++step) {
    while (true) {
      const JoinIndex& right = *sides_[kRight].index;
      const size_t which =
          right.has_due_rows() && right.next_due() <= sides_[kLeft].index->next_due() ? kRight : kLeft;
      JoinIndex& index = *sides_[which].index;
      const Time due = index.next_due();
      if (!index.has_due_rows() || !(cursor.has_passed(due) || cursor.is_at_end())) break;
      const StepIndex due_step = sides_[which].is_outer ? cursor.due_step(due) : 0;
      expiries_.push_back({which, index.pop_due(), due_step, cursor.index()});
    }
    moved_to.push_back(cursor.index());
    const Time now = std::max(cursor.step().time, cursor.step().watermark);
    for (const size_t which : {kLeft, kRight}) {
      Side& side = sides_[which];
      for (size_t& row = next_row[which]; row < side.round.size() && side.round.step_of(row) == step; ++row)
        side.index->schedule(row, saturating_add(now, side.wait));
    }
  }
  const TimelinePtr timeline = cursor.timeline();
  if (timeline == round.timeline) return;
  for (Side& side : sides_) side.round = side.round.moved(timeline, moved_to);
}

void Join::expire_before(StepIndex step, Pairs& pairs) {
  for (; !expiries_.empty() && expiries_.front().before <= step; expiries_.pop_front()) {
    const Expiry& expiry = expiries_.front();
    sides_[expiry.side].index->remove(expiry.slot);
    if (sides_[expiry.side].is_outer) pairs.add(expiry.side, expiry.slot, kNoSlot, kForget, expiry.step);
  }
}

// Applies the round's next row, and starts on its partners. False at the end of the round.
bool Join::start_probe(Pairs& pairs) {
  const Side& left = sides_[kLeft];
  const Side& right = sides_[kRight];
  while (true) {
    const bool has_left = left.next_row < left.round.size();
    const bool has_right = right.next_row < right.round.size();
    if (!has_left && !has_right) {
      expire_before(UINT32_MAX, pairs);
      return false;
    }
    const bool right_first =
        has_right && (!has_left || right.round.step_of(right.next_row) <= left.round.step_of(left.next_row));
    const size_t which = right_first ? kRight : kLeft;
    Side& side = sides_[which];
    const size_t row = side.next_row++;
    expire_before(side.round.step_of(row), pairs);
    const int8_t diff = side.round.diff_of(row);
    const Slot slot = side.index ? side.index->apply(row, diff) : static_cast<Slot>(row);
    if (const auto& other = sides_[1 - which].index) {
      probe_ = Probe{which, slot, diff, side.round.step_of(row), other->first(side.partner_chains[row])};
      return true;
    }
  }
}

Join::Pairs Join::list_pairs() {
  Pairs pairs;
  while (pairs.changes.size() < context_.batch_rows) {
    if (!probe_ && !start_probe(pairs)) {
      in_round_ = false;
      break;
    }
    Probe& probe = *probe_;
    if (probe.partner != kNoSlot) {
      pairs.add(probe.side, probe.slot, probe.partner, probe.diff, probe.step);
      probe.partner = sides_[1 - probe.side].index->next(probe.partner);
      continue;
    }
    if (sides_[probe.side].is_outer) pairs.add(probe.side, probe.slot, kNoSlot, probe.diff, probe.step);
    probe_.reset();
  }
  return pairs;
}

// Whether each pair joins. A mark of a row's end does not.
std::vector<bool> Join::test_conditions(const Pairs& pairs) {
  std::vector<bool> joins(pairs.changes.size());
  Pairs candidates;
  Selection places;
  for (size_t i = 0; i < joins.size(); ++i) {
    if (pairs.slots[kLeft][i] == kNoSlot || pairs.slots[kRight][i] == kNoSlot) continue;
    joins[i] = !condition_;
    if (!condition_) continue;
    candidates.add(kLeft, pairs.slots[kLeft][i], pairs.slots[kRight][i], pairs.changes.diffs[i],
                   pairs.changes.steps[i]);
    places.push_back(i);
  }
  if (!condition_) return joins;
  const Batch batch = candidates.changes.finish(read(candidates, condition_columns_),
                                                sides_[kLeft].round.timeline, Boundary::None);
  RowErrors errors;
  for (const RowIndex row : condition_->select(batch, errors)) joins[places[row]] = true;
  context_.report(std::move(errors), batch);
  return joins;
}

// The pairs that join, and the rows with NULLs that come and go with them.
Join::Pairs Join::settle_outer_rows(const Pairs& pairs, const std::vector<bool>& joins) {
  Pairs result;
  for (size_t i = 0; i < joins.size(); ++i) {
    const size_t side = pairs.changes.rows[i];
    const size_t other = 1 - side;
    const Slot own = pairs.slots[side][i];
    const Slot partner = pairs.slots[other][i];
    const int8_t diff = pairs.changes.diffs[i];
    const StepIndex step = pairs.changes.steps[i];
    if (diff == kForget) {
      if (sides_[side].index->partners(own) == 0) result.add(side, own, kNoSlot, 1, step);
    } else if (partner == kNoSlot) {
      if (probe_partners_ == 0 && !has_interval_) result.add(side, own, kNoSlot, diff, step);
      if (sides_[side].index) sides_[side].index->partners(own) = probe_partners_;
      probe_partners_ = 0;
    } else if (joins[i]) {
      if (sides_[side].is_outer) ++probe_partners_;
      result.add(side, own, partner, diff, step);
      if (!sides_[other].is_outer) continue;
      uint32_t& partners = sides_[other].index->partners(partner);
      const bool was_alone = partners == 0;
      partners += diff;
      if (!has_interval_ && (was_alone || partners == 0))
        result.add(other, partner, kNoSlot, static_cast<int8_t>(-diff), step);
    }
  }
  return result;
}

Rows Join::read(const Pairs& pairs, const PairColumns& columns) const {
  const auto of_side = [&](size_t which) {
    const Side& side = sides_[which];
    return side.index ? side.index->store().read(pairs.slots[which], columns.of_side[which])
                      : side.round.rows.pick_columns(columns.of_side[which]).gather(pairs.slots[which]);
  };
  return side_by_side(of_side(kLeft), of_side(kRight)).pick_columns(columns.order);
}

}  // namespace weir
