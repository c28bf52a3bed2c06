#include "engine/channels/table_rows.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "executor/operators/net.h"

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

void TableRows::apply(const Batch& given) {
  Batch changes = given.diffs && has_long_values(given.rows) ? without_passing_rows(given) : given;
  // An aggregate with no GROUP BY has no key by which its one row could be written over.
  if (table_.key().empty() && distinct_rows() <= 1) changes = without_undone_additions(changes);
  // A key that comes and goes within one slice takes room, which is never given back.
  constexpr size_t kSliceRows = 256;
  const size_t slice_rows = changes.diffs ? std::max(kSliceRows, distinct_rows()) : changes.size();
  for (size_t first = 0; first < changes.size(); first += slice_rows)
    apply_slice(changes.slice(first, std::min(slice_rows, changes.size() - first)));
}

void TableRows::apply_slice(const Batch& changes) {
  all_.reset();
  std::vector<int64_t> copies(changes.size(), 1);
  if (changes.diffs) std::ranges::copy(*changes.diffs, copies.begin());
  const std::vector<Slot> slots = table_.add(changes.rows, copies);
  if (scan_) undo_for_scan(changes, slots);
  if (key_order_) key_order_charge_->set(key_order_->bytes());
}

void TableRows::add(Rows rows) { apply(Batch::in_step(std::move(rows), nullptr)); }

void TableRows::remove(Rows rows) { apply(removal_of(std::move(rows), nullptr)); }

const Rows& TableRows::all() {
  if (!all_) all_ = read_copies(table_.slots());
  return *all_;
}

Rows TableRows::read_copies(std::span<const Slot> slots) const {
  std::vector<Slot> repeated;
  repeated.reserve(slots.size());
  for (const Slot slot : slots) {
    WEIR_ASSERT(table_.copies(slot) > 0);
    repeated.insert(repeated.end(), table_.copies(slot), slot);
  }
  return read(repeated);
}

void TableRows::set_indexes(const std::vector<KeyLayout>& layouts) {
  std::erase_if(indexes_, [&](const OrderedIndex* index) {
    if (std::ranges::count(layouts, index->layout()) > 0) return false;
    table_.drop_index(*index);
    return true;
  });
  for (const KeyLayout& layout : layouts) {
    if (std::ranges::count(indexes_, layout, &OrderedIndex::layout) == 0)
      indexes_.push_back(&table_.add_index(layout));
  }
}

const OrderedIndex& TableRows::key_order(MemoryAccount& caches) {
  if (!key_order_) {
    key_order_ = &table_.add_index(key_of(table_.key()));
    key_order_charge_.emplace(caches).set(key_order_->bytes());
  }
  return *key_order_;
}

void TableRows::drop_key_order() {
  if (key_order_) table_.drop_index(*std::exchange(key_order_, nullptr));
  key_order_charge_.reset();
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

std::vector<TableRows::Part> TableRows::scan_on() {
  if (!scan_) return {};
  constexpr size_t kPartBytes = size_t{1} << 20;
  const size_t end =
      std::min(table_.slot_end(), scan_->next + 1 + kPartBytes * table_.slot_end() / (table_.bytes() + 1));
  std::vector<Slot> slots;
  for (; scan_->next < end; ++scan_->next) {
    if (table_.copies(scan_->next) != 0) slots.push_back(scan_->next);
  }
  std::vector<Part> parts = std::exchange(scan_->undone, {});
  Part& part = parts.emplace_back(Part{read(slots)});
  for (const Slot slot : slots) part.copies.push_back(table_.copies(slot));
  if (scan_->next >= table_.slot_end()) scan_.reset();
  return parts;
}

void TableRows::restore(const Part& part) {
  require_sound(part.copies.size() == part.rows.count);
  table_.add(part.rows, part.copies);
}

}  // namespace weir
