#include "engine/writer/table_changes.h"

#include <algorithm>
#include <unordered_map>

#include "common/strings.h"

namespace weir {
namespace {

// `rows` as those that `bag` holds, each no more often than it does, and the others.
std::pair<Rows, Rows> split_by(const TableRows& bag, const Rows& rows) {
  if (bag.empty()) return {rows.slice(0, 0), rows};
  const std::vector<Slot> slots = bag.find_identical(rows);
  std::unordered_map<Slot, int64_t> used;
  Selection held;
  Selection others;
  for (RowIndex row = 0; row < rows.count; ++row) {
    const bool is_held = slots[row] != kNoSlot && ++used[slots[row]] <= bag.copies(slots[row]);
    (is_held ? held : others).push_back(row);
  }
  return {rows.gather(held), rows.gather(others)};
}

bool is_taken(Slot slot) { return slot != kNoSlot; }

Rows joined(const Rows& first, const Rows& second) {
  if (second.count == 0) return first;
  return first.count == 0 ? second : concatenate(std::vector<Rows>{first, second});
}

}  // namespace

TableChanges::TableChanges(Object& table)
    : TableChanges(table.info, *table.channel, table.channel->contents()) {}

TableChanges::TableChanges(InfoPtr info, const Channel& channel, TableRows& committed)
    : info_(std::move(info)),
      channel_(channel),
      committed_(committed),
      removed_(all_types(*info_), info_->primary_key),
      added_(all_types(*info_), info_->primary_key) {}

Rows TableChanges::contents() {
  return contents([](TableRows& rows, int64_t /*hidden*/) { return rows.all(); });
}

Rows TableChanges::contents(const RowPicker& pick) {
  const Rows committed = split_by(removed_, pick(committed_, removed_.table().rows())).second;
  return added_.empty() ? committed : joined(committed, pick(added_, 0));
}

std::vector<Slot> TableChanges::find_committed(const Rows& rows) const {
  std::vector<Slot> slots = committed_.find_by_key(rows);
  if (removed_.empty()) return slots;
  const std::vector<Slot> removed = removed_.find_identical(committed_.read(slots));
  for (size_t row = 0; row < slots.size(); ++row) {
    if (removed[row] != kNoSlot) slots[row] = kNoSlot;
  }
  return slots;
}

TableChanges::Found TableChanges::find_by_key(const Rows& rows) const {
  const std::vector<Slot> own = added_.find_by_key(rows);
  const std::vector<Slot> committed = find_committed(rows);
  Found found;
  std::vector<Slot> own_slots;
  std::vector<Slot> committed_slots;
  for (RowIndex row = 0; row < rows.count; ++row) {
    if (own[row] == kNoSlot) continue;
    own_slots.push_back(own[row]);
    found.which.push_back(row);
  }
  for (RowIndex row = 0; row < rows.count; ++row) {
    if (own[row] != kNoSlot || committed[row] == kNoSlot) continue;
    committed_slots.push_back(committed[row]);
    found.which.push_back(row);
  }
  found.rows = joined(added_.read(own_slots), committed_.read(committed_slots));
  return found;
}

bool TableChanges::holds(const Rows& rows) const {
  const Rows committed = split_by(added_, rows).second;
  const std::vector<Slot> slots = committed_.find_identical(committed);
  const std::vector<Slot> removed = removed_.find_identical(committed);
  std::unordered_map<Slot, int64_t> used;
  for (size_t row = 0; row < slots.size(); ++row) {
    if (++used[slots[row]] + removed_.copies(removed[row]) > committed_.copies(slots[row])) return false;
  }
  return true;
}

void TableChanges::remove(const Rows& rows) {
  auto [own, committed] = split_by(added_, rows);
  added_.remove(std::move(own));
  removed_.add(std::move(committed));
}

Selection TableChanges::find_duplicates(const Rows& rows) const {
  if (info_->primary_key.empty()) return {};
  Selection firsts;
  KeyTable().find_or_add(Keys(rows, key_of(info_->primary_key)), &firsts);
  std::vector<bool> is_new(rows.count);
  for (const RowIndex row : firsts) is_new[row] = true;
  for (const RowIndex row : find_by_key(rows).which) is_new[row] = false;
  Selection duplicates = row_range(0, rows.count);
  std::erase_if(duplicates, [&](RowIndex row) { return is_new[row]; });
  return duplicates;
}

void TableChanges::add(const Rows& rows) {
  if (const Selection duplicates = find_duplicates(rows); !duplicates.empty()) {
    // The key's row may be another transaction's version of one that this has changed.
    check_for_conflicts();
    throw duplicate_key(*info_, rows, duplicates.front());
  }
  add_unchecked(rows);
}

void TableChanges::undo(const Rows& removed, const Rows& added) {
  remove(added);
  add_unchecked(removed);
  checked_steps_.reset();
}

void TableChanges::add_unchecked(const Rows& rows) {
  auto [restored, fresh] = split_by(removed_, rows);
  removed_.remove(std::move(restored));
  added_.add(std::move(fresh));
}

void TableChanges::edit(const Rows& rows, std::span<const TableEdit> edits) {
  if (rows.count == 0) return;
  if (info_->primary_key.empty()) return add(rows);
  KeyTable keys;
  const std::vector<Slot> slots = keys.find_or_add(Keys(rows, key_of(info_->primary_key)));
  std::vector<bool> is_settled(keys.slot_end());
  Selection lasts;
  Selection puts;
  for (RowIndex row = rows.count; row-- > 0;) {
    const TableEdit::Kind edit = edits.empty() ? TableEdit::Put : edits[row].kind;
    if (edit == TableEdit::Clear) {
      remove(contents());
      break;
    }
    if (is_settled[slots[row]]) continue;
    is_settled[slots[row]] = true;
    lasts.push_back(row);
    if (edit == TableEdit::Put) puts.push_back(row);
  }
  std::ranges::reverse(puts);
  remove(find_by_key(rows.gather(lasts)).rows);
  add(rows.gather(puts));
}

void TableChanges::check_for_conflicts() {
  if (checked_steps_ == channel_.steps()) return;
  if (split_by(committed_, removed_.all()).second.count == 0 &&
      (info_->primary_key.empty() || std::ranges::none_of(find_committed(added_.all()), is_taken))) {
    checked_steps_ = channel_.steps();
    return;
  }
  throw conflict_in(*info_);
}

bool TableChanges::overlaps(const std::optional<Rows>& removed, const std::optional<Rows>& added) const {
  return (removed && std::ranges::any_of(removed_.find_identical(*removed), is_taken)) ||
         (added && !info_->primary_key.empty() && std::ranges::any_of(added_.find_by_key(*added), is_taken));
}

bool TableChanges::leaves_no_row() {
  return added_.empty() && removed_.table().rows() == committed_.table().rows();
}

SqlError conflict_in(const ObjectInfo& table) {
  return SqlError(sqlstate::kSerializationFailure,
                  "could not serialize access: another transaction has changed the same rows of \"{}\"",
                  table.name)
      .with_hint("Run the transaction again.");
}

}  // namespace weir
