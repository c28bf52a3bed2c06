#include "executor/state/ordered_index.h"

#include <algorithm>
#include <cstring>

#include "executor/state/value_order.h"

namespace weir {
namespace {

// A number that never falls as the value rises. Values that share one are compared in full.
uint64_t leading_bits(Type type, Cell cell) {
  uint64_t bits = 0;
  if (type.layout() == Layout::Int) {
    std::memcpy(&bits, cell, sizeof bits);
    return bits ^ uint64_t { 1 } << 63;
  }
  if (type.layout() != Layout::Text || has_order_key(type)) return 0;
  Text text;
  std::memcpy(static_cast<void*>(&text), cell, sizeof text);
  std::memcpy(&bits, text.view().data(), std::min<size_t>(sizeof bits, text.size()));
  return __builtin_bswap64(bits);
}

std::strong_ordering order_of_heads(const RankTree::Entry& a, const RankTree::Entry& b) {
  return a.tail != b.tail ? a.tail <=> b.tail : a.head <=> b.head;
}

}  // namespace

OrderedIndex::OrderedIndex(const RowStore& store, KeyLayout layout, std::span<const Slot> rows)
    : store_(store), layout_(std::move(layout)) {
  std::vector<RankTree::Entry> entries;
  entries.reserve(rows.size());
  for (const Slot row : rows) entries.push_back(entry_for(row));
  std::ranges::sort(entries, [this](const auto& a, const auto& b) { return precedes(a, b); });
  for (const RankTree::Entry& entry : entries) tree_.insert(tree_.size(), entry);
}

// The tail puts NULL before or after every value.
RankTree::Entry OrderedIndex::entry_for(Cell first_column, Slot row) const {
  const KeyColumn& first = layout_[0];
  if (!first_column) return {0, first.nulls_first ? 0U : 2U, row};
  const uint64_t bits = leading_bits(store_.types()[first.index], first_column);
  return {first.descending ? ~bits : bits, 1, row};
}

// Rows that tie go by their slots, so that each has one place.
bool OrderedIndex::precedes(const RankTree::Entry& a, const RankTree::Entry& b) const {
  if (const auto order = order_of_heads(a, b); order != 0) return order < 0;
  const int order = store_.compare(a.row, b.row, layout_);
  return order != 0 ? order < 0 : a.row < b.row;
}

void OrderedIndex::insert(Slot row) {
  const RankTree::Entry entry = entry_for(row);
  tree_.insert(tree_.count_leading([&](const auto& other) { return precedes(other, entry); }), entry);
}

void OrderedIndex::erase(Slot row) {
  const RankTree::Entry entry = entry_for(row);
  const size_t place = tree_.count_leading([&](const auto& other) { return precedes(other, entry); });
  WEIR_ASSERT(tree_.erase(place).row == row);
}

size_t OrderedIndex::count_before(std::span<const Cell> bound, bool and_equal) const {
  if (bound.empty()) return and_equal ? size() : 0;
  const RankTree::Entry head = entry_for(bound[0], kNoSlot);
  return tree_.count_leading([&](const RankTree::Entry& entry) {
    if (const auto order = order_of_heads(entry, head); order != 0) return order < 0;
    for (size_t i = 0; i < bound.size(); ++i) {
      const KeyColumn& key = layout_[i];
      const int order =
          compare_cells(store_.types()[key.index], store_.at(entry.row, key.index), bound[i], key);
      if (order != 0) return order < 0;
    }
    return and_equal;
  });
}

}  // namespace weir
