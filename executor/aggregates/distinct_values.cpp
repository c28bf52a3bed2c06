#include "executor/aggregates/distinct_values.h"

#include <algorithm>
#include <utility>

#include "common/encoding/value_bytes.h"

namespace weir {

void DistinctValues::keep_first_and_last(const Rows& rows, std::span<const GroupId> groups,
                                         std::span<std::vector<int8_t>> weights_by_call,
                                         std::span<Rows> args_by_call) {
  const std::vector<Slot> values = find_or_add(rows.pick_columns(args_), groups);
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
    std::vector<ColumnPtr>& args = args_by_call[calls_[call]].columns;
    for (size_t arg = 0; remembers_spelling_ && arg < args.size(); ++arg)
      args[arg] = respell(*args[arg], call * args.size() + arg, values, weights);
  }
  for (size_t row = 0; row < values.size(); ++row) {
    if (!is_used[row]) erase_if_unused(values[row], groups[row]);
  }
}

// `place` says which of a value's spellings is that of this call and argument.
ColumnPtr DistinctValues::respell(const Column& arg, size_t place, std::span<const Slot> values,
                                  std::span<const int8_t> weights) {
  Column respelt = gather(arg, row_range(0, values.size()));
  for (size_t row = 0; row < values.size(); ++row) {
    const size_t index = values[row] * spellings_per_value() + place;
    if (weights[row] == 0 || arg.is_null(row)) continue;
    if (weights[row] < 0) ValueBytes{spellings_[index]}.store(respelt, row);
    set_spelling(index, weights[row] > 0 ? bytes_at(arg, row)->bytes : "");
  }
  return share(std::move(respelt));
}

void DistinctValues::set_spelling(size_t index, std::string_view bytes) {
  spelling_bytes_ += bytes.size() - spellings_[index].size();
  std::string(bytes).swap(spellings_[index]);
}

std::vector<Slot> DistinctValues::find_or_add(Rows args, std::span<const GroupId> groups) {
  const Rows keys = followed_by(std::move(args), {column_of_each(groups)});
  Selection added;
  std::vector<Slot> values = values_.find_or_add(Keys(keys, key_of_all(keys.columns.size(), false)), &added);
  links_.resize(values_.slot_end());
  counts_.resize(values_.slot_end() * calls_.size());
  spellings_.resize(values_.slot_end() * spellings_per_value());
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
      for (size_t place = 0; place < spellings_per_value(); ++place)
        set_spelling(value * spellings_per_value() + place, {});
      leaving.push_back(value);
    }
  }
  values_.erase(leaving);
}

size_t DistinctValues::bytes() const {
  return values_.bytes() + bytes_of(links_) + bytes_of(counts_) + bytes_of(first_of_group_) +
         bytes_of(spellings_) + spelling_bytes_;
}

StateTable DistinctValues::table(size_t call, const GroupKeys& keys, const std::vector<Type>& types) {
  const size_t sharer = std::ranges::find(calls_, call) - calls_.begin();
  StateTable table = table_by_group(
      fmt::format("distinct {}", call), keys, followed_by(types, {TypeId::BigInt}), nullptr,
      [this, sharer](std::span<const GroupId> groups, const Rows& saved) { restore(sharer, groups, saved); });
  // The values are read in the order of their slots, which is far quicker than group by group.
  table.save = [this, sharer, types, list = keys.list](const StateTable::Write& write) {
    const GroupKeys::Listing listing = list();
    std::vector<Slot> values = values_.slots();
    std::erase_if(values, [&](Slot value) { return counts_of(value)[sharer] == 0; });
    in_parts(values, [&](std::span<const Slot> part) { write(saved_rows(sharer, part, types, listing)); });
  };
  return table;
}

Rows DistinctValues::saved_rows(size_t sharer, std::span<const Slot> values, const std::vector<Type>& types,
                                const GroupKeys::Listing& listing) const {
  Rows rows = values_.read(values, followed_by(types, {TypeId::BigInt}));
  const std::span numbers(rows.columns.back()->values<int64_t>(), rows.count);
  const std::vector<GroupId> groups(numbers.begin(), numbers.end());
  rows.columns.back() =
      column_of_each(values, [&](Slot value) { return counts_[value * calls_.size() + sharer]; });
  for (size_t arg = 0; remembers_spelling_ && arg < types.size(); ++arg) {
    Column spelt = gather(*rows.columns[arg], row_range(0, rows.count));
    for (size_t row = 0; row < rows.count; ++row) {
      const size_t index = values[row] * spellings_per_value() + sharer * types.size() + arg;
      if (!spelt.is_null(row)) ValueBytes{spellings_[index]}.store(spelt, row);
    }
    rows.columns[arg] = share(std::move(spelt));
  }
  return side_by_side(listing.keys_of(groups), rows);
}

void DistinctValues::restore(size_t sharer, std::span<const GroupId> groups, const Rows& saved) {
  const std::vector<Slot> values = find_or_add(first_columns(saved, args_.size()), groups);
  for (size_t row = 0; row < saved.count; ++row) {
    int64_t& count = counts_of(values[row])[sharer];
    for (size_t arg = 0; remembers_spelling_ && count == 0 && arg < args_.size(); ++arg) {
      if (const auto spelling = bytes_at(*saved.columns[arg], row))
        set_spelling(values[row] * spellings_per_value() + sharer * args_.size() + arg, spelling->bytes);
    }
    count += saved.columns.back()->values<int64_t>()[row];
  }
}

}  // namespace weir
