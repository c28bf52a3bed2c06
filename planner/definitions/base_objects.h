#pragma once

#include "planner/definitions.h"

// Streams and tables that have columns of their own.
namespace weir::definitions {

// Less its place in a catalog.
ObjectInfo describe_base_object(PlanContext& context, const ast::Create& create);

// Gives it the next number, and the place before any hidden column. Throws for a name that a visible column
// has.
ColumnInfo& append_column(ObjectInfo& object, ColumnInfo column, SourceOffset offset);
// The value that a default has now, and whether it would have the same for every row.
std::pair<Value, bool> evaluate_default(PlanContext& context, const ast::ColumnDefinition& column);
// A declared column's default or formula, with its functions bound. Its `columns` are left for the caller.
ColumnExpression declared_expression(const PlanContext& context, const ast::ColumnDefinition& column);
// Throws if a default or a formula does not fit its column.
void check_expressions(PlanContext& context, const ObjectInfo& object);
SqlError watermark_on_table(const ast::Watermark& watermark);

}  // namespace weir::definitions
