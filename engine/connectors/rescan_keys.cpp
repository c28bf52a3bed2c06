#include "engine/connectors/rescan_keys.h"

namespace weir {

RescanKeys::RescanKeys(const IntakeTarget& table, const RowExpressions& completion, MemoryAccount& memory)
    : primary_key_(table.info->primary_key),
      key_from_source_(completion, primary_key_),
      intake_(table, key_from_source_.completion, primary_key_, FunctionContext{table.info->zone}),
      charge_(memory) {}

void RescanKeys::add_source_rows(const Decoded& decoded, int64_t now) {
  Selection puts;
  for (RowIndex row = 0; row < decoded.rows.count; ++row) {
    if (decoded.edits[row].kind == TableEdit::Put) puts.push_back(row);
  }
  if (puts.empty()) return;
  std::vector<size_t> needed;
  for (size_t c = 0; c < key_from_source_.needed.size(); ++c) {
    if (key_from_source_.needed[c]) needed.push_back(c);
  }
  // The bad rows among them were reported when they were first read.
  Decoded given{.rows = decoded.rows.pick_columns(needed).gather(puts)};
  given.lines.resize(puts.size());
  add(intake_.screen(std::move(given), now).rows);
}

void RescanKeys::add_table_rows(const Rows& rows) {
  if (rows.count > 0) add(rows.pick_columns(primary_key_));
}

void RescanKeys::add(const Rows& keys) {
  keys_.find_or_add(Keys(keys, key_of_all(keys.columns.size(), false)));
  charge_.set(keys_.bytes());
}

void RescanKeys::remove_other_rows(TableChanges& table) const {
  const Rows rows = table.contents();
  const std::vector<Slot> slots = keys_.find(Keys(rows, key_of(primary_key_)));
  Selection others = row_range(0, rows.count);
  std::erase_if(others, [&](RowIndex row) { return slots[row] != kNoSlot; });
  table.remove(rows.gather(others));
}

}  // namespace weir
