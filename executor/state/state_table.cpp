#include "executor/state/state_table.h"

#include <array>
#include <numeric>

namespace weir {

Rows row_of_integers(std::initializer_list<int64_t> values) {
  Rows row{.count = 1};
  for (const int64_t value : values) row.columns.push_back(column_of_each(std::array{value}));
  return row;
}

Rows followed_by(Rows rows, std::initializer_list<ColumnPtr> more) {
  rows.columns.insert(rows.columns.end(), more);
  return rows;
}

std::vector<Type> followed_by(std::vector<Type> types, std::initializer_list<Type> more) {
  types.insert(types.end(), more);
  return types;
}

Rows first_columns(Rows rows, size_t count) {
  rows.columns.resize(count);
  return rows;
}

std::vector<size_t> first_places(size_t count) {
  std::vector<size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

void require_sound(bool is_sound) {
  if (!is_sound) throw SqlError(sqlstate::kDataCorrupted, "the saved state contradicts itself");
}

}  // namespace weir
