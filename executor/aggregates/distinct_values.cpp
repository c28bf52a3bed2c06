#include "executor/aggregates/distinct_values.h"

#include <algorithm>
#include <utility>

namespace weir {

void DistinctValues::keep_first_and_last(const Rows& rows, std::span<const GroupId> groups,
                                         std::span<std::vector<int8_t>> weights_by_call) {
  const std::vector<Slot> values = find_or_add(rows, groups);
  const size_t stride = calls_.size();
  int64_t* const counts = counts_.data();
  std::vector<uint8_t> is_used(values.size());
  for (size_t call = 0; call < stride; ++call) {
    const std::span weights(weights_by_call[calls_[call]]);
    for (size_t row = 0; row < values.size(); ++row) {
      int64_t& count = counts[values[row] * stride + call];
      const int before = count > 0 ? 1 : 0;
      count += weights[row];
      const int after = count > 0 ? 1 : 0;
      weights[row] = static_cast<int8_t>(after - before);
      is_used[row] |= after;
    }
  }
  for (size_t row = 0; row < values.size(); ++row) {
    if (!is_used[row]) erase_if_unused(values[row], groups[row]);
  }
}

std::vector<Slot> DistinctValues::find_or_add(const Rows& rows, std::span<const GroupId> groups) {
  Column group_column(TypeId::BigInt, groups.size());
  std::ranges::copy(groups, group_column.values<int64_t>());
  Rows keys = rows.pick_columns(args_);
  keys.columns.push_back(share(std::move(group_column)));
  Selection added;
  std::vector<Slot> values = values_.find_or_add(Keys(keys, key_of_all(keys.columns.size(), false)), &added);
  links_.resize(values_.slot_end());
  counts_.resize(values_.slot_end() * calls_.size());
  for (const RowIndex row : added) {
    const Slot next = std::exchange(first_of_group_[groups[row]], values[row]);
    links_[values[row]] = {.next = next};
    if (next != kNoSlot) links_[next].previous = values[row];
  }
  return values;
}

void DistinctValues::erase_if_unused(Slot value, GroupId group) {
  if (!values_.holds(value) || std::ranges::any_of(counts_of(value), std::identity())) return;
  const Links links = links_[value];
  (links.previous == kNoSlot ? first_of_group_[group] : links_[links.previous].next) = links.next;
  if (links.next != kNoSlot) links_[links.next].previous = links.previous;
  values_.erase(value);
}

void DistinctValues::clear(std::span<const GroupId> groups) {
  std::vector<Slot> leaving;
  for (const GroupId group : groups) {
    for (Slot value = std::exchange(first_of_group_[group], kNoSlot); value != kNoSlot;
         value = links_[value].next) {
      std::ranges::fill(counts_of(value), 0);
      leaving.push_back(value);
    }
  }
  values_.erase(leaving);
}

size_t DistinctValues::bytes() const {
  return values_.bytes() + bytes_of(links_) + bytes_of(counts_) + bytes_of(first_of_group_);
}

void DistinctValues::save(ByteWriter& out) const {
  values_.save(out);
  out.put_vector(links_);
  out.put_vector(counts_);
  out.put_vector(first_of_group_);
}

void DistinctValues::restore(ByteReader& in) {
  values_.restore(in);
  links_ = in.get_vector<Links>();
  counts_ = in.get_vector<int64_t>();
  first_of_group_ = in.get_vector<Slot>();
}

}  // namespace weir
