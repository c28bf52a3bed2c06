#include <utility>

#include "planner/binder/expression_binder.h"

// Subqueries in expressions become left joins, so for a stream they are look-ups.
namespace weir {

using plan::Expr;
using plan::Node;

namespace {

const plan::Column& only_column(const Node& rows) {
  if (rows.columns.size() == 1) return rows.columns[0];
  throw SqlError(sqlstate::kSyntaxError, "subquery must return only one column")
      .with_hint(fmt::format("This one returns {}.", rows.columns.size()));
}

Expr truth(bool value) { return Expr::constant(Value::boolean(value)); }

}  // namespace

Node attach(Node rows, std::vector<Subquery> subqueries) {
  for (Subquery& subquery : subqueries) {
    rows = plan::join(std::move(rows), std::move(subquery.relation), plan::Join::Kind::Left,
                      std::move(subquery.conditions));
  }
  return rows;
}

Node ExpressionBinder::bind_subquery(const ast::Expr& expr) {
  return plan::as_relation(binder_.bind_query(*expr.query, &scope_, QueryRole::Inner));
}

Node ExpressionBinder::aggregate_all(Node rows, const std::string& function, std::vector<Expr> args) {
  plan::AggregateCall call{&build_.resolve(function, binder_.context.functions.aggregate(function), args, 0)};
  rows = binder_.compute(std::move(rows), std::move(args), call.args);
  const plan::Column result = binder_.columns.make(call.function->result, function);
  return Node::over(std::move(rows), plan::Aggregate{.calls = {call}}, {result});
}

// The comparison is made before the join, so that the join sees a change only when the answer changes.
Expr ExpressionBinder::has_rows(Node rows) {
  Node count = aggregate_all(std::move(rows), "count", {});
  Expr is_positive = build_.call(">", Expr::of(count.columns[0]), Expr::constant(Value::bigint(0)));
  const plan::Column answer = binder_.columns.make(TypeId::Boolean, "exists");
  subqueries.push_back({Node::over(std::move(count), plan::Project{{std::move(is_positive)}}, {answer})});
  return Expr::of(answer);
}

Expr ExpressionBinder::bind_scalar_subquery(const ast::Expr& expr) {
  Node rows = bind_subquery(expr);
  Expr value = Expr::of(only_column(rows));
  if (!rows.properties.at_most_one_row) {
    rows = aggregate_all(std::move(rows), "single_value", {value});
    value = Expr::of(rows.columns[0]);
  }
  subqueries.push_back({std::move(rows)});
  return value;
}

Expr ExpressionBinder::bind_exists(const ast::Expr& expr) { return has_rows(bind_subquery(expr)); }

// True if the value is among the rows. If not, it is unknown when a NULL could have been it.
Expr ExpressionBinder::bind_in_subquery(const ast::Expr& expr) {
  const Expr sought = bind(*expr.args[0]);
  Node rows = bind_subquery(expr);
  const plan::Column item = only_column(rows);
  const Expr is_unknown =
      Expr::make(plan::ExprKind::Or, TypeId::Boolean,
                 {has_rows(plan::filter(rows, {build_.call("is_null", Expr::of(item))})),
                  plan::conjunction({build_.call("is_null", build_.duplicate(sought)), has_rows(rows)})});

  // Values are made distinct as the type in which they are compared, so that one row matches at most.
  Expr equality = build_.call("=", sought, Expr::of(item));
  const plan::Column key = binder_.columns.make(equality.args[1].type, item.name);
  Node keys =
      Node::over(std::move(rows), plan::Project{{std::exchange(equality.args[1], Expr::of(key))}}, {key});
  subqueries.push_back({Node::over(std::move(keys), plan::Tally{}), {std::move(equality)}});

  const Expr is_missing = build_.call("is_null", Expr::of(key));
  return build_.choose({build_.call("not", is_missing), truth(true), is_unknown,
                        Expr::constant(Value::null(TypeId::Boolean)), truth(false)});
}

}  // namespace weir
