#include "planner/binder/expression_builder.h"

#include <algorithm>
#include <charconv>

#include "common/encoding/text_form.h"
#include "common/strings.h"

namespace weir {

using plan::Expr;
using plan::ExprKind;

namespace {

bool is_operator(const std::string& name) {
  return name.find_first_not_of("+-*/%^|&#<>=~!@") == std::string::npos;
}

std::string signature_text(const std::string& name, const std::vector<Type>& types) {
  std::vector<std::string> names;
  std::ranges::transform(types, std::back_inserter(names), [](Type type) { return Type(type.id).name(); });
  if (!is_operator(name)) return fmt::format("{}({})", name, join(names, ", "));
  return names.size() == 1 ? fmt::format("{} {}", name, names[0]) : join(names, " " + name + " ");
}

std::string hint_on_unknown(const std::string& function, const PlanContext& context) {
  if (function == "tumble" || function == "hop" || function == "session") {
    return "A window follows its stream: FROM s [TUMBLE 1 HOUR], [RANGE 1 HOUR SLIDE 5 MINUTES] or [SESSION "
           "10 MINUTES].";
  }
  std::vector<std::string> names = context.functions.names();
  std::erase_if(names, [](const std::string& name) {
    return is_operator(name) || name.find(' ') != std::string::npos;
  });
  for (const InfoPtr& schema : context.catalog.schemas_on_path()) {
    for (const InfoPtr& object : context.catalog.catalog().members_of(schema->id)) {
      if (object->kind == ObjectKind::Function)
        names.push_back(object->own_name.substr(0, object->own_name.rfind('(')));
    }
  }
  return suggest(function, names);
}

Expr wrap(ExprKind kind, Type type, Expr arg) {
  std::vector<Expr> args;
  args.push_back(std::move(arg));
  return Expr::make(kind, type, std::move(args));
}

// Where the clocks never change a day is 24 hours, which makes a bound on time exact.
void fix_length_of_days(Expr& arg) {
  if (arg.kind != ExprKind::Constant || arg.type.id != TypeId::Interval || arg.value.is_null()) return;
  const auto interval = arg.value.as<Interval>();
  if (interval.months != 0 || interval.span() > INT64_MAX || interval.span() < INT64_MIN) return;
  arg.value = {TypeId::Interval, Interval{.micros = static_cast<int64_t>(interval.span())}};
}

}  // namespace

Value number_literal(const std::string& text) {
  int64_t integer = 0;
  const char* end = text.data() + text.size();
  if (const auto read = std::from_chars(text.data(), end, integer);
      read.ptr == end && read.ec == std::errc()) {
    return {integer >= INT32_MIN && integer <= INT32_MAX ? TypeId::Integer : TypeId::BigInt, integer};
  }
  const size_t exponent_at = std::min(text.find_first_of("eE"), text.size());
  const size_t point_at = std::min(text.find('.'), exponent_at);
  const size_t first_digit = std::min(text.find_first_not_of("-0"), point_at);
  const double exponent =
      exponent_at < text.size() ? std::strtod(text.c_str() + exponent_at + 1, nullptr) : 0;
  const double whole_digits = static_cast<double>(point_at - first_digit) + exponent;
  const double fraction_digits = std::max(static_cast<double>(exponent_at - point_at) - 1, 0.0) - exponent;
  const bool fits = std::max(whole_digits, 0.0) + std::max(fraction_digits, 0.0) <= Decimal::kMaxDigits;
  return parse_value(text, fits ? TypeId::Numeric : TypeId::Double, TimeZone());
}

std::vector<SortDirection> directions_of(const std::vector<ast::OrderItem>& order) {
  std::vector<SortDirection> directions;
  for (const ast::OrderItem& item : order) directions.push_back({item.descending, item.nulls_first});
  return directions;
}

Type common_type_or_throw(Type a, Type b, std::string_view construct, SourceOffset offset) {
  if (const std::optional<Type> common = common_type(a, b)) return *common;
  throw SqlError(sqlstate::kDatatypeMismatch, "{} types {} and {} cannot be matched", construct, a.name(),
                 b.name())
      .at(offset)
      .with_hint("Cast one of them to the other's type.");
}

Expr ExpressionBuilder::parameter(size_t index, SourceOffset offset) {
  Parameters& parameters = context_.parameters;
  if (index >= (parameters.values ? parameters.values->size() : UINT16_MAX)) {
    throw SqlError(sqlstate::kUndefinedParameter, "there is no parameter ${}", index + 1)
        .at(offset)
        .with_hint("A driver sends parameters' values beside the statement. They are numbered from $1.");
  }
  if (parameters.values) return Expr::constant((*parameters.values)[index]);
  if (index >= parameters.types.size()) parameters.types.resize(index + 1);
  return {.kind = ExprKind::Parameter, .type = parameters.types[index], .id = static_cast<uint32_t>(index)};
}

Expr ExpressionBuilder::call(const std::string& name, std::vector<Expr> args, SourceOffset offset) {
  const Signature& signature = resolve(name, context_.functions.scalar(name), args, offset);
  if ((name == "+" || name == "-") && signature.result == TypeId::TimestampTz && context_.zone.is_utc())
    std::ranges::for_each(args, fix_length_of_days);
  return fold({.kind = ExprKind::Call,
               .type = signature.result,
               .offset = offset,
               .function = &signature,
               .args = std::move(args)});
}

Expr ExpressionBuilder::call(const std::string& name, Expr arg) {
  const SourceOffset offset = arg.offset;
  std::vector<Expr> args;
  args.push_back(std::move(arg));
  return call(name, std::move(args), offset);
}

Expr ExpressionBuilder::call(const std::string& name, Expr left, Expr right) {
  const SourceOffset offset = right.offset;
  std::vector<Expr> args;
  args.push_back(std::move(left));
  args.push_back(std::move(right));
  return call(name, std::move(args), offset);
}

const Signature& ExpressionBuilder::resolve(const std::string& name, Overloads overloads,
                                            std::vector<Expr>& args, SourceOffset offset) {
  std::vector<Type> types;
  std::ranges::transform(args, std::back_inserter(types), &Expr::type);
  const Signature* signature = best_overload(overloads, types);
  if (!signature) throw no_overload(name, overloads, types).at(offset);
  for (size_t i = 0; i < args.size(); ++i) {
    const TypeId wanted = parameter_type(*signature, i);
    if (wanted == TypeId::Unknown && args[i].type.is_named_oid()) args[i] = name_of_oid(std::move(args[i]));
    args[i] = wanted == TypeId::Unknown ? typed(std::move(args[i]))
                                        : coerce(std::move(args[i]), wanted, Coercion::Implicit);
  }
  return *signature;
}

SqlError ExpressionBuilder::no_overload(const std::string& name, Overloads overloads,
                                        const std::vector<Type>& types) const {
  if (is_operator(name)) {
    return SqlError(sqlstate::kUndefinedFunction, "operator does not exist: {}", signature_text(name, types))
        .with_hint("No operator takes these types. Cast one side, as in x::integer.");
  }
  std::vector<std::string> forms;
  for (const Signature* signature : overloads) {
    // One array stands for all.
    const auto is_other_array = [](Type type) { return type.is_array() && type.element() != TypeId::Text; };
    if (std::ranges::any_of(signature->parameters, is_other_array)) continue;
    forms.push_back(signature_text(name, {signature->parameters.begin(), signature->parameters.end()}));
  }
  std::string hint =
      forms.empty() ? hint_on_unknown(name, context_) : fmt::format("There is {}.", join(forms, ", "));
  return SqlError(sqlstate::kUndefinedFunction, "function {} does not exist", signature_text(name, types))
      .with_hint(hint.empty() ? "The manual lists the functions that there are." : hint);
}

Expr ExpressionBuilder::coerce(Expr expr, Type type, Coercion coercion, std::string_view what) {
  if (expr.type.is_named_oid() && type.is_string() && coercion != Coercion::Implicit)
    expr = name_of_oid(std::move(expr));
  const Type from = expr.type;
  if (type.is_named_oid() && (from.id == TypeId::Unknown || from.is_string()))
    return oid_of_name(std::move(expr), type, true);
  if (from.id == TypeId::Unknown) return give_type(std::move(expr), type, coercion);
  if (from == type && coercion == Coercion::Explicit && expr.kind != ExprKind::Constant &&
      std::ranges::count(omitted_casts, type) == 0)
    omitted_casts.push_back(type);
  if (from == type || (from.id == type.id && type.length == 0)) return expr;
  if (coercion == Coercion::Explicit && !context_.functions.can_cast(from.id, type.id)) {
    throw SqlError(sqlstate::kCannotCoerce, "cannot cast type {} to {}", from.name(), type.name())
        .at(expr.offset)
        .with_hint("Any value can be cast to text, and text to any type.");
  }
  if ((coercion == Coercion::Implicit && !converts_implicitly(from.id, type.id)) ||
      (coercion == Coercion::Assignment && !converts_on_assignment(from.id, type.id))) {
    throw SqlError(sqlstate::kDatatypeMismatch, "{} must be of type {}, not {}", what, type.name(),
                   from.name())
        .at(expr.offset)
        .with_hint("Rewrite or cast the expression.");
  }
  return fold(
      wrap(coercion == Coercion::Explicit ? ExprKind::Cast : ExprKind::ImplicitCast, type, std::move(expr)));
}

Expr ExpressionBuilder::give_type(Expr untyped, Type type, Coercion coercion) {
  if (type.id == TypeId::Unknown) return untyped;
  untyped.type = type.id;
  if (untyped.kind == ExprKind::Parameter) {
    Type& declared = context_.parameters.types[untyped.id];
    if (declared.id == TypeId::Unknown) declared = type.id;
  } else if (untyped.value.is_null()) {
    untyped.value.type = type.id;
  } else {
    try {
      untyped.value = parse_value(untyped.value.as<std::string>(), type.id, context_.zone);
    } catch (SqlError& error) {
      throw std::move(error).at(untyped.offset);
    }
  }
  return coerce(std::move(untyped), type, coercion);
}

Expr ExpressionBuilder::try_cast(Expr expr, Type type) {
  expr = typed(std::move(expr));
  if (expr.type.is_named_oid() && type.is_string()) expr = name_of_oid(std::move(expr));
  if (type.is_named_oid() && expr.type.is_string()) return oid_of_name(std::move(expr), type, false);
  // For the error, if no value of that type could be cast.
  coerce(Expr{.kind = ExprKind::Column, .type = expr.type, .offset = expr.offset}, type, Coercion::Explicit);
  return expr.type == type ? expr : fold(wrap(ExprKind::TryCast, type, std::move(expr)));
}

Expr ExpressionBuilder::typed(Expr expr) {
  return expr.type.id == TypeId::Unknown ? give_type(std::move(expr), TypeId::Text, Coercion::Implicit)
                                         : expr;
}

Type ExpressionBuilder::unify(const std::vector<Expr*>& exprs, std::string_view construct) {
  Type common;
  for (const Expr* expr : exprs) common = common_type_or_throw(common, expr->type, construct, expr->offset);
  common = common.id == TypeId::Unknown ? TypeId::Text : common.id;
  for (Expr* expr : exprs) *expr = coerce(std::move(*expr), common, Coercion::Assignment);
  return common;
}

Expr ExpressionBuilder::choose(std::vector<Expr> args) {
  std::vector<Expr*> results;
  for (size_t i = 0; i + 1 < args.size(); i += 2) {
    args[i] = coerce(std::move(args[i]), TypeId::Boolean, Coercion::Implicit, "argument of CASE WHEN");
    results.push_back(&args[i + 1]);
  }
  results.push_back(&args.back());
  const Type type = unify(results, "CASE");
  return fold(Expr::make(ExprKind::Case, type, std::move(args)));
}

Expr ExpressionBuilder::coalesce(std::vector<Expr> args) {
  std::vector<Expr*> all;
  std::ranges::transform(args, std::back_inserter(all), [](Expr& arg) { return &arg; });
  const Type type = unify(all, "COALESCE");
  return fold(Expr::make(ExprKind::Coalesce, type, std::move(args)));
}

Expr ExpressionBuilder::sort_key(std::vector<Expr> keys, const std::vector<SortDirection>& directions) {
  std::string flags;
  for (const auto [descending, nulls_first] : directions)
    flags += (descending ? "dD" : "aA")[nulls_first ? 1 : 0];
  const SourceOffset offset = keys[0].offset;
  keys.insert(keys.begin(), Expr::constant(Value::text(flags)));
  return call("sort_key", std::move(keys), offset);
}

Expr ExpressionBuilder::duplicate(const Expr& expr) {
  count_added_parts(expr.size(), expr.offset);
  return expr;
}

void ExpressionBuilder::count_added_parts(size_t parts, SourceOffset offset) {
  const size_t most_parts = context_.expansion_limits.added_parts;
  added_parts_ += parts;
  if (added_parts_ <= most_parts) return;
  throw SqlError(sqlstate::kTooComplex, "the statement's expressions expand to more than {} parts",
                 most_parts)
      .at(offset)
      .with_hint(
          "Compute the inner parts in a subquery or a materialized view, or put a long list in a table.");
}

std::optional<Value> ExpressionBuilder::evaluate(const Expr& expr) {
  if (expr.has(ExprKind::Outer)) {
    throw SqlError(sqlstate::kNotSupported, "a column of the query around this one cannot be read here")
        .at(expr.offset)
        .with_hint("A constant is needed. In place of VALUES, write SELECT.");
  }
  if (expr.has(ExprKind::Parameter)) return std::nullopt;
  try {
    return context_.functions.evaluate(expr);
  } catch (SqlError& error) {
    throw std::move(error).at(expr.offset);
  }
}

Expr ExpressionBuilder::fold(Expr expr) {
  expr.zone = fixed_zone;
  const auto is_constant = [](const Expr& arg) { return arg.kind == ExprKind::Constant; };
  if (!std::ranges::all_of(expr.args, is_constant) || !expr.is_pure()) return expr;
  try {
    Expr folded = Expr::constant(context_.functions.evaluate(expr));
    folded.type = folded.value.type = expr.type;
    folded.offset = expr.offset;
    return folded;
  } catch (const SqlError&) {
    // It may be in a branch that no row takes; if one does, it fails then.
    return expr;
  }
}

}  // namespace weir
