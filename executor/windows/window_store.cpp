#include "executor/windows/window_store.h"

namespace weir {

StateTable WindowStore::table(bool has_due_times) {
  const auto save = [this, has_due_times](const StateTable::Write& write) {
    in_parts(row_range(0, size()), [&](std::span<const Slot> slots) {
      Rows part = read(slots);
      if (has_due_times)
        part.columns.push_back(column_of_each(slots, [&](Slot row) { return due_times_[row]; }));
      write(part);
    });
  };
  const auto restore = [this, has_due_times](const Rows& part) {
    stage(first_columns(part, rows_.types().size()));
    for (size_t row = 0; row < part.count; ++row)
      has_due_times ? push(part.columns.back()->values<Time>()[row]) : push();
  };
  return {.role = "rows",
          .schema = has_due_times ? followed_by(rows_.types(), {TypeId::BigInt}) : rows_.types(),
          .save = save,
          .restore = restore};
}

}  // namespace weir
