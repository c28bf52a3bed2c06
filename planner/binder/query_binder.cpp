#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "planner/binder/row_order.h"
#include "planner/binder/select_binder.h"

// Queries other than a SELECT block: WITH, VALUES, set operations, ISTREAM, and ORDER BY and LIMIT on any.
namespace weir {

using plan::Expr;
using plan::Node;

namespace {

void find_sliding_windows(const Node& node, std::vector<Node>& found) {
  const auto* window = node.as<plan::Window>();
  if (window && window->kind != plan::Window::Kind::LastStep) {
    found.push_back(node);
  } else if (node.properties.is_stream) {
    found.push_back(plan::as_relation(node));
  } else {
    for (const Node& input : node.inputs) find_sliding_windows(input, found);
  }
}

}  // namespace

Node single_row() { return Node::make(plan::Values{Rows{.count = 1}}, {}, {}); }

void rename(plan::Columns& columns, const std::vector<ast::Name>& aliases) {
  if (aliases.size() > columns.size()) {
    throw SqlError(sqlstate::kInvalidColumnReference, "{} column names are given for {} columns",
                   aliases.size(), columns.size())
        .at(aliases[columns.size()].offset)
        .with_hint("Leave out the extra names.");
  }
  for (size_t i = 0; i < aliases.size(); ++i) columns[i].name = aliases[i].text;
}

// Views, WITH queries and functions are expanded at each use, so a short statement can stand for a huge one.
Binder::Nesting::Nesting(Binder& binder, SourceOffset offset) : binder_(binder) {
  constexpr size_t kMostQueries = 10'000;
  if (++binder.query_depth_ <= limits::kNesting && ++binder.query_count_ <= kMostQueries) return;
  throw SqlError(sqlstate::kTooComplex, "with its views expanded, the statement has too many queries")
      .at(offset)
      .with_detail(
          fmt::format("The limits are {} in all and {} inside one another. A function's call counts as one.",
                      kMostQueries, limits::kNesting))
      .with_hint("Make some of the views materialized.");
}

Binder::ExpressionNesting::ExpressionNesting(Binder& binder) : binder_(binder) {
  binder.check_depth(1);
  if (binder.expansions > 0) binder.build.count_added_parts(1, 0);
  ++binder.expression_depth_;
}

void Binder::check_depth(size_t more) const {
  const size_t most_depth = context.expansion_limits.depth;
  if (expression_depth_ + more <= most_depth) return;
  throw SqlError(sqlstate::kTooComplex,
                 "with its views and functions put in place, an expression is nested more than {} deep",
                 most_depth)
      .with_hint("Compute the inner parts in a subquery in FROM, or in a materialized view.");
}

Node Binder::bind_query(const ast::Query& query, const Scope* outer, QueryRole role) {
  const Nesting nesting(*this, query.offset);
  const auto visible_outside = common_tables_;
  for (const ast::CommonTable& table : query.with) {
    common_tables_ = std::make_shared<const CommonTable>(CommonTable{table, common_tables_, outer});
    common_table_numbers_.emplace(table.query.get(), common_table_numbers_.size() + 1);
  }
  Node node = bind_body(query, outer, role);
  common_tables_ = visible_outside;
  if (const auto found = common_table_numbers_.find(&query); found != common_table_numbers_.end())
    node.common_table = found->second;
  return node;
}

Node Binder::bind_body(const ast::Query& query, const Scope* outer, QueryRole role) {
  if (std::holds_alternative<ast::Select>(query.body)) return SelectBinder(*this, query, outer).bind(role);

  Node node;
  if (const auto* rows = std::get_if<ast::Values>(&query.body)) {
    node = bind_values(*rows, outer, query.offset);
  } else if (const auto* operation = std::get_if<ast::SetOperation>(&query.body)) {
    node = bind_set_operation(*operation, outer);
  } else if (const auto* to_stream = std::get_if<ast::ToStream>(&query.body)) {
    node = bind_query(*to_stream->relation, outer, QueryRole::Inner);
    node = to_stream->kind == ast::ToStream::Kind::Whole
               ? snapshots_of(std::move(node))
               : Node::over(std::move(node), plan::ToStream{to_stream->kind == ast::ToStream::Kind::Deleted});
  } else {
    // The order inside the parentheses holds unless another is given outside them.
    ast::Query inner = *std::get<ast::QueryPtr>(query.body);
    const bool limits_inner_order =
        query.order_by.empty() && !inner.order_by.empty() && (query.limit || query.skip);
    if (role != QueryRole::Final && limits_inner_order && !inner.limit && !inner.skip && !query.emit) {
      std::tie(inner.limit, inner.skip) = std::tie(query.limit, query.skip);
      return bind_query(inner, outer, role);
    }
    const bool keeps_order = role == QueryRole::Final && query.order_by.empty();
    node = bind_query(*std::get<ast::QueryPtr>(query.body), outer, keeps_order ? role : QueryRole::Inner);
  }
  std::vector<plan::SortKey> order = order_of_outputs(node, query);
  return hold(order_and_limit(std::move(node), std::move(order), query, role), query);
}

// A window may change while the relation does not, so a copy of each window says when it has.
Node Binder::snapshots_of(Node relation) {
  const plan::Columns result = relation.columns;
  std::vector<Node> parts(1);
  find_sliding_windows(relation, parts);
  for (Node& window : std::span(parts).subspan(1)) {
    std::vector<Expr> mark;
    for (const plan::Column& column : result) mark.push_back(Expr::constant(Value::null(column.type)));
    mark.push_back(Expr::constant(Value::boolean(true)));
    plan::Columns names;
    for (const Expr& value : mark) names.push_back(columns.column_for(value));
    window = plan::project(std::move(window), std::move(mark), std::move(names));
  }
  parts[0] = plan::extend(std::move(relation), {columns.make(TypeId::Boolean, "is a mark")},
                          {Expr::constant(Value::boolean(false))});
  return Node::over(plan::union_all(std::move(parts)), plan::Snapshots{}, result);
}

Node Binder::hold(Node node, const ast::Query& query) {
  if (!query.emit) return node;
  const ast::Emit& emit = *query.emit;
  if (node.properties.is_stream || !emit.every || emit.lateness ||
      emit.mode.value_or(ast::Emit::Mode::Retracting) != ast::Emit::Mode::Retracting) {
    throw SqlError(sqlstate::kWindowingError, "this EMIT needs a time or session window in its own SELECT")
        .at(emit.offset)
        .with_hint(node.properties.is_stream
                       ? "A stream's rows are emitted as they come. Add a window such as [TUMBLE 1 MINUTE]."
                       : "On a relation, only EMIT EVERY has a meaning.");
  }
  const int64_t every = emit.every_counts_rows
                            ? bind_size(*emit.every, "EMIT EVERY")
                            : bind_duration(*emit.every, time_of(node, true).type, "EMIT EVERY", 1);
  return Node::over(std::move(node), plan::Hold{every, emit.every_counts_rows});
}

Node Binder::bind_values(const ast::Values& rows, const Scope* outer, SourceOffset offset) {
  Scope none;
  none.outer = outer;
  ExpressionBinder binder(*this, none, "VALUES");
  const size_t width = rows.rows[0].size();
  std::vector<std::vector<Expr>> bound;
  for (const std::vector<ast::ExprPtr>& row : rows.rows) {
    if (row.size() != width) {
      throw SqlError(sqlstate::kSyntaxError, "VALUES lists must all be the same length")
          .at(row.empty() ? offset : row[0]->offset)
          .with_hint(fmt::format("The first has {} values, and this one {}.", width, row.size()));
    }
    std::vector<Expr>& exprs = bound.emplace_back();
    for (const ast::ExprPtr& expr : row) exprs.push_back(binder.bind_plain(*expr));
  }

  plan::Columns result;
  for (size_t c = 0; c < width; ++c) {
    std::vector<Expr*> column;
    column.reserve(bound.size());
    for (std::vector<Expr>& row : bound) column.push_back(&row[c]);
    result.push_back(columns.make(build.unify(column, "VALUES"), fmt::format("column{}", c + 1)));
  }
  std::vector<std::vector<Value>> values(bound.size());
  for (size_t row = 0; row < bound.size(); ++row) {
    for (const Expr& expr : bound[row])
      values[row].push_back(build.evaluate(expr).value_or(Value::null(expr.type)));
  }
  return Node::make(plan::Values{Rows::from_values(plan::types_of(result), values)}, {}, result);
}

Node Binder::bind_set_operation(const ast::SetOperation& operation, const Scope* outer) {
  using Kind = ast::SetOperation::Kind;
  constexpr std::string_view kNames[] = {"UNION", "INTERSECT", "EXCEPT"};
  const std::string_view name = kNames[static_cast<size_t>(operation.kind)];
  std::vector<Node> sides;
  sides.push_back(bind_query(*operation.left, outer, QueryRole::Operand));
  sides.push_back(bind_query(*operation.right, outer, QueryRole::Operand));
  if (sides[0].columns.size() != sides[1].columns.size()) {
    throw SqlError(sqlstate::kSyntaxError, "each {} query must have the same number of columns", name)
        .at(operation.right->offset)
        .with_hint(fmt::format("The left one has {}, and the right one {}.", sides[0].columns.size(),
                               sides[1].columns.size()));
  }

  plan::Columns result;
  for (size_t c = 0; c < sides[0].columns.size(); ++c) {
    const Type left = sides[0].columns[c].type;
    const Type right = sides[1].columns[c].type;
    const TypeId common = common_type_or_throw(left, right, name, operation.right->offset).id;
    const Type type = left == right ? left : Type(common);
    result.push_back(columns.make(common == TypeId::Unknown ? TypeId::Text : type, sides[0].columns[c].name));
  }
  for (Node& side : sides) side = convert(std::move(side), result);
  if (operation.kind == Kind::Union) {
    Node all = Node::make(plan::Union{}, std::move(sides), result);
    return operation.all ? std::move(all) : Node::over(std::move(all), plan::SetOperation{});
  }

  for (const bool is_right : {false, true}) {
    Node& side = sides[is_right ? 1 : 0];
    side = plan::extend(std::move(side), {columns.make(TypeId::Boolean, "is_right")},
                        {Expr::constant(Value::boolean(is_right))});
  }
  plan::Columns tagged = result;
  tagged.push_back(columns.make(TypeId::Boolean, "is_right"));
  const auto kind = operation.kind == Kind::Intersect ? plan::SetOperation::Kind::Intersect
                                                      : plan::SetOperation::Kind::Except;
  return Node::over(Node::make(plan::Union{}, std::move(sides), tagged),
                    plan::SetOperation{kind, operation.all}, result);
}

Node Binder::convert(Node node, const plan::Columns& to) {
  if (!node.as<plan::Project>() || !node.declared_order.empty()) {
    plan::Project identity;
    std::ranges::transform(node.columns, std::back_inserter(identity.exprs), Expr::of);
    node = Node::over(std::move(node), std::move(identity));
  }
  std::vector<Expr>& exprs = node.as<plan::Project>()->exprs;
  for (size_t c = 0; c < to.size(); ++c) {
    exprs[c] = build.coerce(std::move(exprs[c]), to[c].type, Coercion::Assignment,
                            fmt::format("column \"{}\"", to[c].name));
    node.columns[c] = columns.make(to[c].type, to[c].name);
  }
  return node;
}

std::vector<plan::SortKey> Binder::order_of_outputs(const Node& node, const ast::Query& query) {
  Scope scope;
  scope.add_relation("", node.columns);
  std::vector<plan::SortKey> order;
  for (const ast::OrderItem& item : query.order_by) {
    const std::optional<size_t> position = position_in_list(*item.expr, node.columns.size(), "ORDER BY");
    const Expr key = position ? Expr::of(node.columns[*position])
                              : ExpressionBinder(*this, scope, "ORDER BY").bind(*item.expr);
    if (key.kind != plan::ExprKind::Column || !key.reads_only(plan::ids_of(node.columns))) {
      throw SqlError(sqlstate::kNotSupported, "this ORDER BY can only name columns of the result")
          .at(item.expr->offset)
          .with_hint("Put the query in a FROM clause, and order the query around it.");
    }
    order.push_back({key.id, item.descending, item.nulls_first});
  }
  return order;
}

Node Binder::order_and_limit(Node node, std::vector<plan::SortKey> order, const ast::Query& query,
                             QueryRole role) {
  if (order.empty() && (role == QueryRole::Final || query.limit || query.skip)) {
    const plan::Columns shown = node.columns;
    order = carry_declared_order(node);
    if (!order.empty())
      return plan::select(order_and_limit(std::move(node), std::move(order), query, role), shown);
  }
  if (role != QueryRole::Final) {
    node = limit_each(std::move(node), {.order = order}, query);
    if (!order.empty()) node.declared_order = std::move(order);
    return node;
  }
  const std::optional<int64_t> limit = query.limit ? bind_count(*query.limit, "LIMIT", 0) : std::nullopt;
  const int64_t skip = query.skip ? bind_count(*query.skip, "OFFSET", 0).value_or(0) : 0;
  if (limit || skip > 0) {
    // A stream has an order of its own, and so has a final query in parentheses.
    const bool has_order = node.properties.is_stream || std::holds_alternative<ast::QueryPtr>(query.body);
    if (limit == 0 || (order.empty() && has_order))
      return Node::over(std::move(node), plan::Limit{skip, limit});
    node = Node::over(std::move(node), plan::TopN{.order = order, .skip = skip, .limit = limit});
  } else if (order.empty()) {
    return node;
  }
  return Node::over(std::move(node), plan::Sort{std::move(order)});
}

Node Binder::limit_each(Node node, plan::TopN top, const ast::Query& query) {
  top.limit = query.limit ? bind_count(*query.limit, "LIMIT", 0) : std::nullopt;
  top.skip = query.skip ? bind_count(*query.skip, "OFFSET", 0).value_or(0) : 0;
  if (top.limit == 0) {
    if (!node.properties.in_windows) node = plan::as_relation(std::move(node));
    return plan::filter(std::move(node), {Expr::constant(Value::boolean(false))});
  }
  return top.limit || top.skip > 0 ? Node::over(std::move(node), std::move(top)) : std::move(node);
}

Node Binder::compute(Node node, std::vector<Expr> exprs, std::vector<plan::ColumnId>& ids) {
  plan::Columns computed;
  for (const Expr& expr : exprs) ids.push_back(computed.emplace_back(columns.column_for(expr)).id);
  return plan::extend(std::move(node), computed, std::move(exprs));
}

std::optional<int64_t> Binder::bind_count(const ast::Expr& expr, std::string_view clause, int64_t least) {
  Expr bound = bind_constant(*this, expr, clause);
  const std::optional<Value> value = build.evaluate(build.coerce(
      std::move(bound), TypeId::BigInt, Coercion::Assignment, fmt::format("argument of {}", clause)));
  if (!value || value->is_null()) return std::nullopt;
  if (value->as<int64_t>() >= least) return value->as<int64_t>();
  throw SqlError(least == 0 ? sqlstate::kInvalidLimit : sqlstate::kInvalidParameter, "{} must be at least {}",
                 clause, least)
      .at(expr.offset)
      .with_hint("It counts rows.");
}

int64_t Binder::bind_size(const ast::Expr& expr, std::string_view clause, int64_t least) {
  const std::optional<int64_t> size = bind_count(expr, clause, least);
  if (size || !context.parameters.values) return size.value_or(1);
  throw SqlError(sqlstate::kInvalidParameter, "{} must not be NULL", clause)
      .at(expr.offset)
      .with_hint("It counts rows.");
}

std::optional<double> Binder::bind_number(const ast::Expr& expr, std::string_view clause) {
  const std::optional<Value> number = build.evaluate(
      build.coerce(bind_constant(*this, expr, clause), TypeId::Double, Coercion::Implicit, clause));
  if (!number) return std::nullopt;
  return number->is_null() ? NAN : number->as<double>();
}

int64_t Binder::bind_duration(const ast::Expr& expr, Type time_type, std::string_view clause, int64_t least) {
  return ticks_of(bind_constant(*this, expr, clause), time_type, clause, least);
}

int64_t Binder::ticks_of(const Expr& expr, Type time_type, std::string_view clause, int64_t least) {
  const bool is_clock = time_type.is_timestamp();
  const std::string hint = is_clock ? "Give a duration with a unit, such as 15 MINUTES."
                                    : "The time column is a BIGINT, so give a bare number of its ticks.";
  const Type wanted = is_clock ? TypeId::Interval : TypeId::BigInt;
  if (!converts_implicitly(expr.type.id, wanted.id)) {
    throw SqlError(sqlstate::kDatatypeMismatch, "{} must be of type {}, not {}", clause, wanted.name(),
                   expr.type.name())
        .at(expr.offset)
        .with_hint(hint);
  }
  const std::optional<Value> value = build.evaluate(build.coerce(expr, wanted, Coercion::Implicit));
  if (!value) return std::max<int64_t>(least, 1);
  if (is_clock && !value->is_null() && value->as<Interval>().months != 0) {
    throw SqlError(sqlstate::kInvalidParameter, "{} cannot be in months or years, whose lengths vary", clause)
        .at(expr.offset)
        .with_hint("Give it in days, such as 30 DAYS.");
  }
  Int128 ticks = -1;
  if (!value->is_null()) ticks = is_clock ? value->as<Interval>().span() : value->as<int64_t>();
  if (ticks >= least && ticks <= INT64_MAX) return static_cast<int64_t>(ticks);
  throw SqlError(sqlstate::kInvalidParameter, "{} is out of range: it must be {}", clause,
                 least > 0 ? "positive" : "zero or more")
      .at(expr.offset)
      .with_hint(hint);
}

}  // namespace weir
