#include "engine/channels/layouts.h"

#include <algorithm>

namespace weir {
namespace {

bool ends_hidden(const RelationInfo& object) {
  return !object.columns.empty() && object.columns.back().hidden;
}

}  // namespace

Rows in_shape_of(const RelationInfo& object, Rows rows) {
  const size_t width = object.columns.size();
  if (rows.columns.size() == width) return rows;
  const size_t hidden = ends_hidden(object) ? 1 : 0;
  Rows shaped{.count = rows.count};
  for (size_t c = 0; c < width - hidden; ++c) {
    shaped.columns.push_back(c + hidden < rows.columns.size()
                                 ? rows.columns[c]
                                 : share(Column::repeated(Value::null(object.columns[c].type), rows.count)));
  }
  if (hidden > 0) shaped.columns.push_back(rows.columns.back());
  return shaped;
}

ColumnFilter columns_for(const RelationInfo& object, const std::vector<size_t>& ordinals) {
  return
      [ordinals, has_hidden = ends_hidden(object), width = object.columns.size()](size_t column, size_t all) {
        return std::ranges::binary_search(ordinals, has_hidden && column + 1 == all ? width - 1 : column);
      };
}

}  // namespace weir
