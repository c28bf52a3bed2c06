#pragma once

#include "common/columns/rows.h"
#include "planner/catalog/catalog.h"
#include "storage/blocks.h"

// ALTER adds a column after an object's others, but before a stream's hidden arrival_time. So rows may have
// been made for another version of their object than a reader knows, and their width tells which.
namespace weir {

// With NULLs in the columns that they lack, and without those that the reader does not know.
Rows in_shape_of(const RelationInfo& object, Rows rows);
// Which of such rows' columns become the object's at these ordinals.
ColumnFilter columns_for(const RelationInfo& object, const std::vector<size_t>& ordinals);

}  // namespace weir
