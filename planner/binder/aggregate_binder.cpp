#include <algorithm>
#include <utility>

#include "planner/binder/expression_binder.h"
#include "planner/binder/row_order.h"

// Calls of aggregates: their arguments, their settings, and the order in which they take their rows.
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

bool picks_an_end(const AggregateCalls::Call& call) {
  return call.function->name == "first" || call.function->name == "last";
}

// first, last, string_agg or array_agg, with no order of its own.
bool is_sequence(const AggregateCalls::Call& call) {
  return call.function->order_matters && call.function->sketching == Sketching::None;
}

void resolve_again(Binder& binder, AggregateCalls::Call& call, const std::string& name) {
  call.function =
      &binder.build.resolve(name, binder.context.functions.aggregate(name), call.args, call.args[0].offset);
}

void sort_by(Binder& binder, AggregateCalls::Call& call, Expr key) {
  std::string name = call.function->name;
  if (picks_an_end(call)) {
    // These two skip a row whose key is NULL, as first and last skip a NULL.
    name = name == "first" ? "arg_min" : "arg_max";
    Expr is_null = binder.build.call("is_null", binder.build.duplicate(call.args[0]));
    key = binder.build.choose({std::move(is_null), Expr::constant(Value::null(key.type)), std::move(key)});
    call.distinct = false;
  }
  call.args.push_back(std::move(key));
  resolve_again(binder, call, name);
}

}  // namespace

Expr ExpressionBinder::bind_aggregate(const ast::Expr& expr) {
  if (!aggregates_) {
    throw SqlError(sqlstate::kGroupingError, "aggregate functions are not allowed in {}", clause_)
        .with_hint(clause_ == "WHERE" ? "Use HAVING to filter on an aggregate."
                                      : "Compute it in a subquery.");
  }
  ExpressionBinder inner(binder_, scope_, "an aggregate's argument");
  AggregateCalls::Call call = inner.bind_arguments(expr);
  const auto reads = [&](ExprKind kind) {
    return std::ranges::any_of(call.args, [&](const Expr& arg) { return arg.has(kind); });
  };
  if (reads(ExprKind::Outer) && !reads(ExprKind::Column)) {
    throw SqlError(sqlstate::kNotSupported, "an aggregate in a subquery cannot be over the query around it")
        .with_hint("Compute it in a subquery in FROM first.");
  }
  std::ranges::move(inner.subqueries, std::back_inserter(aggregates_->subqueries));

  for (const AggregateCalls::Call& known : aggregates_->calls) {
    if (known.same_as(call)) return Expr::of(known.result);
  }
  call.result = binder_.columns.make(call.result.type, call.result.name);
  return Expr::of(aggregates_->calls.emplace_back(std::move(call)).result);
}

// count(t.*) counts the rows in which t has a row.
std::vector<Expr> ExpressionBinder::bind_star_argument(const ast::Expr& star) {
  if (star.qualifier.empty()) return {};
  if (const Scope::Entry* mark = scope_.find(star.qualifier, kRowMark, star.offset)) return {mark->value};
  if (!scope_.has_relation(star.qualifier)) throw scope_.not_found(star.qualifier, "*", star.offset);
  return {};
}

AggregateCalls::Call ExpressionBinder::bind_arguments(const ast::Expr& call) {
  const std::string& name = call.text;
  AggregateCalls::Call bound{.distinct = call.distinct && name != "min" && name != "max"};
  const bool is_star = call.args.size() == 1 && call.args[0]->kind == ast::ExprKind::Star;
  if (!is_star) bound.args = bind_all(call.args);
  if (is_star && name == "count") bound.args = bind_star_argument(*call.args[0]);
  if (name == "array_agg" && bound.args.size() == 1) bound.args = {make_array(build_, std::move(bound.args))};
  if (name == "array_agg" && bound.args.size() != 1) {
    throw SqlError(sqlstate::kUndefinedFunction, "array_agg takes one argument")
        .with_hint("Write array_agg(value ORDER BY key).");
  }
  bound.function = &build_.resolve(name, binder_.context.functions.aggregate(name), bound.args, call.offset);
  if (name.starts_with("percentile_") && !bound.args[1].reads_only({})) {
    throw SqlError(sqlstate::kGroupingError, "the fraction of {} must be a constant", name)
        .at(bound.args[1].offset)
        .with_hint("Give a number from 0 to 1.");
  }
  if (call.filter)
    bound.filter =
        build_.coerce(bind(*call.filter), TypeId::Boolean, Coercion::Implicit, "argument of FILTER");
  bound.result = {.type = bound.function->result, .name = text_of(bound)};
  if (bound.function->sketching != Sketching::None) take_settings(bound, call.offset);
  if (!call.order_by.empty()) {
    bind_own_order(call, bound);
  } else if (name == "array_agg" && call.distinct) {
    sort_by(binder_, bound, build_.sort_key({bound.args[0]}, {SortDirection()}));
  }
  return bound;
}

void ExpressionBinder::bind_own_order(const ast::Expr& call, AggregateCalls::Call& bound) {
  std::vector<Expr> keys;
  for (const ast::OrderItem& item : call.order_by) keys.push_back(bind(*item.expr));
  Expr key = build_.sort_key(std::move(keys), directions_of(call.order_by));
  if (!bound.function->order_matters) return;
  const auto is_argument = [&](const ast::OrderItem& item) {
    if (call.text == "array_agg") return make_array(build_, {bind(*item.expr)}) == bound.args[0];
    return build_.coerce(bind(*item.expr), TypeId::Text, Coercion::Assignment) == bound.args[0];
  };
  const bool joins_distinct_values = bound.distinct && !picks_an_end(bound);
  if (!is_sequence(bound) || (joins_distinct_values && !std::ranges::all_of(call.order_by, is_argument))) {
    throw SqlError(sqlstate::kNotSupported, "this call of {} cannot have that ORDER BY", call.text)
        .with_hint(is_sequence(bound) ? "With DISTINCT, order by the argument itself."
                                      : "It takes rows in the order in which they come.");
  }
  sort_by(binder_, bound, std::move(key));
}

void ExpressionBinder::take_settings(AggregateCalls::Call& call, SourceOffset offset) {
  const Signature& sketch = *call.function;
  const auto first = call.args.end() - static_cast<ptrdiff_t>(sketch.settings);
  std::vector<Value> values;
  for (const Expr& setting : std::span(first, call.args.end())) {
    const bool is_constant = setting.reads_only({}) && setting.is_pure();
    const std::optional<Value> value = is_constant ? build_.evaluate(setting) : std::nullopt;
    if (!is_constant || (value && value->is_null())) {
      throw SqlError(sqlstate::kInvalidParameter, "this argument of {} must be a constant, and not NULL",
                     sketch.name)
          .at(setting.offset)
          .with_hint("It shapes the sketch, so it is the same for all rows.");
    }
    call.settings.push_back(value ? Expr::constant(*value) : setting);
    if (value) values.push_back(*value);
  }
  call.args.erase(first, call.args.end());
  try {
    // Parameters have no values while a statement is only described.
    if (values.size() == sketch.settings)
      binder_.context.functions.check_settings(sketch, call.args[0].type, values);
  } catch (SqlError& error) {
    error.message = fmt::format("{}: {}", sketch.name, error.message);
    throw std::move(error).at(offset);
  }
}

void Binder::order_sequences(plan::Node& rows, const std::vector<Expr>& group_keys,
                             AggregateCalls& aggregates) {
  std::map<OrderNeed, std::optional<RowStamp>> stamps;
  for (AggregateCalls::Call& call : aggregates.calls) {
    // A distinct value stands for several rows, and so has no one place in an order.
    if (!is_sequence(call) || (call.distinct && !picks_an_end(call))) continue;
    if (const std::vector<plan::SortKey> order = carry_declared_order(rows); !order.empty()) {
      sort_by(*this, call, sort_key_for(build, rows, order));
      continue;
    }
    const OrderNeed need = picks_an_end(call) ? OrderNeed::OfEventTime : OrderNeed::OfTaking;
    if (!stamps.contains(need)) stamps[need] = carry_stamp(*this, rows, group_keys, need);
    if (!stamps[need]) continue;
    call.distinct = false;
    call.args.insert(call.args.end(), {stamps[need]->time, stamps[need]->position});
    resolve_again(*this, call, call.function->name + " in order");
  }
}

plan::AggregateCall plan_call(ExpressionBuilder& build, AggregateCalls::Call call,
                              const std::function<plan::ColumnId(Expr)>& column_of) {
  plan::AggregateCall planned{
      .function = call.function, .distinct = call.distinct, .settings = std::move(call.settings)};
  if (call.filter) planned.filter = column_of(*call.filter);
  for (Expr& arg : call.args) {
    // FILTER guards the argument: sum(1 / x) FILTER (WHERE x <> 0) raises no error.
    if (call.filter && arg.can_fail())
      arg = build.choose({*call.filter, arg, Expr::constant(Value::null(arg.type))});
    planned.args.push_back(column_of(std::move(arg)));
  }
  return planned;
}

}  // namespace weir
