#include <algorithm>
#include <utility>

#include "planner/binder/decorrelation.h"
#include "planner/binder/expression_binder.h"
#include "planner/binder/row_order.h"

// Subqueries in expressions become left joins, so for a stream they are look-ups.
namespace weir {

using plan::Expr;
using plan::Node;

namespace {

const plan::Column& only_column(const Node& rows, size_t hidden = 0) {
  if (rows.columns.size() == 1 + hidden) return rows.columns[0];
  throw SqlError(sqlstate::kSyntaxError, "subquery must return only one column")
      .with_hint(fmt::format("This one returns {}.", rows.columns.size() - hidden));
}

bool names_first_output(const ast::Select& select, const ast::Expr& key) {
  const ast::SelectItem& first = select.items[0];
  return key.kind == ast::ExprKind::Number ||
         (key.kind == ast::ExprKind::Column && key.qualifier.empty() &&
          key.text == (first.alias.text.empty() ? output_name(*first.expr) : first.alias.text));
}

Expr truth(bool value) { return Expr::constant(Value::boolean(value)); }

// The distinct values that a subquery reads from these rows, for as long as the rows may need its answer.
Node domain_of(Binder& binder, Node rows, const Subquery& subquery) {
  const std::vector<Correlation>& correlations = subquery.correlations;
  size_t size = 0;
  const auto cannot_be_repeated = [&](const Node& node) {
    constexpr size_t kMostNodes = 2000;
    const auto is_volatile = [](const Expr& part) { return part.function && part.function->is_volatile; };
    return ++size > kMostNodes ||
           std::ranges::any_of(node.exprs(), [&](const Expr& expr) { return expr.any(is_volatile); });
  };
  if (rows.any(cannot_be_repeated)) {
    throw SqlError(sqlstate::kTooComplex, "the rows that this subquery reads from are random, or too complex")
        .at(correlations[0].value.offset)
        .with_hint("Write it as a join.");
  }
  std::vector<Expr> values;
  plan::Columns columns;
  for (const Correlation& correlation : correlations) {
    values.push_back(correlation.value);
    columns.push_back(binder.columns.make(correlation.value.type, to_string(correlation.value)));
  }
  std::vector<Expr> guards = subquery.guards;
  std::erase_if(guards, [&](const Expr& guard) {
    return !guard.is_pure() || guard.can_fail() || !guard.reads_only(plan::ids_of(rows.columns));
  });
  rows = plan::filter(std::move(rows), std::move(guards));
  if (rows.properties.in_windows) rows = Node::over(std::move(rows), plan::ToStream{});
  rows = plan::project(std::move(rows), std::move(values), std::move(columns));
  if (rows.properties.is_stream && (binder.mode == QueryMode::Continuous || plan::slides(subquery.relation)))
    rows = Node::over(std::move(rows), plan::Window{plan::Window::Kind::LastStep});
  return Node::over(std::move(rows), plan::SetOperation{});
}

}  // namespace

Node attach(Binder& binder, Node rows, std::vector<Subquery> subqueries) {
  const auto is_correlated = [](const Subquery& subquery) { return !subquery.correlations.empty(); };
  const Node original = std::ranges::any_of(subqueries, is_correlated) ? rows : Node();
  for (Subquery& subquery : subqueries) {
    if (is_correlated(subquery)) {
      Node domain = domain_of(binder, original, subquery);
      for (size_t i = 0; i < domain.columns.size(); ++i) {
        subquery.conditions.push_back(
            is_same(binder.build, subquery.correlations[i].value, Expr::of(domain.columns[i])));
      }
      subquery.relation = decorrelate(binder, std::move(subquery.relation), subquery.correlations, domain);
    }
    rows = plan::join(std::move(rows), std::move(subquery.relation), plan::Join::Kind::Left,
                      std::move(subquery.conditions));
  }
  return rows;
}

std::vector<Expr> ExpressionBinder::bind_in_turn(const ast::Expr& expr) {
  const bool is_case = expr.kind == ast::ExprKind::Case;
  const auto window_call_count = [&] { return window_calls ? window_calls->size() : 0; };
  std::vector<Expr> operands;
  for (const ast::ExprPtr& operand : expr.args) {
    const size_t first_subquery = subqueries.size();
    const size_t calls_before = window_call_count();
    const size_t place = operands.size();
    operands.push_back(bind(*operand));
    // A window function needs its arguments for every row.
    if (window_call_count() > calls_before) continue;
    for (Subquery& subquery : std::span(subqueries).subspan(first_subquery)) {
      for (size_t earlier = 0; earlier < place && !subquery.correlations.empty();
           earlier += is_case ? 2 : 1) {
        if (operands[earlier].type.id != TypeId::Boolean) continue;
        Expr test = build_.duplicate(operands[earlier]);
        const bool is_own_condition = is_case && earlier + 1 == place;
        if (!is_own_condition)
          test = build_.call("is_distinct_from", std::move(test), truth(is_case || expr.text == "or"));
        subquery.guards.push_back(std::move(test));
      }
    }
  }
  return operands;
}

Subquery ExpressionBinder::bind_subquery(const ast::Expr& expr) {
  Subquery subquery;
  Scope boundary;
  boundary.outer = &scope_;
  boundary.correlations = &subquery.correlations;
  subquery.relation = plan::as_relation(binder_.bind_query(*expr.query, &boundary, QueryRole::Inner));
  return subquery;
}

Node ExpressionBinder::summarise(Node rows, std::vector<std::pair<std::string, std::vector<Expr>>> calls) {
  plan::Aggregate aggregate;
  plan::Columns results;
  for (auto& [name, args] : calls) {
    plan::AggregateCall call{&build_.resolve(name, binder_.context.functions.aggregate(name), args, 0)};
    rows = binder_.compute(std::move(rows), std::move(args), call.args);
    results.push_back(binder_.columns.make(call.function->result, name));
    aggregate.calls.push_back(std::move(call));
  }
  return Node::over(std::move(rows), std::move(aggregate), std::move(results));
}

// The comparison is made before the join, so that the join sees a change only when the answer changes.
Expr ExpressionBinder::has_rows(Subquery rows) {
  Node count = summarise(std::move(rows.relation), {{"count", {}}});
  Expr is_positive = build_.call(">", Expr::of(count.columns[0]), Expr::constant(Value::bigint(0)));
  const plan::Column answer = binder_.columns.make(TypeId::Boolean, "exists");
  rows.relation = plan::project(std::move(count), {std::move(is_positive)}, {answer});
  subqueries.push_back(std::move(rows));
  return Expr::of(answer);
}

Expr ExpressionBinder::bind_scalar_subquery(const ast::Expr& expr) {
  Subquery subquery = bind_subquery(expr);
  Node& rows = subquery.relation;
  Expr value = Expr::of(only_column(rows));
  if (!rows.properties.at_most_one_row) {
    // It is the row that asks that fails, and only if it needs the value.
    const Type type = value.type;
    rows = summarise(std::move(rows), {{"count", {}}, {"any_value", {value}}});
    value = build_.choose({build_.call("is_single_row", Expr::of(rows.columns[0])), Expr::of(rows.columns[1]),
                           Expr::constant(Value::null(rows.columns[1].type))});
    if (type.is_named_oid()) value = build_.coerce(std::move(value), type, Coercion::Explicit);
  }
  subqueries.push_back(std::move(subquery));
  return value;
}

// ARRAY(query) is array_agg over its rows, by keys that are added to its select list.
Expr ExpressionBinder::bind_array_of_rows(const ast::Expr& expr) {
  ast::Query query = *expr.query;
  auto* select = std::get_if<ast::Select>(&query.body);
  std::vector<size_t> key_places;
  size_t added = 0;
  for (const ast::OrderItem& item : query.order_by) {
    const bool is_own_key = select && !names_first_output(*select, *item.expr);
    if (is_own_key) select->items.push_back({item.expr, {fmt::format("key {}", ++added)}});
    key_places.push_back(is_own_key ? added : 0);
  }
  const auto keyed = std::make_shared<const ast::Query>(std::move(query));
  Subquery subquery = bind_subquery({.query = keyed});
  Node& rows = subquery.relation;
  std::vector<Expr> args = {make_array(build_, {Expr::of(only_column(rows, added))})};
  std::vector<Expr> keys;
  for (const size_t place : key_places) keys.push_back(Expr::of(rows.columns[place]));
  if (!keys.empty()) {
    args.push_back(build_.sort_key(std::move(keys), directions_of(keyed->order_by)));
  } else if (const std::vector<plan::SortKey> order = carry_declared_order(rows); !order.empty()) {
    args.push_back(sort_key_for(build_, rows, order));
  }
  rows = summarise(std::move(rows), {{"array_agg", std::move(args)}});
  Expr array = Expr::of(rows.columns[0]);
  subqueries.push_back(std::move(subquery));
  return build_.coalesce({std::move(array), Expr::constant({TypeId::Unknown, "{}"})});
}

Expr ExpressionBinder::bind_exists(const ast::Expr& expr) { return has_rows(bind_subquery(expr)); }

// True if the value is among the rows. If not, it is unknown when a NULL could have been it.
Expr ExpressionBinder::bind_in_subquery(const ast::Expr& expr) {
  const Expr sought = bind(*expr.args[0]);
  Subquery subquery = bind_subquery(expr);
  Node& rows = subquery.relation;
  const plan::Column item = only_column(rows);
  const Expr is_unknown = Expr::make(
      plan::ExprKind::Or, TypeId::Boolean,
      {has_rows({plan::filter(rows, {build_.call("is_null", Expr::of(item))}), {}, subquery.correlations}),
       plan::conjunction({build_.call("is_null", build_.duplicate(sought)), has_rows(subquery)})});

  // Values are made distinct as the type in which they are compared, so that one row matches at most.
  Expr equality = build_.call("=", sought, Expr::of(item));
  const plan::Column key = binder_.columns.make(equality.args[1].type, item.name);
  Node keys =
      Node::over(std::move(rows), plan::Project{{std::exchange(equality.args[1], Expr::of(key))}}, {key});
  subqueries.push_back(
      {Node::over(std::move(keys), plan::SetOperation{}), {std::move(equality)}, subquery.correlations});

  const Expr is_missing = build_.call("is_null", Expr::of(key));
  return build_.choose({build_.call("not", is_missing), truth(true), is_unknown,
                        Expr::constant(Value::null(TypeId::Boolean)), truth(false)});
}

}  // namespace weir
