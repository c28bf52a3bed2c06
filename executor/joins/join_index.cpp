#include "executor/joins/join_index.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

std::vector<Type> kept_types(const JoinIndex::Shape& shape) {
  std::vector<Type> types;
  for (const size_t column : shape.read_columns) types.push_back(shape.types[column]);
  return types;
}

}  // namespace

JoinIndex::JoinIndex(Shape shape)
    : shape_(std::move(shape)), added_(kept_types(shape_)), removable_(kept_types(shape_)) {}

void JoinIndex::stage(const Batch& round, std::span<const Slot> chains, size_t chain_end) {
  chains_.resize(chain_end);
  if (round.size() == 0) return;
  for (const Slot chain : chains) __builtin_prefetch(&chains_[chain]);
  if (shape_.retracts) {
    stage_removable(round);
  } else {
    WEIR_ASSERT(!round.diffs);
    first_staged_ = added_.size();
    added_.append(round.rows.pick_columns(shape_.read_columns).detached());
  }
  next_.resize(shape_.retracts ? removable_.slot_end() : added_.size(), kNoSlot);
  if (shape_.is_outer) partners_.resize(next_.size());
}

void JoinIndex::stage_removable(const Batch& round) {
  staged_identities_ = identities_.find_or_add(Keys(round.rows, key_of_all(round.rows.columns.size(), true)));
  newest_twin_.resize(identities_.slot_end(), kNoSlot);
  Selection added;
  for (size_t row = 0; row < round.size(); ++row) {
    if (round.diff_of(row) > 0) added.push_back(row);
  }
  const std::vector<Slot> slots = removable_.insert(round.rows.pick_columns(shape_.read_columns), added);
  back_links_.resize(removable_.slot_end());
  staged_rows_.resize(round.size());
  for (size_t i = 0; i < added.size(); ++i) staged_rows_[added[i]] = slots[i];
}

Slot JoinIndex::add_removable(size_t row, Slot chain) {
  const Slot slot = staged_rows_[row];
  next_[slot] = kNoSlot;
  if (shape_.is_outer) partners_[slot] = 0;
  back_links_[slot] = {chains_[chain].last, std::exchange(newest_twin_[staged_identities_[row]], slot)};
  link(slot, chain);
  return slot;
}

Slot JoinIndex::remove(size_t row, Slot chain) {
  Slot& newest = newest_twin_[staged_identities_[row]];
  WEIR_ASSERT(newest != kNoSlot);
  const Slot slot = std::exchange(newest, back_links_[newest].older_twin);
  const Slot previous = back_links_[slot].previous;
  Chain& ends = chains_[chain];
  (previous == kNoSlot ? ends.first : next_[previous]) = next_[slot];
  (next_[slot] == kNoSlot ? ends.last : back_links_[next_[slot]].previous) = previous;
  removed_.push_back(slot);
  if (ends.first == kNoSlot) emptied_.push_back(chain);
  return slot;
}

void JoinIndex::finish_round(std::vector<Slot>& emptied) {
  if (removed_.empty()) return;
  for (const Slot row : removed_) removable_.erase(row);
  removed_.clear();
  emptied.insert(emptied.end(), emptied_.begin(), emptied_.end());
  emptied_.clear();
  for (const Slot identity : staged_identities_) {
    if (newest_twin_[identity] == kNoSlot) identities_.erase(identity);
  }
}

Rows JoinIndex::read(std::span<const Slot> slots, std::span<const size_t> columns) {
  std::vector<size_t> kept;
  for (const size_t column : columns)
    kept.push_back(std::ranges::find(shape_.read_columns, column) - shape_.read_columns.begin());
  return shape_.retracts ? removable_.store().read(slots, kept) : added_.read(slots, kept);
}

size_t JoinIndex::bytes() const {
  return bytes_of(chains_) + bytes_of(next_) + bytes_of(partners_) + added_.bytes() + removable_.bytes() +
         bytes_of(back_links_) + identities_.bytes() + bytes_of(newest_twin_);
}

std::vector<Slot> JoinIndex::identity_of_each_row() const {
  std::vector<Slot> identities(removable_.slot_end());
  for (Slot identity = 0; identity < newest_twin_.size(); ++identity) {
    for (Slot row = newest_twin_[identity]; row != kNoSlot; row = back_links_[row].older_twin)
      identities[row] = identity;
  }
  return identities;
}

// The columns that are not read are kept only inside keys: those of the chains, or those of whole rows.
void JoinIndex::save(const KeyTable& chain_keys, const KeyLayout& key, const StateTable::Write& write) {
  const std::vector<size_t> in_keys = shape_.retracts ? first_places(shape_.types.size()) : places_of(key);
  std::vector<Type> key_types;
  for (const size_t column : in_keys) key_types.push_back(shape_.types[column]);
  const bool reads_all = std::ranges::all_of(
      in_keys, [&](size_t column) { return std::ranges::count(shape_.read_columns, column) > 0; });
  const std::vector<Slot> identities = identity_of_each_row();

  std::vector<Slot> rows;
  std::vector<Slot> keys;
  const auto flush = [&] {
    Rows part{std::vector<ColumnPtr>(shape_.types.size()), rows.size()};
    const auto fill = [&](const std::vector<size_t>& places, const Rows& values) {
      for (size_t c = 0; c < places.size(); ++c) part.columns[places[c]] = values.columns[c];
    };
    if (!reads_all)
      fill(in_keys, (shape_.retracts ? identities_ : chain_keys).read(keys, key_types, shape_.retracts));
    fill(shape_.read_columns, read(rows, shape_.read_columns));
    for (size_t c = 0; c < part.columns.size(); ++c) {
      if (!part.columns[c])
        part.columns[c] = share(Column::repeated(Value::null(shape_.types[c]), part.count));
    }
    if (shape_.is_outer)
      part.columns.push_back(column_of_each(rows, [&](Slot row) { return partners_[row]; }));
    write(part);
    rows.clear();
    keys.clear();
  };
  for (Slot chain = 0; chain < chains_.size(); ++chain) {
    for (Slot row = first(chain); row != kNoSlot; row = next(row)) {
      rows.push_back(row);
      keys.push_back(shape_.retracts ? identities[row] : chain);
      if (rows.size() == kPartRows) flush();
    }
  }
  flush();
}

StateTable JoinIndex::table(std::string role, KeyTable& chain_keys, const KeyLayout& key) {
  const auto restore = [this, &chain_keys, key](const Rows& part) {
    const std::vector<Slot> chains = chain_keys.find_or_add(Keys(part, key));
    stage({.rows = first_columns(part, shape_.types.size())}, chains, chain_keys.slot_end());
    for (size_t row = 0; row < part.count; ++row) {
      const Slot slot = apply(row, 1, chains[row]);
      if (shape_.is_outer) partners_[slot] = part.columns.back()->values<int64_t>()[row];
    }
  };
  return {std::move(role), shape_.is_outer ? followed_by(shape_.types, {TypeId::BigInt}) : shape_.types,
          places_of(key), std::bind_front(&JoinIndex::save, this, std::cref(chain_keys), key), restore};
}

}  // namespace weir
