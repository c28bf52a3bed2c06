#pragma once

#include "engine/entries/saved.h"

// ALTER and CREATE OR REPLACE change an object's columns, so rows may have been made for another version of
// their object than their reader knows. Columns are matched by their numbers.
namespace weir {

using RowLayout = saved::Layout;

RowLayout layout_of(std::span<const ColumnInfo> columns);
// Those that writers give, which leaves out a stream's arrival_time.
std::span<const ColumnInfo> visible_columns(const RelationInfo& object);
bool has_layout(const RelationInfo& object, const RowLayout& layout);
bool have_same_layout(const RelationInfo& a, const RelationInfo& b);

// A column that the rows lack gets the value that it has in older rows. One of another type is cast, and is
// NULL where it does not fit: no reader that uses a column is left with a narrower type than it has.
Rows reshaped(const Rows& rows, const RowLayout& from, std::span<const ColumnInfo> to);
// Whether the change from one layout to the other drops the column, or gives it another type.
bool is_lost(const ColumnInfo& column, const RowLayout& before, const RowLayout& after);
// For a subscriber that uses such a column.
SqlError column_has_changed(const RelationInfo& object, const ColumnInfo& column);

}  // namespace weir
