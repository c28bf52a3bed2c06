#include "engine/runtime/table_rows.h"

namespace weir {

Batch removal_of(Rows rows, TimelinePtr timeline) {
  Batch batch = Batch::in_step(std::move(rows), std::move(timeline));
  if (batch.size() > 0) batch.diffs = std::make_shared<const std::vector<int8_t>>(batch.size(), -1);
  return batch;
}

TableRows::TableRows(const std::vector<Type>& types, const std::vector<size_t>& primary_key)
    : rows_(types, true), key_layout_(key_of(primary_key)) {}

void TableRows::apply(const Batch& changes) {
  if (changes.size() == 0) return;
  all_.reset();
  const std::vector<Slot> slots = rows_.apply(changes);
  if (key_layout_.empty()) return;

  const std::vector<Slot> keys = keys_.find_or_add(Keys(changes.rows, key_layout_));
  row_of_key_.resize(keys_.slot_end());
  for (size_t row = 0; row < keys.size(); ++row)
    row_of_key_[keys[row]] = changes.diff_of(row) > 0 ? slots[row] : kNoSlot;
  for (const Slot key : keys) {
    if (row_of_key_[key] == kNoSlot) keys_.erase(key);
  }
}

void TableRows::add(Rows rows) { apply(Batch::in_step(std::move(rows), nullptr)); }

void TableRows::remove(Rows rows) { apply(removal_of(std::move(rows), nullptr)); }

const Rows& TableRows::all() {
  if (!all_) all_ = rows_.contents();
  return *all_;
}

std::vector<Slot> TableRows::find_by_key(const Rows& rows) const {
  std::vector<Slot> slots = keys_.find(Keys(rows, key_layout_));
  for (Slot& slot : slots) {
    if (slot != kNoSlot) slot = row_of_key_[slot];
  }
  return slots;
}

}  // namespace weir
