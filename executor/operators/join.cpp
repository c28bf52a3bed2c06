#include "executor/operators/join.h"

#include <utility>

namespace weir {

using Method = plan::Join::Method;

Join::Join(QueryContext& context, const plan::Node& node)
    : JoinOperator(context, node), method_(node.as<plan::Join>()->method) {
  for (const size_t side : {kLeft, kRight}) {
    const plan::Node& input = node.inputs[side];
    if (side == kRight || method_ == Method::Symmetric)
      sides_[side].index.emplace(plan::types_of(input.columns), keys_[side], input.properties.retracts);
  }
}

std::vector<NamedSynopsis> Join::synopses() {
  std::vector<NamedSynopsis> all;
  if (sides_[kLeft].index) all.push_back({"left rows by key", &*sides_[kLeft].index});
  all.push_back({"right rows by key", &*sides_[kRight].index});
  return all;
}

size_t Join::advance() {
  if (!in_round_ && !start_round()) return 0;
  const Batch& left = sides_[kLeft].round;
  Pairs pairs = list_pairs();
  size_t cost = pairs.size();
  if (has_condition() || is_outer_[kLeft])
    pairs = settle_outer_rows(pairs, test_conditions(pairs, left.timeline));
  cost += emit_pairs(std::move(pairs), left.timeline, in_round_ ? Boundary::None : left.boundary);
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
  }
  left.partner_chains = right.index->find_chains(left.round.rows, keys_[kLeft]);
  if (left.index) right.partner_chains = left.index->find_chains(right.round.rows, keys_[kRight]);
  in_round_ = true;
  return true;
}

void Join::stage(size_t side, Batch round) {
  if (sides_[side].index) sides_[side].index->stage(round);
  sides_[side].round = std::move(round);
  sides_[side].next_row = 0;
}

// Applies the round's next row, and starts on its partners. False at the end of the round.
bool Join::start_probe() {
  const Side& left = sides_[kLeft];
  const Side& right = sides_[kRight];
  while (true) {
    const bool has_left = left.next_row < left.round.size();
    const bool has_right = right.next_row < right.round.size();
    if (!has_left && !has_right) return false;
    const bool right_first =
        has_right && (!has_left || right.round.step_of(right.next_row) <= left.round.step_of(left.next_row));
    const size_t which = right_first ? kRight : kLeft;
    Side& side = sides_[which];
    const size_t row = side.next_row++;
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
  while (pairs.size() < context_.batch_rows()) {
    if (!probe_ && !start_probe()) {
      in_round_ = false;
      break;
    }
    Probe& probe = *probe_;
    if (probe.partner != kNoSlot) {
      pairs.add(probe.side, probe.slot, probe.partner, probe.diff, probe.step);
      probe.partner = sides_[1 - probe.side].index->next(probe.partner);
      continue;
    }
    if (is_outer_[probe.side]) pairs.add(probe.side, probe.slot, kNoSlot, probe.diff, probe.step);
    probe_.reset();
  }
  return pairs;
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
    if (partner == kNoSlot) {
      if (probe_partners_ == 0) result.add(side, own, kNoSlot, diff, step);
      if (sides_[side].index) sides_[side].index->partners(own) = probe_partners_;
      probe_partners_ = 0;
    } else if (joins[i]) {
      if (is_outer_[side]) ++probe_partners_;
      result.add(side, own, partner, diff, step);
      if (!is_outer_[other]) continue;
      uint32_t& partners = sides_[other].index->partners(partner);
      const bool was_alone = partners == 0;
      partners += diff;
      if (was_alone || partners == 0) result.add(other, partner, kNoSlot, static_cast<int8_t>(-diff), step);
    }
  }
  return result;
}

Rows Join::read_side(size_t side, std::span<const Slot> slots, std::span<const size_t> columns) {
  return sides_[side].index ? sides_[side].index->store().read(slots, columns)
                            : sides_[side].round.rows.pick_columns(columns).gather(slots);
}

}  // namespace weir
