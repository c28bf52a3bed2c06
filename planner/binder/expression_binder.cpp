#include "planner/binder/expression_binder.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "planner/pg_catalog/functions.h"

namespace weir {

using plan::Expr;
using plan::ExprKind;

namespace {

// Those that the binder itself knows.
constexpr std::string_view kSpecialFunctions[] = {"and",
                                                  "or",
                                                  "array of rows",
                                                  "coalesce",
                                                  "nullif",
                                                  "pg_typeof",
                                                  "current_setting",
                                                  "now",
                                                  "transaction_timestamp",
                                                  "statement_timestamp",
                                                  "version",
                                                  "current_user",
                                                  "session_user",
                                                  "current_schema",
                                                  "current_database",
                                                  "pg_backend_pid",
                                                  "pg_advisory_unlock_all"};

SqlError misplaced_event(const ast::Expr& expr) {
  if (expr.event.kind == ast::EventIndex::Kind::All) {
    return SqlError(sqlstate::kGroupingError,
                    "{}[*] stands only in an aggregate, for a step of this query's pattern", expr.qualifier)
        .with_hint(fmt::format("Write count({0}[*]) or sum({0}[*].x), or pick one event, as in {0}[last].x.",
                               expr.qualifier));
  }
  return SqlError(sqlstate::kUndefinedTable, "\"{}\" is not a step of this query's pattern", expr.qualifier)
      .with_hint("An index picks one of the events of a step such as a=temps<2:5>. For JSON, use ->.");
}

}  // namespace

Expr ExpressionBinder::bind(const ast::Expr& expr) {
  try {
    const Binder::ExpressionNesting nesting(binder_);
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
  return attach(binder_, std::move(rows), std::exchange(subqueries, {}));
}

Expr ExpressionBinder::bind_kind(const ast::Expr& expr) {
  using Kind = ast::ExprKind;
  if (const Expr* value = scope_.event_value(expr)) return *value;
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
    case Kind::Cast:
    case Kind::TryCast: return bind_cast(expr);
    case Kind::Case: return build_.choose(bind_in_turn(expr));
    case Kind::InList: return bind_in_list(expr);
    case Kind::Subquery: return bind_scalar_subquery(expr);
    case Kind::Exists: return bind_exists(expr);
    case Kind::InSubquery: return bind_in_subquery(expr);
    case Kind::Default:
      throw SqlError(sqlstate::kSyntaxError, "DEFAULT is not allowed here")
          .with_hint("It stands for a whole value in INSERT ... VALUES or in SET.");
    case Kind::EventColumn: throw misplaced_event(expr);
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

Expr ExpressionBinder::bind_cast(const ast::Expr& expr) {
  if (expr.type.is_named_oid()) refuse_catalog_unless_one_shot(expr.type.name());
  Expr value = bind(*expr.args[0]);
  return expr.kind == ast::ExprKind::Cast ? build_.coerce(std::move(value), expr.type, Coercion::Explicit)
                                          : build_.try_cast(std::move(value), expr.type);
}

Expr ExpressionBinder::bind_column(const ast::Expr& expr) {
  for (const Scope* scope : {aliases_come_first ? aliases : nullptr, &scope_, aliases}) {
    const Scope::Entry* entry = scope ? scope->find(expr.qualifier, expr.text, expr.offset) : nullptr;
    if (entry) return build_.duplicate(entry->value);
  }
  if (std::optional<Expr> outside = find_outside(expr, scope_.outer)) return std::move(*outside);
  // These are not reserved, so a column of the name comes first.
  if (expr.qualifier.empty() &&
      (expr.text == "user" || expr.text == "current_role" || expr.text == "current_catalog"))
    return Expr::constant(
        *session_value({.text = expr.text == "current_catalog" ? "current_database" : "current_user"}, {}));
  throw scope_.not_found(expr.qualifier, expr.text, expr.offset);
}

// Each subquery that the value enters takes note of it.
std::optional<Expr> ExpressionBinder::find_outside(const ast::Expr& column, const Scope* scope) {
  if (!scope) return std::nullopt;
  if (const Scope::Entry* entry = scope->find(column.qualifier, column.text, column.offset))
    return build_.duplicate(entry->value);
  std::optional<Expr> value = find_outside(column, scope->outer);
  if (!value || !scope->correlations) return value;
  value->offset = column.offset;
  std::vector<Correlation>& known = *scope->correlations;
  const size_t place = std::ranges::find(known, *value, &Correlation::value) - known.begin();
  if (place == known.size()) known.push_back({*value, binder_.columns.make(value->type, column.text).id});
  return Expr{.kind = ExprKind::Outer, .type = value->type, .id = known[place].id, .name = column.text};
}

Expr ExpressionBinder::bind_call(const ast::Expr& expr) {
  const bool is_users = find_function(binder_.context, expr.text) != nullptr;
  if (expr.over || (!is_users && is_window_function(expr.text))) return bind_window_call(expr);
  if (!is_users && !binder_.context.functions.aggregate(expr.text).empty()) return bind_aggregate(expr);
  if (!is_users && unnesting && unnests(expr.text)) return bind_unnesting(expr);
  if (expr.text == "array of rows" && expr.args.size() == 1 && expr.args[0]->query)
    return bind_array_of_rows(*expr.args[0]);
  if (!is_users && !binder_.context.functions.set_returning(expr.text).empty()) {
    throw SqlError(sqlstate::kNotSupported, "{}() returns rows, so it can stand only in FROM{}", expr.text,
                   unnests(expr.text) ? ", or in a select list that is not grouped by it" : "")
        .with_hint(fmt::format("Write SELECT v FROM t, {}(...) AS f(v).", expr.text));
  }
  if (expr.text == "and" || expr.text == "or") return bind_logic(expr);
  if (expr.text == "not")
    return build_.call(
        "not", build_.coerce(bind(*expr.args.at(0)), TypeId::Boolean, Coercion::Implicit, "argument of NOT"));

  std::vector<Expr> args = bind_all(expr.args);
  std::optional<Expr> call = bind_special(expr, args);
  if (!call) call = build_.call(expr.text, std::move(args), expr.offset);
  if (expr.distinct || expr.filter || !expr.order_by.empty()) {
    throw SqlError(sqlstate::kWrongObjectType, "{} is not an aggregate function", expr.text)
        .with_hint("Only an aggregate takes DISTINCT, FILTER or ORDER BY.");
  }
  if (call->function && call->function->is_volatile) refuse_if_continuous(expr);
  return std::move(*call);
}

Expr ExpressionBinder::bind_logic(const ast::Expr& expr) {
  const bool is_and = expr.text == "and";
  std::vector<Expr> operands = bind_in_turn(expr);
  for (Expr& operand : operands) {
    operand = build_.coerce(std::move(operand), TypeId::Boolean, Coercion::Implicit,
                            is_and ? "argument of AND" : "argument of OR");
  }
  return Expr::make(is_and ? ExprKind::And : ExprKind::Or, TypeId::Boolean, std::move(operands));
}

Expr ExpressionBinder::bind_in_list(const ast::Expr& expr) {
  std::vector<Expr> items = bind_all(expr.args);
  // Names stand for oids here.
  for (Expr& item : items) {
    if (items[0].type.is_named_oid() && item.type.id == TypeId::Unknown)
      item = build_.coerce(std::move(item), items[0].type, Coercion::Implicit);
  }
  std::vector<Expr> tests;
  for (Expr& item : std::span(items).subspan(1))
    tests.push_back(build_.call("=", build_.duplicate(items[0]), std::move(item)));
  return tests.size() == 1 ? std::move(tests[0])
                           : Expr::make(ExprKind::Or, TypeId::Boolean, std::move(tests));
}

Expr ExpressionBinder::expand_at(const ast::Expr& call, const ObjectInfo& function, std::vector<Expr> args) {
  try {
    return expand_function(binder_, function, std::move(args));
  } catch (SqlError& error) {
    // Its position may be one in the function's own text.
    error.offset = call.offset;
    throw;
  }
}

std::optional<Expr> ExpressionBinder::bind_special(const ast::Expr& expr, std::vector<Expr>& args) {
  const std::string& name = expr.text;
  if (const auto function = find_function(binder_.context, name)) {
    binder_.depend_on(function);
    return expand_at(expr, *function, std::move(args));
  }
  if (std::optional<Expr> call = bind_array_call(expr, args)) return call;
  if (std::optional<Expr> call = bind_catalog_call(expr, args)) return call;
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
  if (binder_.in_computed_column) {
    throw SqlError(sqlstate::kNotSupported, "{}() cannot be used in a computed column", call.text)
        .with_hint("Use DEFAULT. A stream has the time at which a row came in its column arrival_time.");
  }
  if (binder_.mode != QueryMode::Continuous) return;
  throw SqlError(sqlstate::kNotSupported, "{}() cannot be used in a continuous query", call.text)
      .with_detail("A continuous query must give the same result whenever its input is replayed.")
      .with_hint("Use a window, such as [RANGE 5 MINUTES], for recent rows, or rowtime for a row's time.");
}

Expr bind_constant(Binder& binder, const ast::Expr& expr, std::string_view clause) {
  const Scope none;
  try {
    return ExpressionBinder(binder, none, clause).bind_plain(expr);
  } catch (const SqlError& error) {
    if (error.code != sqlstate::kUndefinedColumn && error.code != sqlstate::kUndefinedTable) throw;
    throw SqlError(sqlstate::kInvalidColumnReference, "{} must be a constant", clause)
        .at(error.offset.value_or(expr.offset))
        .with_hint("It is the same for all rows, so it cannot read a column.");
  }
}

size_t times_named(const ast::Expr& expr, const std::string& name) {
  size_t count = expr.kind == ast::ExprKind::Column && expr.text == name ? 1 : 0;
  for (const ast::ExprPtr& arg : expr.args) count += times_named(*arg, name);
  return count;
}

bool is_built_in(const Functions& functions, const std::string& name) {
  return !functions.scalar(name).empty() || !functions.aggregate(name).empty() ||
         !functions.set_returning(name).empty() || is_window_function(name) || unnests(name) ||
         pg::is_function(name) || std::ranges::count(kSpecialFunctions, name) > 0;
}

std::shared_ptr<const ObjectInfo> find_function(const PlanContext& context, const std::string& name) {
  constexpr std::string_view kOwnSchema = "public.";
  auto object =
      context.catalog.find(function_name(name.substr(name.starts_with(kOwnSchema) ? kOwnSchema.size() : 0)));
  if (!object || object->kind != ObjectKind::Function) return nullptr;
  return is_built_in(context.functions, name) ? nullptr : object;
}

Expr expand_function(Binder& binder, const ObjectInfo& function, std::vector<Expr> args) {
  if (args.size() != function.columns.size()) {
    throw SqlError(sqlstate::kUndefinedFunction, "function {} takes {} argument{}, not {}", function.name,
                   function.columns.size(), function.columns.size() == 1 ? "" : "s", args.size())
        .with_hint(fmt::format("It is defined by {}", function.definition));
  }
  Scope parameters;
  for (size_t i = 0; i < args.size(); ++i) {
    const ColumnInfo& parameter = function.columns[i];
    if (!args[i].is_pure() && times_named(*function.body, parameter.name) > 1) {
      throw SqlError(sqlstate::kNotSupported, "{} reads \"{}\" more than once, so it cannot be random",
                     function.name, parameter.name)
          .with_hint("Draw the value in a subquery in FROM, and pass its column.");
    }
    parameters.add({.name = parameter.name,
                    .value = binder.build.coerce(std::move(args[i]), parameter.type, Coercion::Implicit,
                                                 fmt::format("argument \"{}\"", parameter.name))});
  }
  const Binder::Nesting nesting(binder, function.body->offset);
  ++binder.expansions;
  Expr body = ExpressionBinder(binder, parameters, "a function's body").bind_plain(*function.body);
  --binder.expansions;
  binder.check_depth(body.depth());
  return binder.build.coerce(std::move(body), function.result, Coercion::Assignment, "the function's result");
}

std::string output_name(const ast::Expr& expr) {
  using Kind = ast::ExprKind;
  switch (expr.kind) {
    case Kind::Column:
    case Kind::EventColumn: return expr.text;
    case Kind::Case: return "case";
    case Kind::Exists: return "exists";
    case Kind::Call: {
      if (expr.text == "array of rows") return "array";
      if (expr.text == "array_element" && !expr.args.empty()) return output_name(*expr.args[0]);
      if (expr.text == "record field" && !expr.args.empty()) return expr.args.back()->text;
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
