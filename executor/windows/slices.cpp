#include "executor/windows/slices.h"

#include <utility>

namespace weir {

Slices::Slices(const GroupTable::Shape& shape)
    : key_columns_(shape.keys), keys_(shape.key_types, false), accumulators_(shape.calls, Retraction::None) {}

void Slices::start_round(const Rows& rows) {
  round_.rows = rows;
  round_.keys = keys_.find_or_add(rows.pick_columns(key_columns_));
  round_.groups.resize(rows.count);
  round_.weights.resize(rows.count);
  result_of_key_.resize(keys_.slot_end(), kNoSlot);
  recent_.resize(keys_.slot_end());
}

void Slices::add(RowIndex row, WideTime slice) {
  if (last_added_ == slices_.end() || last_added_->first != slice) {
    last_added_ = slices_.try_emplace(slice).first;
    ++visit_;
  }
  const Slot key = round_.keys[row];
  if (recent_[key].visit != visit_) {
    const auto [found, is_new] = last_added_->second.group_of_key.try_emplace(key);
    if (is_new) {
      found->second = groups_.take();
      last_added_->second.cells.push_back({key, found->second});
      ++keys_.count(key);
    }
    recent_[key] = {visit_, found->second};
  }
  round_.groups[row] = recent_[key].group;
  round_.weights[row] = 1;
  round_.added_end = row + 1;
}

size_t Slices::merge_before(WideTime end) {
  constexpr size_t kMostWaitingMerges = 1 << 16;
  const size_t first_result = round_.results.size();
  for (auto slice = slices_.begin(); slice != slices_.end() && slice->first < end; ++slice) {
    for (const auto& [key, group] : slice->second.cells) {
      if (result_of_key_[key] == kNoSlot) {
        result_of_key_[key] = round_.results.emplace_back(groups_.take());
        round_.result_keys.push_back(key);
      }
      round_.merge_from.push_back(group);
      round_.merge_into.push_back(result_of_key_[key]);
    }
    if (round_.merge_from.size() > kMostWaitingMerges) settle();
  }
  for (const Slot key : std::span(round_.result_keys).subspan(first_result)) result_of_key_[key] = kNoSlot;
  return round_.results.size() - first_result;
}

void Slices::settle() {
  if (!round_.merge_from.empty()) fold_and_merge();
}

void Slices::fold_and_merge() {
  accumulators_.grow(groups_.end());
  const RowIndex first = std::exchange(round_.folded_end, round_.added_end);
  const size_t count = round_.added_end - first;
  const Selection never(count, kNoRow);
  RowErrors none;
  accumulators_.fold(round_.rows.slice(first, count),
                     {std::span(round_.groups).subspan(first, count),
                      std::span(round_.weights).subspan(first, count), never, never},
                     none);
  accumulators_.merge(round_.merge_from, round_.merge_into);
  round_.merge_from.clear();
  round_.merge_into.clear();
}

void Slices::drop_before(WideTime start) {
  for (; !slices_.empty() && first() < start; slices_.erase(slices_.begin())) {
    const std::vector<Cell>& cells = slices_.begin()->second.cells;
    round_.dropped.insert(round_.dropped.end(), cells.begin(), cells.end());
  }
  last_added_ = slices_.end();
}

Rows Slices::finish_round(RowErrors& errors) {
  fold_and_merge();
  Round round = std::exchange(round_, {});
  Rows results =
      side_by_side(keys_.store().read(round.result_keys), accumulators_.read(round.results, errors));

  std::vector<GroupId>& freed = round.results;
  for (const auto& [key, group] : round.dropped) {
    freed.push_back(group);
    if (--keys_.count(key) == 0) keys_.erase(key);
  }
  accumulators_.clear(freed);
  for (const GroupId group : freed) groups_.give_back(group);
  for (size_t row = 0; row < round.keys.size(); ++row) {
    if (round.weights[row] == 0 && keys_.count(round.keys[row]) == 0) keys_.erase(round.keys[row]);
  }
  return results;
}

size_t Slices::bytes() const {
  // A cell is in a vector and in a hash table, each of which is about half empty.
  const size_t cells = groups_.in_use() * 4 * sizeof(Cell);
  return keys_.bytes() + accumulators_.bytes() + groups_.bytes() + bytes_of(result_of_key_) +
         bytes_of(recent_) + cells + slices_.size() * (kTreeNodeBytes + sizeof(Slice));
}

void Slices::save(ByteWriter& out) const {
  keys_.save(out);
  accumulators_.save(out);
  groups_.save(out);
  out.put<uint64_t>(slices_.size());
  for (const auto& [start, slice] : slices_) {
    out.put(start);
    out.put_vector(slice.cells);
  }
}

void Slices::restore(ByteReader& in) {
  keys_.restore(in);
  accumulators_.restore(in);
  groups_.restore(in);
  for (auto remaining = in.get<uint64_t>(); remaining > 0; --remaining) {
    Slice& slice = slices_[in.get<WideTime>()];
    slice.cells = in.get_vector<Cell>();
    for (const auto& [key, group] : slice.cells) slice.group_of_key.emplace(key, group);
  }
}

}  // namespace weir
