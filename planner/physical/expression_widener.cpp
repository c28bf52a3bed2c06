#include "planner/physical/expression_widener.h"

#include <algorithm>
#include <utility>

#include "planner/logical/type_rules.h"

namespace weir::plan {
namespace {

// Equal values compare alike in every type that holds them.
constexpr std::string_view kComparisonNames[] = {"=",      "<>", "<", "<=", ">", ">=", "is_distinct_from",
                                                 "is_null"};

// Where the overload for narrower integers gives a value at all, that for wider ones gives the same. This is
// not so of << or to_hex, for example.
constexpr std::string_view kSameAtAnyWidth[] = {"+",
                                                "-",
                                                "*",
                                                "/",
                                                "%",
                                                "abs",
                                                "&",
                                                "|",
                                                "#",
                                                "~",
                                                "least",
                                                "greatest",
                                                "array",
                                                "array_cat",
                                                "array_append",
                                                "array_prepend",
                                                "array_element",
                                                "array_position",
                                                "array_length",
                                                "array_to_string",
                                                "cardinality",
                                                "@>",
                                                "<@",
                                                "&&",
                                                "= ANY",
                                                "<> ANY",
                                                "< ANY",
                                                "<= ANY",
                                                "> ANY",
                                                ">= ANY"};

bool is_listed(std::span<const std::string_view> names, const Signature& function) {
  return std::ranges::count(names, function.name) > 0;
}

// A REAL is held as a DOUBLE is, but it is rounded and printed otherwise.
bool behaves_alike(Type narrow, Type wide) {
  if (narrow.is_array() && wide.is_array()) return behaves_alike(narrow.element(), wide.element());
  return is_held_alike(narrow, wide) && (narrow.id == wide.id || narrow.layout() != Layout::Float);
}

// Whether the binder added the cast only so that its operand would have the type of others.
bool only_widens(const Expr& cast, Type operand) {
  const std::optional<Type> common = common_type(operand.id, cast.type.id);
  return cast.kind == ExprKind::ImplicitCast && cast.type.length == 0 && common && common->id == cast.type.id;
}

void require_same_values(bool are_same, const Expr& expr, ExpressionWidener::Use use) {
  if (are_same || !use.is_remembered) return;
  throw cannot_follow(
      fmt::format("{} could give another value for a row that the query has taken already", to_string(expr)));
}

}  // namespace

bool is_held_alike(Type narrow, Type wide) {
  if (narrow.is_array() && wide.is_array()) return is_held_alike(narrow.element(), wide.element());
  if (narrow.id == TypeId::Numeric && wide.id == TypeId::Numeric)
    return wide.length == 0 || (narrow.length != 0 && narrow.scale == wide.scale);
  return narrow.id == wide.id || (narrow.is_integer() && wide.is_integer()) ||
         (narrow.is_string() && wide.is_string()) || (narrow.id == TypeId::Real && wide.id == TypeId::Double);
}

SqlError cannot_follow(std::string_view reason) {
  return SqlError(sqlstate::kDependentObjects, "{}", reason)
      .with_hint("Drop the query, change the column's type, and create the query again.");
}

bool ExpressionWidener::widen(Expr& expr, const NewTypes& changed, Use use) const {
  const Type old_type = expr.type;
  if (expr.kind == ExprKind::Column) {
    const auto found = changed.find(expr.id);
    if (found == changed.end()) return false;
    expr.type = found->second;
    return true;
  }

  std::vector<Type> old_types;
  bool reads_changed = false;
  for (Expr& arg : expr.args) {
    const Type before = arg.type;
    // The call is resolved anew, from the types that its arguments have without the binder's casts.
    const bool sheds_cast =
        expr.kind == ExprKind::Call && !arg.args.empty() && only_widens(arg, arg.args[0].type);
    Expr operand = std::exchange(sheds_cast ? arg.args[0] : arg, Expr());
    const Type own = operand.type;
    const bool is_widened = widen(operand, changed, use);
    reads_changed |= is_widened;
    if (!sheds_cast || operand.type != own) {
      arg = std::move(operand);
      old_types.push_back(own);
    } else {
      arg.args[0] = std::move(operand);
      old_types.push_back(before);
    }
  }
  if (std::ranges::equal(old_types, expr.args, {}, {}, &Expr::type)) return reads_changed;

  switch (expr.kind) {
    case ExprKind::Call: widen_call(expr, old_types, use); break;
    case ExprKind::Cast:
    case ExprKind::ImplicitCast:
    case ExprKind::TryCast: widen_cast(expr, old_types[0], use); break;
    case ExprKind::Case:
    case ExprKind::Coalesce: widen_choice(expr, old_types, use); break;
    case ExprKind::Column:
    case ExprKind::Constant:
    case ExprKind::Parameter:
    case ExprKind::Outer:
    case ExprKind::StepTime:
    case ExprKind::StepRow:
    case ExprKind::And:
    case ExprKind::Or: WEIR_UNREACHABLE();
  }
  check_omitted_casts(old_type, expr.type);
  return true;
}

void ExpressionWidener::widen_call(Expr& call, const std::vector<Type>& old_types, Use use) const {
  const Signature& old = *call.function;
  std::vector<Type> types;
  std::ranges::transform(call.args, std::back_inserter(types), &Expr::type);
  const Signature* wider = best_overload(functions_.scalar(old.name), types);
  // As for repeat(text, integer): a value that is too large for the parameter is an error.
  const bool are_alike = std::ranges::equal(old_types, types, behaves_alike);
  const Signature& function =
      !wider && are_alike ? old : overload_for(old, functions_.scalar(old.name), types);

  bool has_same_args = true;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const TypeId parameter = parameter_type(function, i);
    has_same_args &= behaves_alike(old_types[i], types[i]) ||
                     (parameter == TypeId::Double && parameter_type(old, i) == TypeId::Double);
    if (parameter != TypeId::Unknown) call.args[i] = converted(std::move(call.args[i]), parameter);
  }
  const bool is_same_function =
      &function == &old || (is_listed(kSameAtAnyWidth, old) && behaves_alike(old.result, function.result));
  require_same_values(is_listed(kComparisonNames, old) || (has_same_args && is_same_function), call, use);
  if (use.repeats_failures && old.can_fail && old.result != function.result) {
    throw cannot_follow(fmt::format(
        "{} may have overflowed for a row that is still there, and would not when that row leaves",
        to_string(call)));
  }
  call.function = &function;
  call.type = function.result;
}

void ExpressionWidener::widen_cast(Expr& cast, Type old_type, Use use) const {
  Expr& operand = cast.args[0];
  const Type target = cast.type;
  if (only_widens(cast, old_type)) cast.type = common_type(operand.type.id, target.id).value_or(target);
  const bool is_same_operand = behaves_alike(old_type, operand.type);
  require_same_values(is_same_operand ? behaves_alike(target, cast.type) : target.id == TypeId::Double, cast,
                      use);
  if (cast.kind == ExprKind::ImplicitCast && operand.type.id == cast.type.id && cast.type.length == 0) {
    cast = Expr(std::move(operand));
  } else if (!functions_.can_cast(operand.type.id, cast.type.id)) {
    if (!is_same_operand)
      throw cannot_follow(fmt::format("{} cannot be cast to {}", operand.type.name(), cast.type.name()));
    operand = converted(std::move(operand), old_type.id);
  }
}

void ExpressionWidener::widen_choice(Expr& choice, const std::vector<Type>& old_types, Use use) const {
  std::vector<Expr*> results;
  for (size_t i = 0; i < choice.args.size(); ++i) {
    if (choice.kind == ExprKind::Coalesce || i % 2 == 1 || i + 1 == choice.args.size())
      results.push_back(&choice.args[i]);
  }
  const Type old_type = choice.type;
  bool are_same = true;
  for (const Expr* result : results) {
    choice.type = common_type(choice.type, result->type.id).value_or(choice.type);
    are_same &= is_held_alike(old_type, result->type.id) &&
                is_held_alike(old_types[result - choice.args.data()], result->type);
  }
  require_same_values(are_same, choice, use);
  for (Expr* result : results) *result = converted(std::move(*result), choice.type.id);
}

Expr ExpressionWidener::converted(Expr expr, TypeId type) const {
  if (expr.type.id == type) return expr;
  const bool is_constant = expr.kind == ExprKind::Constant;
  std::vector<Expr> operand;
  operand.push_back(std::move(expr));
  Expr cast = Expr::make(ExprKind::ImplicitCast, type, std::move(operand));
  return is_constant ? Expr::constant(functions_.evaluate(cast)) : std::move(cast);
}

const Signature& overload_for(const Signature& function, Overloads overloads, std::span<const Type> args) {
  if (const Signature* wider = best_overload(overloads, args)) return *wider;
  throw cannot_follow(fmt::format("{} does not take the new type", function.name));
}

void ExpressionWidener::check_omitted_casts(Type narrow, Type wide) const {
  // A cast between integers changes no value.
  if (narrow == wide || wide.is_integer() || std::ranges::count(omitted_casts_, narrow) == 0) return;
  throw cannot_follow(
      fmt::format("it casts a value to {}, which had no effect when it was planned", narrow.name()));
}

}  // namespace weir::plan
