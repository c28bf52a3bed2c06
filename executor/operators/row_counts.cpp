#include "executor/operators/row_counts.h"

namespace weir {

StateTable RowCounts::table() {
  const size_t width = store().column_count();
  const auto save = [this](const StateTable::Write& write) {
    in_parts(rows_.slots(), [&](std::span<const Slot> slots) {
      write(
          followed_by(store().read(slots), {column_of_each(slots, [&](Slot slot) { return left(slot); }),
                                            column_of_each(slots, [&](Slot slot) { return right(slot); })}));
    });
  };
  const auto restore = [this, width](const Rows& part) {
    const std::vector<Slot> slots = find_or_add(first_columns(part, width));
    for (size_t row = 0; row < part.count; ++row) {
      left(slots[row]) += part.columns[width]->values<int64_t>()[row];
      right(slots[row]) += part.columns[width + 1]->values<int64_t>()[row];
    }
  };
  return {"rows", followed_by(store().types(), {TypeId::BigInt, TypeId::BigInt}), first_places(width), save,
          restore};
}

}  // namespace weir
