#include "executor/synopses/join_index.h"

#include <utility>

namespace weir {

JoinIndex::JoinIndex(const std::vector<Type>& types, JoinKeyLayout key, bool retracts)
    : key_(std::move(key)), rows_(types), retracts_(retracts) {}

void JoinIndex::stage(const Batch& round) {
  const std::vector<Slot> chains = keys_.find_or_add(Keys(round.rows, key_.columns));
  chains_.resize(keys_.slot_end());
  if (retracts_) {
    staged_identities_ =
        identities_.find_or_add(Keys(round.rows, key_of_all(round.rows.columns.size(), true)));
    newest_twin_.resize(identities_.slot_end(), kNoSlot);
  }

  Selection added;
  for (size_t row = 0; row < round.size(); ++row) {
    if (round.diff_of(row) > 0) added.push_back(row);
  }
  const std::vector<Slot> slots = rows_.insert(round.rows, added);
  entries_.resize(rows_.slot_end());
  staged_rows_.resize(round.size());
  for (size_t i = 0; i < added.size(); ++i) {
    staged_rows_[added[i]] = slots[i];
    entries_[slots[i]] = {.chain = chains[added[i]]};
    __builtin_prefetch(&chains_[chains[added[i]]]);
  }
}

std::vector<Slot> JoinIndex::find_chains(const Rows& rows, const JoinKeyLayout& key) const {
  std::vector<Slot> chains = keys_.find(Keys(rows, key.columns));
  for (size_t row = 0; row < rows.count; ++row) {
    if (key.matches_nothing(rows, row)) chains[row] = kNoSlot;
  }
  return chains;
}

Slot JoinIndex::apply(size_t row, int8_t diff) {
  if (diff > 0) {
    const Slot slot = staged_rows_[row];
    link(slot);
    if (retracts_) entries_[slot].older_twin = std::exchange(newest_twin_[staged_identities_[row]], slot);
    return slot;
  }
  WEIR_ASSERT(retracts_);
  Slot& newest = newest_twin_[staged_identities_[row]];
  WEIR_ASSERT(newest != kNoSlot);
  const Slot slot = std::exchange(newest, entries_[newest].older_twin);
  remove(slot);
  return slot;
}

void JoinIndex::link(Slot row) {
  Chain& ends = chains_[entries_[row].chain];
  entries_[row].previous = ends.last;
  (ends.last == kNoSlot ? ends.first : entries_[ends.last].next) = row;
  ends.last = row;
}

void JoinIndex::remove(Slot row) {
  removed_.push_back(row);
  const Entry& entry = entries_[row];
  Chain& ends = chains_[entry.chain];
  (entry.previous == kNoSlot ? ends.first : entries_[entry.previous].next) = entry.next;
  (entry.next == kNoSlot ? ends.last : entries_[entry.next].previous) = entry.previous;
}

void JoinIndex::finish_round() {
  if (removed_.empty()) return;
  std::vector<Slot> emptied;
  for (const Slot row : removed_) {
    const Slot chain = entries_[row].chain;
    if (chains_[chain].first == kNoSlot) emptied.push_back(chain);
    rows_.erase(row);
  }
  keys_.erase(emptied);
  removed_.clear();
  for (const Slot identity : staged_identities_) {
    if (newest_twin_[identity] == kNoSlot) identities_.erase(identity);
  }
}

size_t JoinIndex::bytes() const {
  return keys_.bytes() + bytes_of(chains_) + rows_.bytes() + bytes_of(entries_) + identities_.bytes() +
         bytes_of(newest_twin_);
}

void JoinIndex::save(ByteWriter& out) const {
  keys_.save(out);
  out.put_vector(chains_);
  rows_.save(out);
  out.put_vector(entries_);
  identities_.save(out);
  out.put_vector(newest_twin_);
}

void JoinIndex::restore(ByteReader& in) {
  keys_.restore(in);
  chains_ = in.get_vector<Chain>();
  rows_.restore(in);
  entries_ = in.get_vector<Entry>();
  identities_.restore(in);
  newest_twin_ = in.get_vector<Slot>();
}

}  // namespace weir
