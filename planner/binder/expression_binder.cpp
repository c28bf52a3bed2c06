#include "planner/binder/expression_binder.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace weir {

using plan::Expr;
using plan::ExprKind;

namespace {

// The call as it was written, to name its column in EXPLAIN.
std::string text_of(const AggregateCalls::Call& call) {
  std::string args;
  for (const Expr& arg : call.args) args += (args.empty() ? "" : ", ") + to_string(arg);
  return fmt::format("{}({}{}){}", call.function->name, call.distinct ? "DISTINCT " : "",
                     args.empty() ? "*" : args,
                     call.filter ? fmt::format(" FILTER (WHERE {})", to_string(*call.filter)) : "");
}

}  // namespace

Expr ExpressionBinder::bind(const ast::Expr& expr) {
  try {
    Expr bound = bind_kind(expr);
    bound.offset = expr.offset;
    return bound;
  } catch (SqlError& error) {
    if (!error.offset) error.offset = expr.offset;
    throw;
  }
}

Expr ExpressionBinder::bind_predicate(const ast::Expr& expr) {
  return build_.coerce(bind(expr), TypeId::Boolean, Coercion::Implicit,
                       fmt::format("argument of {}", clause_));
}

Expr ExpressionBinder::bind_plain(const ast::Expr& expr) {
  Expr bound = bind(expr);
  refuse_subqueries(expr.offset);
  return bound;
}

void ExpressionBinder::refuse_subqueries(SourceOffset offset) const {
  if (subqueries.empty()) return;
  throw SqlError(sqlstate::kNotSupported, "a subquery cannot stand in {}", clause_)
      .at(offset)
      .with_hint("Compute the value in a query of its own first.");
}

plan::Node ExpressionBinder::attach_subqueries(plan::Node rows) {
  return attach(std::move(rows), std::exchange(subqueries, {}));
}

Expr ExpressionBinder::bind_kind(const ast::Expr& expr) {
  using Kind = ast::ExprKind;
  switch (expr.kind) {
    case Kind::Null: return Expr::constant(Value::null(TypeId::Unknown));
    case Kind::Boolean: return Expr::constant(Value::boolean(expr.text == "true"));
    case Kind::Number: return Expr::constant(number_literal(expr.text));
    case Kind::String: return Expr::constant({TypeId::Unknown, expr.text});
    case Kind::Parameter: {
      size_t number = 0;
      std::from_chars(expr.text.data(), expr.text.data() + expr.text.size(), number);
      return build_.parameter(number - 1, expr.offset);
    }
    case Kind::Column: return bind_column(expr);
    case Kind::Call: return bind_call(expr);
    case Kind::Cast: return build_.coerce(bind(*expr.args[0]), expr.type, Coercion::Explicit);
    case Kind::TryCast: return build_.try_cast(bind(*expr.args[0]), expr.type);
    case Kind::Case: return build_.choose(bind_all(expr.args));
    case Kind::InList: return bind_in_list(expr);
    case Kind::Subquery: return bind_scalar_subquery(expr);
    case Kind::Exists: return bind_exists(expr);
    case Kind::InSubquery: return bind_in_subquery(expr);
    case Kind::Default:
      throw SqlError(sqlstate::kSyntaxError, "DEFAULT is not allowed here")
          .with_hint("It stands for a whole value in INSERT ... VALUES or in SET.");
    case Kind::Star: break;
  }
  throw SqlError(sqlstate::kSyntaxError, "* is not allowed here")
      .with_hint("It stands in a select list, or in count(*).");
}

std::vector<Expr> ExpressionBinder::bind_all(const std::vector<ast::ExprPtr>& exprs) {
  std::vector<Expr> bound;
  bound.reserve(exprs.size());
  for (const ast::ExprPtr& expr : exprs) bound.push_back(bind(*expr));
  return bound;
}

Expr ExpressionBinder::bind_column(const ast::Expr& expr) {
  for (const Scope* scope : {&scope_, aliases}) {
    const Scope::Entry* entry = scope ? scope->find(expr.qualifier, expr.text, expr.offset) : nullptr;
    if (entry) return build_.duplicate(entry->value);
  }
  for (const Scope* scope = scope_.outer; scope; scope = scope->outer) {
    if (!scope->find(expr.qualifier, expr.text, expr.offset)) continue;
    throw SqlError(sqlstate::kNotSupported, "a subquery cannot read column \"{}\" of the query around it",
                   expr.text)
        .with_hint("Write it as a join.");
  }
  throw scope_.not_found(expr.qualifier, expr.text, expr.offset);
}

Expr ExpressionBinder::bind_call(const ast::Expr& expr) {
  if (!binder_.context.functions.aggregate(expr.text).empty()) return bind_aggregate(expr);
  if (expr.text == "and" || expr.text == "or") return bind_logic(expr);
  if (expr.text == "not")
    return build_.call(
        "not", build_.coerce(bind(*expr.args.at(0)), TypeId::Boolean, Coercion::Implicit, "argument of NOT"));

  std::vector<Expr> args = bind_all(expr.args);
  std::optional<Expr> call = bind_special(expr, args);
  if (!call) call = build_.call(expr.text, std::move(args), expr.offset);
  if (expr.distinct || expr.filter) {
    throw SqlError(sqlstate::kWrongObjectType, "{} is not an aggregate function", expr.text)
        .with_hint("Only an aggregate takes DISTINCT or FILTER.");
  }
  if (call->function && call->function->is_volatile) refuse_if_continuous(expr);
  return std::move(*call);
}

Expr ExpressionBinder::bind_logic(const ast::Expr& expr) {
  const bool is_and = expr.text == "and";
  std::vector<Expr> operands = bind_all(expr.args);
  for (Expr& operand : operands) {
    operand = build_.coerce(std::move(operand), TypeId::Boolean, Coercion::Implicit,
                            is_and ? "argument of AND" : "argument of OR");
  }
  return Expr::make(is_and ? ExprKind::And : ExprKind::Or, TypeId::Boolean, std::move(operands));
}

Expr ExpressionBinder::bind_in_list(const ast::Expr& expr) {
  std::vector<Expr> items = bind_all(expr.args);
  std::vector<Expr> tests;
  for (Expr& item : std::span(items).subspan(1))
    tests.push_back(build_.call("=", build_.duplicate(items[0]), std::move(item)));
  return tests.size() == 1 ? std::move(tests[0])
                           : Expr::make(ExprKind::Or, TypeId::Boolean, std::move(tests));
}

Expr ExpressionBinder::bind_aggregate(const ast::Expr& expr) {
  if (!aggregates_) {
    throw SqlError(sqlstate::kGroupingError, "aggregate functions are not allowed in {}", clause_)
        .with_hint(clause_ == "WHERE" ? "Use HAVING to filter on an aggregate."
                                      : "Compute it in a subquery.");
  }
  ExpressionBinder inner(binder_, scope_, "an aggregate's argument");
  AggregateCalls::Call call{.distinct = expr.distinct && expr.text != "min" && expr.text != "max"};
  const bool is_star = expr.args.size() == 1 && expr.args[0]->kind == ast::ExprKind::Star;
  if (!is_star) call.args = inner.bind_all(expr.args);
  call.function =
      &build_.resolve(expr.text, binder_.context.functions.aggregate(expr.text), call.args, expr.offset);
  if (expr.filter)
    call.filter =
        build_.coerce(inner.bind(*expr.filter), TypeId::Boolean, Coercion::Implicit, "argument of FILTER");
  std::ranges::move(inner.subqueries, std::back_inserter(aggregates_->subqueries));

  for (const AggregateCalls::Call& known : aggregates_->calls) {
    if (std::tie(known.function, known.args, known.filter, known.distinct) ==
        std::tie(call.function, call.args, call.filter, call.distinct)) {
      return Expr::of(known.result);
    }
  }
  call.result = binder_.columns.make(call.function->result, text_of(call));
  return Expr::of(aggregates_->calls.emplace_back(std::move(call)).result);
}

std::optional<Expr> ExpressionBinder::bind_special(const ast::Expr& expr, std::vector<Expr>& args) {
  const std::string& name = expr.text;
  if (name == "coalesce" && !args.empty()) return build_.coalesce(std::move(args));
  if (name == "nullif" && args.size() == 2) {
    Expr is_equal = build_.call("=", build_.duplicate(args[0]), std::move(args[1]));
    return build_.choose(
        {std::move(is_equal), Expr::constant(Value::null(TypeId::Unknown)), std::move(args[0])});
  }
  if (name == "||" && args.size() == 2) {
    // With text on one side, the other may be of any type.
    const auto is_text = [](const Expr& arg) {
      return arg.type.is_string() || arg.type.id == TypeId::Unknown;
    };
    const auto is_bytes = [](const Expr& arg) {
      return arg.type.id == TypeId::Bytea || arg.type.id == TypeId::Jsonb;
    };
    if (std::ranges::any_of(args, is_text) && std::ranges::none_of(args, is_bytes)) {
      for (Expr& arg : args) arg = build_.coerce(std::move(arg), TypeId::Text, Coercion::Assignment);
    }
  }
  std::optional<Value> value = session_value(expr, args);
  return value ? std::optional(Expr::constant(std::move(*value))) : std::nullopt;
}

std::optional<Value> ExpressionBinder::session_value(const ast::Expr& expr, const std::vector<Expr>& args) {
  const PlanContext& context = binder_.context;
  const std::string& name = expr.text;
  if (args.size() == 1 && name == "pg_typeof") return Value::text(Type(args[0].type.id).name());
  if (args.size() == 1 && name == "current_setting" && args[0].reads_only({})) {
    const auto setting =
        build_.evaluate(build_.coerce(args[0], TypeId::Text, Coercion::Implicit, "a setting's name"));
    if (!setting || setting->is_null()) return Value::null(TypeId::Text);
    return Value::text(context.setting(setting->as<std::string>()));
  }
  if (!args.empty()) return std::nullopt;
  if (name == "now" || name == "transaction_timestamp" || name == "statement_timestamp") {
    refuse_if_continuous(expr);
    return Value{TypeId::TimestampTz, context.now};
  }
  if (name == "version") return Value::text("PostgreSQL " + context.setting("server_version"));
  if (name == "current_user" || name == "session_user")
    return Value::text(context.setting("session_authorization"));
  if (name == "current_schema") return Value::text("public");
  if (name == "current_database") return Value::text("weir");
  if (name == "pg_backend_pid") return Value{TypeId::Integer, int64_t{context.session_id}};
  // Connection pools call it. Weir has no advisory locks, so there are none to release.
  if (name == "pg_advisory_unlock_all") return Value::text("");
  return std::nullopt;
}

void ExpressionBinder::refuse_if_continuous(const ast::Expr& call) const {
  if (binder_.mode != QueryMode::Continuous) return;
  throw SqlError(sqlstate::kNotSupported, "{}() cannot be used in a continuous query", call.text)
      .with_detail("A continuous query must give the same result whenever its input is replayed.")
      .with_hint("Use a window, such as [RANGE 5 MINUTES], for recent rows, or rowtime for a row's time.");
}

std::string output_name(const ast::Expr& expr) {
  using Kind = ast::ExprKind;
  switch (expr.kind) {
    case Kind::Column: return expr.text;
    case Kind::Case: return "case";
    case Kind::Exists: return "exists";
    case Kind::Call: {
      constexpr std::string_view kOperators[] = {"and", "or", "not", "is_null", "is_distinct_from"};
      const bool is_function =
          expr.text[0] >= 'a' && expr.text[0] <= 'z' && std::ranges::count(kOperators, expr.text) == 0;
      return is_function ? expr.text : "?column?";
    }
    case Kind::Cast:
    case Kind::TryCast: {
      const std::string inner = output_name(*expr.args[0]);
      return inner == "?column?" ? std::string(internal_name(expr.type.id)) : inner;
    }
    case Kind::Subquery: {
      const auto* select = std::get_if<ast::Select>(&expr.query->body);
      if (!select || select->items.empty()) return "?column?";
      return select->items[0].alias.text.empty() ? output_name(*select->items[0].expr)
                                                 : select->items[0].alias.text;
    }
    default: return "?column?";
  }
}

}  // namespace weir
