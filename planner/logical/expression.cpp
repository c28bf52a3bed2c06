#include "planner/logical/expression.h"

#include <algorithm>

#include "common/encoding/text_form.h"
#include "common/strings.h"

namespace weir::plan {
namespace {

bool cast_can_fail(Type from, Type to) {
  if (to.length != 0) return true;
  const bool widens = (from.is_integer() && to.is_number() && from.id <= to.id) ||
                      (from.is_oid() && (to.is_oid() || to.id == TypeId::BigInt));
  const bool drops_time = from.id == TypeId::Timestamp && to.id == TypeId::Date;
  return !(widens || drops_time || from.id == to.id || (from.is_string() && to.is_string()) ||
           (to.id == TypeId::Double && from.is_number()));
}

bool same_value(const Value& a, const Value& b) {
  return a.is_null() == b.is_null() && format_value(a, TimeZone()) == format_value(b, TimeZone());
}

std::string literal_of(const Value& value) {
  if (value.is_null()) return "NULL";
  if (value.type.id == TypeId::Boolean) return value.as<bool>() ? "true" : "false";
  const std::string text = format_value(value, TimeZone());
  return value.type.is_number() ? text : quote_literal(text);
}

bool is_operator(const Expr& expr) {
  return expr.kind == ExprKind::Call && !(expr.function->name[0] >= 'a' && expr.function->name[0] <= 'z');
}

std::string operand_of(const Expr& expr) {
  if (expr.kind == ExprKind::ImplicitCast) return operand_of(expr.args[0]);
  const bool needs_parentheses = is_operator(expr) || expr.kind == ExprKind::And || expr.kind == ExprKind::Or;
  return needs_parentheses ? "(" + to_string(expr) + ")" : to_string(expr);
}

std::string list_of(const std::vector<Expr>& exprs, std::string_view separator,
                    std::string (*text)(const Expr&)) {
  std::vector<std::string> parts;
  std::ranges::transform(exprs, std::back_inserter(parts), text);
  return weir::join(parts, separator);
}

std::string case_text(const Expr& expr) {
  std::string text = "CASE";
  for (size_t i = 0; i + 1 < expr.args.size(); i += 2) {
    text += fmt::format(" WHEN {} THEN {}", to_string(expr.args[i]), to_string(expr.args[i + 1]));
  }
  return fmt::format("{} ELSE {} END", text, to_string(expr.args.back()));
}

}  // namespace

size_t index_of(const Columns& columns, ColumnId id) {
  const auto found = std::ranges::find(columns, id, &Column::id);
  WEIR_ASSERT(found != columns.end());
  return found - columns.begin();
}

std::vector<size_t> indexes_of(const Columns& columns, const std::vector<ColumnId>& ids) {
  std::vector<size_t> indexes;
  indexes.reserve(ids.size());
  for (const ColumnId id : ids) indexes.push_back(index_of(columns, id));
  return indexes;
}

ColumnSet ids_of(const Columns& columns) {
  ColumnSet ids;
  for (const Column& column : columns) ids.insert(column.id);
  return ids;
}

std::vector<Type> types_of(const Columns& columns) {
  std::vector<Type> types;
  std::ranges::transform(columns, std::back_inserter(types), &Column::type);
  return types;
}

std::vector<Type> types_at(const Columns& columns, const std::vector<size_t>& indexes) {
  std::vector<Type> types;
  std::ranges::transform(indexes, std::back_inserter(types),
                         [&](size_t index) { return columns[index].type; });
  return types;
}

Expr Expr::of(const Column& column) {
  return {.kind = ExprKind::Column, .type = column.type, .id = column.id, .name = column.name};
}

Expr Expr::constant(Value value) {
  return {.kind = ExprKind::Constant, .type = value.type, .value = std::move(value)};
}

Expr Expr::make(ExprKind kind, Type type, std::vector<Expr> args) {
  return {.kind = kind, .type = type, .offset = args.empty() ? 0 : args[0].offset, .args = std::move(args)};
}

bool Expr::any(const std::function<bool(const Expr&)>& test) const {
  return test(*this) || std::ranges::any_of(args, [&](const Expr& arg) { return arg.any(test); });
}

bool Expr::has(ExprKind wanted) const {
  return any([&](const Expr& part) { return part.kind == wanted; });
}

bool Expr::can_fail() const {
  return any([](const Expr& part) {
    const bool is_cast = part.kind == ExprKind::Cast || part.kind == ExprKind::ImplicitCast;
    return is_cast ? cast_can_fail(part.args[0].type, part.type) : part.function && part.function->can_fail;
  });
}

bool Expr::is_pure() const {
  return !any([](const Expr& part) {
    return part.kind == ExprKind::StepTime || part.kind == ExprKind::StepRow ||
           (part.function && part.function->is_volatile);
  });
}

size_t Expr::size() const {
  size_t total = 1;
  for (const Expr& arg : args) total += arg.size();
  return total;
}

size_t Expr::depth() const {
  size_t below = 0;
  for (const Expr& arg : args) below = std::max(below, arg.depth());
  return below + 1;
}

void Expr::collect_columns(ColumnSet& into) const {
  if (kind == ExprKind::Column) into.insert(id);
  for (const Expr& arg : args) arg.collect_columns(into);
}

bool Expr::reads_only(const ColumnSet& columns) const {
  return !any([&](const Expr& part) { return part.kind == ExprKind::Column && !columns.contains(part.id); });
}

bool Expr::reads_any(const ColumnSet& columns) const {
  return any([&](const Expr& part) { return part.kind == ExprKind::Column && columns.contains(part.id); });
}

bool Expr::operator==(const Expr& other) const {
  return kind == other.kind && type == other.type && id == other.id && function == other.function &&
         zone.has_value() == other.zone.has_value() && args == other.args &&
         (kind != ExprKind::Constant || same_value(value, other.value));
}

Expr substitute(Expr expr, const std::function<std::optional<Expr>(const Expr&)>& replacement) {
  if (std::optional<Expr> replaced = replacement(expr)) return std::move(*replaced);
  for (Expr& arg : expr.args) arg = substitute(std::move(arg), replacement);
  return expr;
}

Column ColumnMaker::column_for(const Expr& expr) {
  if (expr.kind == ExprKind::Column) return {expr.id, expr.type, expr.name};
  constexpr size_t kLongestName = 100;
  return make(expr.type, printable(operand_of(expr), kLongestName));
}

std::vector<Expr> conjuncts_of(Expr predicate) {
  std::vector<Expr> conjuncts;
  if (predicate.kind == ExprKind::And) {
    for (Expr& operand : predicate.args)
      std::ranges::move(conjuncts_of(std::move(operand)), std::back_inserter(conjuncts));
  } else if (predicate != Expr::constant(Value::boolean(true))) {
    conjuncts.push_back(std::move(predicate));
  }
  return conjuncts;
}

Expr conjunction(std::vector<Expr> operands) {
  if (operands.empty()) return Expr::constant(Value::boolean(true));
  if (operands.size() == 1) return std::move(operands[0]);
  return Expr::make(ExprKind::And, TypeId::Boolean, std::move(operands));
}

std::string to_string(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Column:
    case ExprKind::Outer: return expr.name;
    case ExprKind::Constant: return literal_of(expr.value);
    case ExprKind::Parameter: return fmt::format("${}", expr.id + 1);
    case ExprKind::StepTime: return "step time";
    case ExprKind::StepRow: return "step row";
    case ExprKind::ImplicitCast: return to_string(expr.args[0]);
    case ExprKind::Cast: return fmt::format("{}::{}", operand_of(expr.args[0]), expr.type.name());
    case ExprKind::TryCast:
      return fmt::format("TRY_CAST({} AS {})", to_string(expr.args[0]), expr.type.name());
    case ExprKind::And: return list_of(expr.args, " AND ", operand_of);
    case ExprKind::Or: return list_of(expr.args, " OR ", operand_of);
    case ExprKind::Case: return case_text(expr);
    case ExprKind::Coalesce: return fmt::format("coalesce({})", list_of(expr.args, ", ", to_string));
    case ExprKind::Call: break;
  }
  const std::string& name = expr.function->name;
  if (!is_operator(expr)) return fmt::format("{}({})", name, list_of(expr.args, ", ", to_string));
  return expr.args.size() == 1 ? name + operand_of(expr.args[0])
                               : list_of(expr.args, " " + name + " ", operand_of);
}

}  // namespace weir::plan
