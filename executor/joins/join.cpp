#include "executor/joins/join.h"

#include <algorithm>
#include <utility>

namespace weir {

using Method = plan::Join::Method;

Join::Join(QueryContext& context, const plan::Node& node)
    : JoinOperator(context, node), id_(node.id), method_(node.as<plan::Join>()->method) {
  const auto& look_ups = context.error_routes.look_ups;
  if (std::ranges::any_of(look_ups, [&](const auto& route) { return route.second == id_; }))
    subquery_errors_.emplace();
  for (const size_t side : {kLeft, kRight}) {
    const plan::Node& input = node.inputs[side];
    if (side == kRight || method_ == Method::Symmetric) {
      sides_[side].index.emplace(JoinIndex::Shape{plan::types_of(input.columns), columns_read(side),
                                                  input.properties.retracts, is_outer_[side]});
    }
  }
}

std::vector<NamedSynopsis> Join::synopses() {
  std::vector<NamedSynopsis> all = {{"keys", &chain_keys_}};
  if (sides_[kLeft].index) all.push_back({"left rows by key", &*sides_[kLeft].index});
  all.push_back({"right rows by key", &*sides_[kRight].index});
  if (subquery_errors_) all.push_back({"subquery errors", &*subquery_errors_});
  return all;
}

StateTables Join::tables() {
  StateTables all;
  for (const size_t side : {kLeft, kRight}) {
    if (auto& index = sides_[side].index)
      all.push_back(index->table(role_of(side), chain_keys_, keys_[side].columns));
  }
  if (subquery_errors_) all.push_back(subquery_errors_->table());
  return all;
}

// Applies rows until one is to be paired, and returns its first pair. Nothing at the end of the round.
[[gnu::always_inline]] inline std::optional<Join::Pair> Join::apply_next_row() {
  const Side& left = sides_[kLeft];
  const Side& right = sides_[kRight];
  while (true) {
    const bool has_left = left.next_row < left.round.size();
    const bool has_right = right.next_row < right.round.size();
    if (!has_left && !has_right) return std::nullopt;
    const bool right_first =
        has_right && (!has_left || right.round.step_of(right.next_row) <= left.round.step_of(left.next_row));
    const size_t which = right_first ? kRight : kLeft;
    Side& side = sides_[which];
    const size_t row = side.next_row++;
    const int8_t diff = side.round.diff_of(row);
    const Slot slot = side.index ? side.index->apply(row, diff, side.chains[row]) : static_cast<Slot>(row);
    if (const auto& other = sides_[1 - which].index)
      return Pair(which, slot, other->first(side.partner_chains[row]), diff, side.round.step_of(row));
  }
}

size_t Join::advance() {
  if (!in_round_ && !start_round()) return 0;
  const Batch& left = sides_[kLeft].round;
  Pairs pairs = list_pairs();
  size_t cost = pairs.size();
  if (is_outer_[kLeft]) {
    pairs = settle_outer_rows(pairs, test_conditions(pairs, left.timeline));
  } else {
    keep_joining(pairs, left.timeline);
  }
  cost += emit_pairs(pairs, left.timeline, in_round_ ? Boundary::None : left.boundary);
  if (!in_round_) finish_round();
  return cost;
}

bool Join::start_round() {
  if (method_ == Method::FinalLookUp) {
    take_final_right_rows();
    if (!right_is_final_) unaligned_[kLeft].drain(*inputs_[kLeft]);
    if (!right_is_final_ || !unaligned_[kLeft].has_round(*inputs_[kLeft])) return false;
    stage({unaligned_[kLeft].take_round(), Batch()});
  } else {
    std::vector<Batch> rounds = rounds_.take(inputs_);
    if (rounds.empty()) return false;
    if (subquery_errors_) {
      RowErrors errors =
          subquery_errors_->apply(context_.reports.subquery_errors(id_, round_number()), rounds[kLeft]);
      rounds[kLeft] = without_failed(std::move(rounds[kLeft]), std::move(errors));
    }
    stage({std::move(rounds[kLeft]), std::move(rounds[kRight])});
  }
  in_round_ = true;
  return true;
}

void Join::take_final_right_rows() {
  while (unaligned_[kRight].has_round(*inputs_[kRight])) {
    stage({Batch(), unaligned_[kRight].take_round()});
    right_is_final_ = sides_[kRight].round.boundary == Boundary::Query;
    const bool has_probe = apply_next_row().has_value();
    WEIR_ASSERT(!has_probe);
    finish_round();
  }
}

void Join::stage(std::array<Batch, 2> rounds) {
  // The right side is first, so that a look-up finds the keys that come in its own round.
  for (const size_t which : {kRight, kLeft}) {
    Side& side = sides_[which];
    side.round = std::move(rounds[which]);
    side.next_row = 0;
    side.chains.clear();
    if (side.round.size() == 0) continue;
    const Keys keys(side.round.rows, keys_[which].columns);
    if (side.index) side.chains = chain_keys_.find_or_add(keys);
    side.partner_chains = side.index ? side.chains : chain_keys_.find(keys);
    for (const RowIndex row : keys_[which].matching_nothing(side.round.rows))
      side.partner_chains[row] = kNoSlot;
  }
  for (Side& side : sides_) {
    if (side.index) side.index->stage(side.round, side.chains, chain_keys_.slot_end());
  }
}

void Join::finish_round() {
  std::vector<Slot> emptied;
  for (Side& side : sides_) {
    if (side.index) side.index->finish_round(emptied);
    side.round = {};
  }
  std::erase_if(emptied, [&](Slot chain) {
    return std::ranges::any_of(
        sides_, [&](const Side& side) { return side.index && side.index->first(chain) != kNoSlot; });
  });
  chain_keys_.erase(emptied);
}

Join::Pairs Join::list_pairs() {
  const size_t most = context_.batch_rows();
  Pairs pairs;
  pairs.reserve(std::min(most, sides_[kLeft].round.size() + sides_[kRight].round.size()));
  for (std::optional<Pair> probe = probe_ ? std::exchange(probe_, std::nullopt) : apply_next_row(); probe;
       probe = apply_next_row()) {
    auto [own, partner, step, diff, side] = *probe;
    for (; partner != kNoSlot && pairs.size() < most; partner = sides_[1 - side].index->next(partner))
      pairs.emplace_back(side, own, partner, diff, step);
    if (pairs.size() >= most) {
      probe_.emplace(side, own, partner, diff, step);
      return pairs;
    }
    if (is_outer_[side]) pairs.emplace_back(side, own, kNoSlot, diff, step);
  }
  in_round_ = false;
  return pairs;
}

// The pairs that join, and the rows with NULLs that come and go with them.
Join::Pairs Join::settle_outer_rows(const Pairs& pairs, const std::vector<bool>& joins) {
  Pairs result;
  for (size_t i = 0; i < joins.size(); ++i) {
    const auto [own, partner, step, diff, side] = pairs[i];
    const size_t other = 1 - side;
    if (partner == kNoSlot) {
      if (probe_partners_ == 0) result.push_back(pairs[i]);
      if (sides_[side].index) sides_[side].index->partners(own) = probe_partners_;
      probe_partners_ = 0;
    } else if (joins[i]) {
      if (is_outer_[side]) ++probe_partners_;
      result.push_back(pairs[i]);
      if (!is_outer_[other]) continue;
      uint32_t& partners = sides_[other].index->partners(partner);
      const bool was_alone = partners == 0;
      partners += diff;
      if (was_alone || partners == 0)
        result.emplace_back(other, partner, kNoSlot, static_cast<int8_t>(-diff), step);
    }
  }
  return result;
}

Rows Join::read_side(size_t side, std::span<const Slot> slots, std::span<const size_t> columns) {
  return sides_[side].index ? sides_[side].index->read(slots, columns)
                            : sides_[side].round.rows.pick_columns(columns).gather(slots);
}

}  // namespace weir
