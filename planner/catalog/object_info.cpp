#include "planner/catalog/object_info.h"

#include "parser/parser.h"

namespace weir {

const ast::Expr& ColumnExpression::expr() const {
  return parsed.get([&] { return parse_expression(text); });
}

const ast::Statement& ObjectInfo::statement() const {
  return parsed.get([&] { return std::make_shared<const ast::Statement>(parse_sql(definition).at(0)); });
}

const ColumnExpression* ObjectInfo::expression_of(const ColumnInfo& column) const {
  const auto found = expressions.find(column.number);
  return found == expressions.end() ? nullptr : &found->second;
}

}  // namespace weir
