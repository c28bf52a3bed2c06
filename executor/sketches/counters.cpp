#include "executor/sketches/counters.h"

#include <algorithm>

namespace weir {
namespace {

size_t heap_bytes(const std::string& text) {
  return text.capacity() > std::string().capacity() ? text.capacity() : 0;
}

}  // namespace

uint32_t Counters::insert(Counter counter) {
  if (2 * (counters_.size() + 1) > index_.size()) make_index(counters_.size() + 1);
  text_bytes_ += heap_bytes(counter.value);
  index_[slot_of(counter.word)] = counters_.size();
  counters_.push_back(std::move(counter));
  return counters_.size() - 1;
}

void Counters::make_index(size_t for_counters) {
  index_ = std::vector<uint32_t>(std::bit_ceil(2 * std::max<size_t>(for_counters, 2)), kNone);
  text_bytes_ = 0;
  for (uint32_t place = 0; place < counters_.size(); ++place) {
    index_[slot_of(counters_[place].word)] = place;
    text_bytes_ += heap_bytes(counters_[place].value);
  }
}

void Counters::merge(const Counters& other) {
  for (Counter& counter : counters_) {
    if (other.floor_ == 0 || other.find(counter.word) != kNone) continue;
    counter.most += other.floor_;
    counter.doubt += other.floor_;
  }
  for (const Counter& theirs : other.counters_) {
    uint32_t place = find(theirs.word);
    if (place == kNone) place = insert({theirs.word, floor_, floor_, theirs.value});
    counters_[place].most += theirs.most;
    counters_[place].doubt += theirs.doubt;
  }
  rows_ += other.rows_;
  floor_ += other.floor_;
}

void Counters::raise_floor(int64_t floor) {
  floor_ = std::max(floor_, floor);
  const size_t before = counters_.size();
  std::erase_if(counters_, [&](const Counter& counter) { return counter.most <= floor_; });
  if (counters_.capacity() > 4 * before) counters_.shrink_to_fit();
  make_index(before);
}

void Counters::keep_highest(size_t count) {
  if (counters_.size() <= count) return;
  std::vector<std::pair<int64_t, uint64_t>> heights;
  heights.reserve(counters_.size());
  for (const Counter& counter : counters_) heights.emplace_back(counter.most, counter.word);
  const auto cut = heights.begin() + static_cast<ptrdiff_t>(count);
  std::ranges::nth_element(heights, cut, std::greater());
  floor_ = std::max(floor_, cut->first);
  std::erase_if(counters_,
                [&](const Counter& counter) { return std::pair(counter.most, counter.word) <= *cut; });
  if (counters_.capacity() > 4 * count) counters_.shrink_to_fit();
  make_index(2 * count);
}

void Counters::save(ByteWriter& out) const {
  out.put(rows_);
  out.put(floor_);
  out.put<uint64_t>(counters_.size());
  for (const auto& [word, most, doubt, value] : counters_) {
    out.put(word);
    out.put(most);
    out.put(doubt);
    out.put_string(value);
  }
}

void Counters::restore(ByteReader& in) {
  rows_ = in.get<int64_t>();
  floor_ = in.get<int64_t>();
  for (size_t left = in.get_count(); left > 0; --left)
    insert({in.get<uint64_t>(), in.get<int64_t>(), in.get<int64_t>(), std::string(in.get_string())});
}

}  // namespace weir
