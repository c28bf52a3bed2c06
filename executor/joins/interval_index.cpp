#include "executor/joins/interval_index.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "executor/state/key_table.h"

namespace weir {

IntervalIndex::IntervalIndex(std::vector<Type> types, JoinKeyLayout key)
    : key_(std::move(key)), rows_(std::move(types)), buckets_(1) {}

void IntervalIndex::stage(const Rows& rows) {
  rows_.append(rows);
  const size_t first = entries_.size();
  for (const uint32_t hash : hash_all(Keys(rows, key_.columns))) entries_.push_back() = {.hash = hash};
  for (const RowIndex row : key_.matching_nothing(rows)) entries_[first + row].matches_nothing = true;
  if (entries_.size() > buckets_.size()) rebuild_buckets();
}

Slot IntervalIndex::add(Time due) {
  constexpr size_t kAhead = 16;
  if (end_ + kAhead < entries_.size()) __builtin_prefetch(&buckets_[bucket_of(entries_[end_ + kAhead])]);
  entries_[end_].due = empty() ? due : std::max(due, entries_[end_ - 1].due);
  link(end_);
  return end_++;
}

void IntervalIndex::link(Slot row) {
  Entry& entry = entries_[row];
  if (entry.matches_nothing) return;
  const uint64_t before = std::exchange(buckets_[bucket_of(entry)], gone_ + row);
  entry.back = before < gone_ ? 0 : gone_ + row - before;
}

void IntervalIndex::rebuild_buckets() {
  buckets_.assign(std::bit_ceil(entries_.size()), 0);
  for (Slot row = 0; row < end_; ++row) link(row);
}

void IntervalIndex::finish_round() {
  gone_ += first_;
  end_ -= first_;
  rows_.drop_oldest(first_);
  for (; first_ > 0; --first_) entries_.pop_front();
}

IntervalIndex::Candidates IntervalIndex::candidates_for(const IntervalIndex& other, Slot row) const {
  const Entry& entry = other.entries_[row];
  const uint64_t newest = buckets_[bucket_of(entry)];
  if (entry.matches_nothing || newest < gone_ + first_) return {};
  return {static_cast<Slot>(newest - gone_), first_};
}

void IntervalIndex::find_partners(const IntervalIndex& other, Slot row, Candidates among,
                                  std::vector<Slot>& partners) const {
  const uint32_t hash = other.entries_[row].hash;
  for (Slot at = among.newest;; at -= entries_[at].back) {
    const Entry& entry = entries_[at];
    if (entry.hash == hash && has_key_of(at, other, row)) partners.push_back(at);
    if (entry.back == 0 || entry.back > at - among.oldest) return;
  }
}

bool IntervalIndex::has_key_of(Slot row, const IntervalIndex& other, Slot other_row) const {
  const auto [own, own_place] = rows_.find(row);
  const auto [theirs, their_place] = other.rows_.find(other_row);
  for (size_t k = 0; k < key_.columns.size(); ++k) {
    const Column& a = *own.columns[key_.columns[k].index];
    const Column& b = *theirs.columns[other.key_.columns[k].index];
    const bool is_equal = dispatch(a.type().layout(), [&, i = own_place, j = their_place]<class T>() {
      return a.is_null(i) == b.is_null(j) && compare(a.values<T>()[i], b.values<T>()[j]) == 0;
    });
    if (!is_equal) return false;
  }
  return true;
}

// Restored rows come shard by shard, and must be put back in the order in which they leave.
void IntervalIndex::sort_by_due() {
  std::vector<Slot> order = row_range(0, entries_.size());
  const auto due_of = [&](Slot row) { return entries_[row].due; };
  if (std::ranges::is_sorted(order, {}, due_of)) return;
  std::ranges::stable_sort(order, {}, due_of);
  Ring<Entry> sorted;
  for (const Slot row : order) sorted.push_back() = entries_[row];
  entries_ = std::move(sorted);
  in_parts(order, [&](std::span<const Slot> part) { rows_.append(rows_.read(part)); });
  rows_.drop_oldest(order.size());
}

StateTable IntervalIndex::table(std::string role) {
  const auto save = [this](const StateTable::Write& write) {
    in_parts(row_range(0, end_), [&](std::span<const Slot> slots) {
      write(
          followed_by(rows_.read(slots), {column_of_each(slots, [&](Slot row) { return entries_[row].due; }),
                                          column_of_each(slots, [&](Slot row) { return has_joined(row); })}));
    });
  };
  const auto restore = [this](const Rows& part) {
    const size_t width = rows_.types().size();
    const size_t first = entries_.size();
    stage(first_columns(part, width));
    for (size_t row = 0; row < part.count; ++row) {
      entries_[first + row].due = part.columns[width]->values<Time>()[row];
      entries_[first + row].has_joined = part.columns[width + 1]->values<bool>()[row];
    }
  };
  const auto finish = [this] {
    sort_by_due();
    end_ = entries_.size();
    rebuild_buckets();
  };
  return {std::move(role),
          followed_by(rows_.types(), {TypeId::BigInt, TypeId::Boolean}),
          places_of(key_.columns),
          save,
          restore,
          finish};
}

}  // namespace weir
