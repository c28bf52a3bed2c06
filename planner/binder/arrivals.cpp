#include "planner/binder/arrivals.h"

#include <algorithm>
#include <utility>

#include "planner/binder/expression_binder.h"
#include "planner/binder/window_binder.h"

namespace weir {

using plan::Expr;
using plan::Node;

namespace {

Bound without_window(Binder& binder, ast::FromItem item, const Block& block) {
  item.window.reset();
  return binder.bind_from(item, block);
}

// Adds the columns that tell a row's step from every other.
std::vector<Expr> mark_step(Binder& binder, Node& stream) {
  const std::vector<Expr> values = {
      Expr::make(plan::ExprKind::StepTime, binder.time_of(stream, false).type, {}),
      Expr::make(plan::ExprKind::StepRow, TypeId::BigInt, {})};
  const plan::Columns columns = {binder.columns.make(values[0].type, "step time"),
                                 binder.columns.make(values[1].type, "step row")};
  stream = plan::extend(std::move(stream), columns, values);
  return {Expr::of(columns[0]), Expr::of(columns[1])};
}

// A row of either side looks up what the other side holds.
class NewPairs {
 public:
  NewPairs(Binder& binder, const ast::Join& join, const Block& block)
      : binder_(binder), join_(join), block_(block) {}

  Bound bind(SourceOffset offset) {
    if (join_.left_triggers) add_part(true);
    if (join_.right_triggers) add_part(false);
    if (!parts_.empty()) return {plan::union_all(std::move(parts_)), std::move(scope_)};
    throw SqlError(sqlstate::kWindowingError, "this join can never find a pair")
        .at(offset)
        .with_hint(
            "An arriving event looks in a table, or in the other stream's window. Add one, such as "
            "#window.time(1 min).");
  }

 private:
  void add_part(bool left_arrives) {
    const ast::FromItem& held_item = left_arrives ? *join_.right : *join_.left;
    const ast::FromItem& arriving_item = left_arrives ? *join_.left : *join_.right;
    Bound arriving = without_window(binder_, arriving_item, block_);
    if (!arriving.node.properties.is_stream) return;
    const bool keeps_unpaired = join_.kind == ast::JoinKind::Full ||
                                join_.kind == (left_arrives ? ast::JoinKind::Left : ast::JoinKind::Right);
    Bound held = without_window(binder_, held_item, block_);
    const bool holds_nothing = held.node.properties.is_stream && !held_item.window;
    if (holds_nothing && !keeps_unpaired) return;

    // Two rows of one step, as in a self-join, would find each other twice.
    std::vector<Expr> is_of_other_step;
    if (!parts_.empty() && held_item.window && arriving_item.window) {
      const std::vector<Expr> own = mark_step(binder_, arriving.node);
      const std::vector<Expr> other = mark_step(binder_, held.node);
      for (size_t i = 0; i < own.size(); ++i)
        is_of_other_step.push_back(binder_.build.call("is_distinct_from", own[i], other[i]));
    }
    if (held_item.window) apply_window(binder_, *held_item.window, nullptr, "", held);
    if (holds_nothing)
      held.node =
          plan::as_relation(plan::filter(std::move(held.node), {Expr::constant(Value::boolean(false))}));

    Scope scope = left_arrives ? arriving.scope : held.scope;
    scope.append(left_arrives ? held.scope : arriving.scope, join_.right->offset);
    Node pairs =
        plan::join(std::move(arriving.node), std::move(held.node),
                   keeps_unpaired ? plan::Join::Kind::Left : plan::Join::Kind::Inner, conditions(scope));
    if (!is_of_other_step.empty()) {
      pairs = plan::filter(std::move(pairs),
                           {Expr::make(plan::ExprKind::Or, TypeId::Boolean, std::move(is_of_other_step))});
    }
    add_in_scope_order(std::move(pairs), scope);
  }

  std::vector<Expr> conditions(const Scope& scope) {
    if (!join_.on) return {};
    ExpressionBinder on(binder_, scope, "a join's condition");
    Expr predicate = on.bind_predicate(*join_.on);
    on.refuse_subqueries(join_.on->offset);
    return plan::conjuncts_of(std::move(predicate));
  }

  void add_in_scope_order(Node pairs, const Scope& scope) {
    std::vector<Expr> values;
    plan::Columns columns;
    for (Scope::Entry entry : scope.entries()) {
      columns.push_back(binder_.columns.make(entry.value.type, entry.name));
      values.push_back(std::exchange(entry.value, Expr::of(columns.back())));
      if (parts_.empty()) scope_.add(std::move(entry));
    }
    parts_.push_back(plan::project(std::move(pairs), std::move(values), std::move(columns)));
  }

  Binder& binder_;
  const ast::Join& join_;
  const Block& block_;
  std::vector<Node> parts_;
  Scope scope_;
};

}  // namespace

Bound bind_arrivals(Binder& binder, const ast::FromItem& item, const Block& block) {
  // Even a window that nothing looks into must be a valid one.
  Bound contents = binder.bind_from(item, block);
  if (const auto* join = std::get_if<ast::Join>(&item.source))
    return NewPairs(binder, *join, block).bind(item.offset);
  if (item.window) return item.window->closes() ? std::move(contents) : without_window(binder, item, block);
  if (contents.node.properties.is_stream) return contents;
  throw SqlError(sqlstate::kWrongObjectType, "a Siddhi query reads a stream, and this is a relation")
      .at(item.offset)
      .with_hint("Join it to a stream, or read it with SELECT.");
}

void check_can_aggregate(const ast::FromItem& item, const Node& contents) {
  if (!std::holds_alternative<ast::Join>(item.source) || !contents.properties.is_stream) return;
  throw SqlError(sqlstate::kNotSupported, "aggregates over a join need a window on each of its streams")
      .at(item.offset)
      .with_hint("Add one, or insert the pairs into a stream of their own and aggregate that.");
}

}  // namespace weir
