#include "executor/windows/slices.h"

#include <algorithm>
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

inline GroupId Slices::group_in(Slice& slice, Slot key) {
  const auto [found, is_new] = slice.group_of_key.try_emplace(key);
  if (is_new) {
    found->second = groups_.take();
    slice.cells.push_back({key, found->second});
    ++keys_.count(key);
  }
  return found->second;
}

void Slices::add(RowIndex row, WideTime slice) {
  if (last_added_ == slices_.end() || last_added_->first != slice) {
    last_added_ = slices_.try_emplace(slice).first;
    ++visit_;
  }
  const Slot key = round_.keys[row];
  if (recent_[key].visit != visit_) recent_[key] = {visit_, group_in(last_added_->second, key)};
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

StateTables Slices::tables() {
  const GroupKeys keys{followed_by(keys_.store().types(), {TypeId::Numeric}),
                       first_places(key_columns_.size()), [this] { return list(); },
                       [this](const Rows& names) { return find_or_add(names); }};
  const auto places = std::make_shared<std::vector<int64_t>>();  // of each restored group
  const auto save = [place = int64_t{0}](GroupId /*group*/, GroupRows& out) mutable { out.add(place++); };
  const auto restore = [this, places](std::span<const GroupId> groups, const Rows& saved) {
    places->resize(groups_.end());
    for (size_t row = 0; row < groups.size(); ++row) (*places)[groups[row]] = RowReader(saved, row).next();
  };
  StateTables tables = accumulators_.tables(keys);
  tables.insert(tables.begin(), table_by_group("groups", keys, {TypeId::BigInt}, save, restore))->finish =
      [this, places] {
        places->resize(groups_.end());
        for (auto& [start, slice] : slices_)
          std::ranges::sort(slice.cells, {}, [&](const Cell& cell) { return (*places)[cell.group]; });
        *places = std::vector<int64_t>();
      };
  return tables;
}

GroupKeys::Listing Slices::list() const {
  struct Name {
    Slot key = kNoSlot;
    const WideTime* start = nullptr;
  };
  std::vector<GroupId> groups;
  std::vector<Name> names(groups_.end());
  for (const auto& [start, slice] : slices_) {
    for (const auto& [key, group] : slice.cells) names[groups.emplace_back(group)] = {key, &start};
  }
  return {std::move(groups), [this, names = std::move(names)](std::span<const GroupId> part) {
            std::vector<Slot> keys;
            RowBuilder starts({TypeId::Numeric});
            for (const GroupId group : part) {
              keys.push_back(names[group].key);
              starts.add(Decimal(*names[group].start, 0));
            }
            return side_by_side(keys_.store().read(keys), starts.take());
          }};
}

std::vector<GroupId> Slices::find_or_add(const Rows& names) {
  std::vector<GroupId> groups = keys_.find_or_add(first_columns(names, key_columns_.size()));
  const auto* starts = names.columns.back()->values<Decimal>();
  for (size_t row = 0; row < names.count; ++row)
    groups[row] = group_in(slices_[starts[row].unscaled()], groups[row]);
  return groups;
}

}  // namespace weir
