#include <algorithm>
#include <utility>

#include "planner/binder/expression_binder.h"

// FROM items: objects, subqueries, their windows, and joins.
namespace weir {

using plan::Expr;
using plan::Node;

Bound Binder::bind_from(const ast::FromItem& item, const Scope* outer) {
  if (const auto* join = std::get_if<ast::Join>(&item.source)) {
    Bound joined = bind_join(*join, outer, item.offset);
    if (item.alias.text.empty()) return joined;
    Scope renamed;
    for (const Scope::Entry& entry : joined.scope.expand("", item.offset))
      renamed.add({item.alias.text, entry.name, entry.value});
    return {std::move(joined.node), std::move(renamed)};
  }

  const auto* name = std::get_if<ast::ObjectName>(&item.source);
  size_t hidden_count = 0;
  Bound bound{name ? bind_named(*name, hidden_count)
                   : bind_query(*std::get<ast::QueryPtr>(item.source), outer, QueryRole::Inner),
              {}};
  bound.scope.outer = outer;
  const std::string relation = item.alias.text.empty() && name ? name->name : item.alias.text;

  plan::Columns visible = bound.node.columns;
  plan::Columns hidden(visible.end() - static_cast<ptrdiff_t>(hidden_count), visible.end());
  visible.resize(visible.size() - hidden_count);
  rename(visible, item.column_aliases);
  if (bound.node.properties.is_stream) {
    const plan::Column rowtime = columns.make(time_of(bound.node, false).type, "rowtime");
    bound.node = plan::extend(std::move(bound.node), {rowtime},
                              {Expr::make(plan::ExprKind::StepTime, rowtime.type, {})});
    hidden.push_back(rowtime);
  }
  bound.scope.add_relation(relation, visible);
  for (const plan::Column& column : hidden) bound.scope.add({relation, column.name, Expr::of(column), true});

  if (item.window)
    apply_window(*item.window, name ? fmt::format("\"{}\"", name->name) : "this subquery", bound);
  return bound;
}

Node Binder::bind_named(const ast::ObjectName& name, size_t& hidden_columns) {
  for (auto table = common_tables_; table && name.schema.empty(); table = table->earlier) {
    if (table->definition.name.text != name.name) continue;
    Node node = bind_definition(*table->definition.query, table->earlier);
    rename(node.columns, table->definition.column_aliases);
    return node;
  }

  std::shared_ptr<const ObjectInfo> object = context.catalog.get(name);
  if (object->kind == ObjectKind::Sink) {
    throw SqlError(sqlstate::kWrongObjectType, "sink \"{}\" cannot be read", object->name)
        .at(name.offset)
        .with_hint("Make its query a materialized view, and read that.");
  }
  if (object->is_system && !object->is_stream && mode == QueryMode::Continuous) {
    throw SqlError(sqlstate::kNotSupported, "{} cannot be read by a continuous query", object->name)
        .at(name.offset)
        .with_hint("Read it with a plain SELECT.");
  }
  if (std::ranges::find(dependencies_, object) == dependencies_.end()) dependencies_.push_back(object);
  if (object->kind != ObjectKind::View) {
    hidden_columns = std::ranges::count(object->columns, true, &ColumnInfo::hidden);
    return scan(std::move(object));
  }
  try {
    Node node = bind_definition(*object->query, nullptr);
    for (size_t c = 0; c < node.columns.size(); ++c) node.columns[c].name = object->columns[c].name;
    return node;
  } catch (SqlError& error) {
    // Its position is one in the view's own text.
    error.offset = name.offset;
    if (error.context.empty()) error.context = fmt::format("in view \"{}\"", object->name);
    throw;
  }
}

Node Binder::bind_definition(const ast::Query& query, std::shared_ptr<const CommonTable> visible) {
  std::swap(common_tables_, visible);
  Node node = bind_query(query, nullptr, QueryRole::Inner);
  common_tables_ = std::move(visible);
  return node;
}

Node Binder::scan(std::shared_ptr<const ObjectInfo> object) {
  plan::Scan scan{.input = static_cast<size_t>(std::ranges::find(inputs_, object, &plan::Input::object) -
                                               inputs_.begin()),
                  .is_stream = object->is_stream,
                  .is_base = object->is_base(),
                  .is_snapshot = !object->is_stream && mode == QueryMode::OneShot};
  plan::Columns scanned;
  for (const ColumnInfo& column : object->columns) {
    scan.ordinals.push_back(scanned.size());
    scanned.push_back(columns.make(column.type, column.name));
  }
  if (scan.input == inputs_.size()) inputs_.push_back({.object = std::move(object)});
  return Node::make(std::move(scan), {}, std::move(scanned));
}

Bound Binder::bind_join(const ast::Join& join, const Scope* outer, SourceOffset offset) {
  Bound left = bind_from(*join.left, outer);
  Bound right = bind_from(*join.right, outer);
  Scope scope;
  scope.outer = outer;
  std::vector<Expr> conditions = merge_columns(join, left.scope, right.scope, scope);
  scope.append(std::move(left.scope), offset);
  scope.append(std::move(right.scope), join.right->offset);

  ExpressionBinder on(*this, scope, "JOIN conditions");
  if (join.on) conditions = plan::conjuncts_of(on.bind_predicate(*join.on));
  if (join.kind == ast::JoinKind::Inner) {
    Node pairs = plan::join(std::move(left.node), std::move(right.node), plan::Join::Kind::Inner, {});
    return {plan::filter(on.attach_subqueries(std::move(pairs)), std::move(conditions)), std::move(scope)};
  }
  if (!on.subqueries.empty()) {
    throw SqlError(sqlstate::kNotSupported, "a subquery cannot stand in an outer join's condition")
        .at(join.on->offset)
        .with_hint("Filter that side in a subquery in FROM.");
  }
  if (join.kind == ast::JoinKind::Right) std::swap(left.node, right.node);
  const auto kind = join.kind == ast::JoinKind::Full ? plan::Join::Kind::Full : plan::Join::Kind::Left;
  return {plan::join(std::move(left.node), std::move(right.node), kind, std::move(conditions)),
          std::move(scope)};
}

// USING and NATURAL: each pair of columns must be equal, and is from now on one column.
std::vector<Expr> Binder::merge_columns(const ast::Join& join, Scope& left, Scope& right, Scope& merged) {
  std::vector<ast::Name> names = join.using_columns;
  if (join.natural) {
    for (const Scope::Entry& entry : left.expand("", 0)) {
      const Scope::Entry* other = right.find("", entry.name, join.right->offset);
      if (other && !other->hidden) names.push_back({entry.name, join.right->offset});
    }
  }
  std::vector<Expr> conditions;
  for (const ast::Name& name : names) {
    Scope::Entry& from_left = left.get(name);
    Scope::Entry& from_right = right.get(name);
    from_left.needs_qualifier = from_right.needs_qualifier = true;
    std::vector<Expr> pair = {build.duplicate(from_left.value), build.duplicate(from_right.value)};
    pair[0].offset = pair[1].offset = name.offset;
    build.unify({pair.data(), &pair[1]}, "JOIN USING");
    conditions.push_back(build.call("=", pair, name.offset));
    Expr value = join.kind == ast::JoinKind::Full ? build.coalesce(pair)
                                                  : pair[join.kind == ast::JoinKind::Right ? 1 : 0];
    merged.add({.name = name.text, .value = std::move(value), .hidden = from_left.hidden});
  }
  return conditions;
}

void Binder::apply_window(const ast::SlidingWindow& window, const std::string& name, Bound& item) {
  using Kind = ast::SlidingWindow::Kind;
  if (!item.node.properties.is_stream) {
    throw SqlError(sqlstate::kWrongObjectType, "a window must follow a stream, and {} is a relation", name)
        .at(window.offset)
        .with_hint("Leave the window out, or make a stream of the relation's new rows with ISTREAM(...).");
  }
  ExpressionBinder inside(*this, item.scope, "a window");
  if (window.where) {
    Expr predicate = inside.bind_predicate(*window.where);
    item.node = plan::filter(inside.attach_subqueries(std::move(item.node)), {std::move(predicate)});
  }
  std::vector<Expr> keys;
  for (const ast::ExprPtr& key : window.partition_by) keys.push_back(build.typed(inside.bind_plain(*key)));

  plan::Window planned;
  if (window.kind == Kind::Rows || window.kind == Kind::RecentRows) {
    const std::optional<int64_t> size = bind_count(*window.size, "ROWS", 1);
    if (!size && context.parameters.values) {
      throw SqlError(sqlstate::kInvalidParameter, "ROWS must not be NULL")
          .at(window.size->offset)
          .with_hint("It counts rows.");
    }
    planned = {.kind = plan::Window::Kind::Rows,
               .size = size.value_or(1),
               .by_arrival = window.kind == Kind::RecentRows};
    item.node = compute(std::move(item.node), std::move(keys), planned.partition);
  } else if (window.kind != Kind::Unbounded) {
    // Rows leave by their own times, whatever their partitions.
    planned = {.kind = plan::Window::Kind::Range,
               .size = window.kind == Kind::Now
                           ? 1
                           : bind_duration(*window.size, time_of(item.node, true).type, "RANGE", 1)};
  }
  is_ordered_ |= window.kind != Kind::RecentRows && window.kind != Kind::Unbounded;
  item.node = Node::over(std::move(item.node), std::move(planned));
}

}  // namespace weir
