#include "executor/state/counted_rows.h"

namespace weir {

CountedRows::CountedRows(const std::vector<Type>& types, bool exact)
    : layout_(key_of_all(types.size(), exact)), store_(types) {}

std::vector<Slot> CountedRows::find_or_add(const Rows& rows) {
  // With no columns all rows are alike, as for an aggregate without GROUP BY.
  if (layout_.empty() && table_.holds(0)) return std::vector<Slot>(rows.count, 0);
  Selection added;
  std::vector<Slot> slots = table_.find_or_add(Keys(rows, layout_), &added);
  std::vector<Slot> new_slots;
  new_slots.reserve(added.size());
  for (const RowIndex row : added) new_slots.push_back(slots[row]);
  store_.put(new_slots, rows, added);
  counts_.resize(table_.slot_end());
  return slots;
}

void CountedRows::erase(Slot slot) {
  if (!table_.holds(slot)) return;
  table_.erase(slot);
  store_.clear(slot);
  counts_[slot] = 0;
}

void CountedRows::erase(std::span<const Slot> slots) {
  table_.erase(slots);
  for (const Slot slot : slots) {
    store_.clear(slot);
    counts_[slot] = 0;
  }
}

std::vector<Slot> CountedRows::apply(const Batch& batch, int sign) {
  std::vector<Slot> slots = find_or_add(batch.rows);
  for (size_t row = 0; row < slots.size(); ++row) counts_[slots[row]] += int64_t{sign} * batch.diff_of(row);
  for (const Slot slot : slots) {
    if (counts_[slot] == 0) erase(slot);
  }
  return slots;
}

Rows CountedRows::contents() const {
  std::vector<Slot> slots;
  for (Slot slot = 0; slot < counts_.size(); ++slot) {
    WEIR_ASSERT(counts_[slot] >= 0);
    slots.insert(slots.end(), counts_[slot], slot);
  }
  return store_.read(slots);
}

StateTable CountedRows::table(std::string role) {
  const auto save = [this](const StateTable::Write& write) {
    in_parts(slots(), [&](std::span<const Slot> part) {
      write(followed_by(store_.read(part), {column_of_each(part, [&](Slot slot) { return counts_[slot]; })}));
    });
  };
  const auto restore = [this](const Rows& part) {
    const std::vector<Slot> slots = find_or_add(first_columns(part, layout_.size()));
    const auto* counts = part.columns.back()->values<int64_t>();
    for (size_t row = 0; row < part.count; ++row) counts_[slots[row]] += counts[row];
  };
  return {std::move(role), followed_by(store_.types(), {TypeId::BigInt}), first_places(layout_.size()), save,
          restore};
}

}  // namespace weir
