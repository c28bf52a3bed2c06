#include "engine/channels/table_rows.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace weir {
namespace {

bool has_long_values(const Rows& rows) {
  constexpr size_t kLongBytes = 512;
  return std::ranges::any_of(rows.columns, [&](const ColumnPtr& column) {
    return column->text_buffer_bytes() > 0 && column->long_text_bytes() > kLongBytes * rows.count;
  });
}

// Leaves out rows that come and then go, as the versions of a sketch do. It tells them by where their values
// lie, and so never reads those.
Batch without_passing_rows(const Batch& changes) {
  std::unordered_map<std::string, RowIndex> added;
  Selection kept = row_range(0, changes.size());
  for (RowIndex row = 0; row < changes.size(); ++row) {
    std::string slots;
    for (const ColumnPtr& column : changes.rows.columns) {
      const size_t width = width_of(column->type().layout());
      slots.append(column->values<char>() + row * width, width) += static_cast<char>(column->is_null(row));
    }
    if (changes.diff_of(row) > 0) {
      added[std::move(slots)] = row;
    } else if (const auto found = added.extract(slots)) {
      kept[row] = kept[found.mapped()] = kNoRow;
    }
  }
  std::erase(kept, kNoRow);
  return changes.gather(kept);
}

}  // namespace

Batch removal_of(Rows rows, TimelinePtr timeline) {
  Batch batch = Batch::in_step(std::move(rows), std::move(timeline));
  if (batch.size() > 0) batch.diffs = std::make_shared<const std::vector<int8_t>>(batch.size(), -1);
  return batch;
}

TableRows::TableRows(const std::vector<Type>& types, const std::vector<size_t>& primary_key)
    : rows_(types, true), key_layout_(key_of(primary_key)) {}

void TableRows::apply(const Batch& given) {
  const Batch changes = given.diffs && has_long_values(given.rows) ? without_passing_rows(given) : given;
  // A row that comes and goes within one slice takes room, which is never given back.
  constexpr size_t kSliceRows = 256;
  const size_t slice_rows = changes.diffs ? std::max(kSliceRows, rows_.size()) : changes.size();
  for (size_t first = 0; first < changes.size(); first += slice_rows)
    apply_slice(changes.slice(first, std::min(slice_rows, changes.size() - first)));
}

void TableRows::apply_slice(const Batch& changes) {
  all_.reset();
  const std::vector<Slot> slots = rows_.apply(changes);
  if (scan_) undo_for_scan(changes, slots);
  if (!key_layout_.empty()) index(changes, slots);
}

void TableRows::index(const Batch& changes, std::span<const Slot> slots) {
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

void TableRows::undo_for_scan(const Batch& changes, std::span<const Slot> slots) {
  Selection ahead;
  std::vector<int64_t> copies;
  for (RowIndex row = 0; row < slots.size(); ++row) {
    if (slots[row] < scan_->next) continue;
    ahead.push_back(row);
    copies.push_back(-changes.diff_of(row));
  }
  if (!ahead.empty()) scan_->undone.push_back({changes.rows.gather(ahead), std::move(copies)});
}

std::vector<Slot> TableRows::next_slots(Slot& first) const {
  constexpr size_t kPartBytes = size_t{1} << 20;
  const size_t end = std::min(rows_.slot_end(), first + 1 + kPartBytes * rows_.slot_end() / (bytes() + 1));
  std::vector<Slot> slots;
  for (; first < end; ++first) {
    if (rows_.holds(first)) slots.push_back(first);
  }
  return slots;
}

std::vector<TableRows::Part> TableRows::scan_on() {
  if (!scan_) return {};
  std::vector<Part> parts = std::exchange(scan_->undone, {});
  const std::vector<Slot> slots = next_slots(scan_->next);
  Part& part = parts.emplace_back(Part{read(slots)});
  for (const Slot slot : slots) part.copies.push_back(rows_.count(slot));
  if (scan_->next >= rows_.slot_end()) scan_.reset();
  return parts;
}

void TableRows::restore(const Part& part) {
  const std::vector<Slot> slots = rows_.find_or_add(part.rows);
  for (size_t row = 0; row < slots.size(); ++row) rows_.count(slots[row]) += part.copies.at(row);
  for (const Slot slot : slots) {
    if (rows_.count(slot) == 0) rows_.erase(slot);
  }
}

// Until the last part, a key may have several rows.
void TableRows::finish_restoring() {
  for (Slot next = 0; !key_layout_.empty() && next < rows_.slot_end();) {
    const std::vector<Slot> slots = next_slots(next);
    index(Batch{.rows = read(slots)}, slots);
  }
}

}  // namespace weir
