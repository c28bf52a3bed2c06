#include "executor/synopses/interval_index.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "executor/synopses/key_table.h"

namespace weir {
namespace {

std::vector<Type> with_key(std::vector<Type> types) {
  types.emplace_back(TypeId::Bytea);
  return types;
}

}  // namespace

IntervalIndex::IntervalIndex(std::vector<Type> types, JoinKeyLayout key)
    : key_(std::move(key)), rows_(with_key(std::move(types))), buckets_(1) {}

void IntervalIndex::stage(const Rows& rows) {
  const Keys keys(rows, key_.columns);
  Column bytes(TypeId::Bytea, rows.count);
  for (size_t row = 0; row < rows.count; ++row) bytes.values<Text>()[row] = bytes.copy_text(keys[row]);
  RowChunks::Place place = rows_.add(side_by_side(rows, {{share(std::move(bytes))}, rows.count}));
  const std::vector<uint32_t> hashes = hash_all(keys);
  for (size_t row = 0; row < rows.count; ++row, ++place.row)
    entries_.push_back(
        {.place = place, .hash = hashes[row], .matches_nothing = key_.matches_nothing(rows, row)});
  WEIR_ASSERT(entries_.size() < kNoSlot);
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
  for (; first_ > 0; --first_, entries_.pop_front()) rows_.erase(entries_.front().place);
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
    if (entry.hash == hash && key_of(at) == other.key_of(row)) partners.push_back(at);
    if (entry.back == 0 || entry.back > at - among.oldest) return;
  }
}

std::string_view IntervalIndex::key_of(Slot row) const {
  const RowChunks::Place place = entries_[row].place;
  return rows_.chunk_of(place).columns.back()->values<Text>()[place.row].view();
}

Rows IntervalIndex::read(std::span<const Slot> slots, std::span<const size_t> columns) {
  std::vector<RowChunks::Place> places(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i] != kNoSlot) places[i] = entries_[slots[i]].place;
  }
  return rows_.read(places, columns);
}

void IntervalIndex::save(ByteWriter& out) const {
  rows_.save(out);
  entries_.save(out);
}

void IntervalIndex::restore(ByteReader& in) {
  rows_.restore(in);
  entries_.restore(in);
  end_ = entries_.size();
  rebuild_buckets();
}

}  // namespace weir
