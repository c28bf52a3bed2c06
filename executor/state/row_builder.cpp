#include "executor/state/row_builder.h"

#include <utility>

namespace weir {

RowBuilder::RowBuilder(std::vector<Type> types) {
  for (const Type type : types) columns_.emplace_back(type, 0);
}

void RowBuilder::add_null_row() {
  for (size_t left = columns_.size(); left > 0; --left) put(std::nullopt);
}

void RowBuilder::grow() {
  for (Column& column : columns_) column.resize(4 * rows_ + 2);
}

Rows RowBuilder::take() {
  WEIR_ASSERT(next_column_ == 0);
  Rows rows{.count = std::exchange(rows_, 0)};
  for (Column& column : columns_) {
    column.resize(rows.count);
    rows.columns.push_back(share(std::exchange(column, Column(column.type(), 0))));
  }
  text_bytes_ = 0;
  return rows;
}

Rows columns_of(const Rows& rows, size_t first, size_t count) {
  const auto columns = std::span(rows.columns).subspan(first, count);
  return {{columns.begin(), columns.end()}, rows.count};
}

}  // namespace weir
