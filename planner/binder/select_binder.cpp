#include "planner/binder/select_binder.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "planner/binder/arrivals.h"
#include "planner/binder/row_order.h"
#include "planner/binder/window_binder.h"
#include "planner/logical/window_aggregate.h"

namespace weir {

using plan::Expr;
using plan::Node;

namespace {

Bound bind_from_clause(Binder& binder, const ast::Query& query, const Scope* outer) {
  const auto& select = std::get<ast::Select>(query.body);
  const Block block{outer, query.emit ? &*query.emit : nullptr, &query};
  if (select.is_siddhi) return bind_arrivals(binder, *select.from, block);
  Bound from = select.from ? binder.bind_from(*select.from, block) : Bound{single_row(), {}};
  from.scope.outer = outer;
  if (!select.window) return from;
  require_stream(from, *select.window, "what this query reads");
  apply_window(binder, in_brackets(binder, select, from.scope), block.emit, "", from);
  return from;
}

plan::ColumnSet results_of(const std::vector<WindowCall>& calls) {
  plan::ColumnSet results;
  for (const WindowCall& call : calls) results.insert(call.call.result.id);
  return results;
}

// Removes and returns the subqueries that are tested against these columns, or against others that are.
std::vector<Subquery> take_subqueries_reading(std::vector<Subquery>& subqueries, plan::ColumnSet columns) {
  std::vector<Subquery> taken;
  std::vector<Subquery> left;
  for (Subquery& subquery : subqueries) {
    const bool reads =
        std::ranges::any_of(subquery.conditions, [&](const Expr& test) { return test.reads_any(columns); });
    if (reads) columns.merge(plan::ids_of(subquery.relation.columns));
    (reads ? taken : left).push_back(std::move(subquery));
  }
  subqueries = std::move(left);
  return taken;
}

}  // namespace

std::optional<size_t> position_in_list(const ast::Expr& item, size_t count, std::string_view clause) {
  if (item.kind != ast::ExprKind::Number) return std::nullopt;
  const Value position = number_literal(item.text);
  if (position.type.is_integer() && position.as<int64_t>() >= 1 &&
      std::cmp_less_equal(position.as<int64_t>(), count)) {
    return position.as<int64_t>() - 1;
  }
  throw SqlError(sqlstate::kInvalidColumnReference, "{} position {} is not in select list", clause, item.text)
      .at(item.offset)
      .with_hint(fmt::format("The positions run from 1 to {}.", count));
}

SelectBinder::SelectBinder(Binder& binder, const ast::Query& query, const Scope* outer)
    : SelectBinder(binder, query, bind_from_clause(binder, query, outer)) {}

SelectBinder::SelectBinder(Binder& binder, const ast::Query& query, Bound from)
    : binder_(binder),
      query_(query),
      select_(std::get<ast::Select>(query.body)),
      from_(std::move(from)),
      after_grouping_(binder, from_.scope, "HAVING", &aggregates_) {}

void SelectBinder::bind_clauses() {
  if (from_.window) {
    window_keys_ = from_.window->partition;
    window_keys_.insert(window_keys_.begin(), from_.window->id);
  }
  bind_where();
  name_group_keys();
  after_grouping_.window_calls = &window_calls_;
  after_grouping_.unnesting = &unnesting_;
  bind_select_list();
  after_grouping_.unnesting = nullptr;
  bind_group_keys();
  after_grouping_.aliases = &aliases_;
  after_grouping_.aliases_come_first = select_.is_siddhi;
  if (select_.having) having_.push_back(after_grouping_.bind_predicate(*select_.having));
  if (select_.qualify) qualify_ = plan::conjuncts_of(after_grouping_.bind_predicate(*select_.qualify));
}

Node SelectBinder::bind(QueryRole role) {
  bind_clauses();
  std::vector<size_t> sorted;
  std::vector<size_t> distinct_on;
  for (const ast::OrderItem& item : query_.order_by) sorted.push_back(output_for(*item.expr, "ORDER BY"));
  for (const ast::ExprPtr& item : select_.distinct_on)
    distinct_on.push_back(output_for(*item, "DISTINCT ON"));
  refuse_early_unnesting();

  if (select_.is_siddhi && !from_.window) {
    look_up_aggregates();
  } else if (!select_.group_by.empty() || (select_.having && !select_.is_siddhi) ||
             !aggregates_.calls.empty()) {
    if (select_.is_siddhi) read_last_rows();
    if (!where_.empty() && binder_.groups_by_partition(*from_.window)) {
      aggregate_keys_with_rows();
    } else {
      aggregate();
    }
  } else {
    from_.node = plan::filter(std::move(from_.node), std::move(where_));
  }
  const auto* fused = from_.node.as<plan::ClosingWindow>();
  if (from_.window && from_.window->spec.fill &&
      !(fused && fused->aggregate && fused->aggregate->keys.empty())) {
    throw SqlError(sqlstate::kWindowingError,
                   "FILL needs aggregates over one stream, with no GROUP BY or PARTITION BY")
        .at(from_.window->offset)
        .with_hint(
            "An empty window has no rows and no keys to give. Join or look up in a subquery before the "
            "window.");
  }
  apply_having_and_qualify();
  from_.node = unnest(binder_, std::move(from_.node), std::move(unnesting_));
  const bool ends_in_select_list = !select_.distinct && sorted.empty() && distinct_on.empty() &&
                                   !query_.limit && !query_.skip && !query_.emit && !from_.window;
  const size_t first_window_key = outputs_.size();
  for (Expr& key : window_keys_) outputs_.push_back({"window", std::move(key)});
  const plan::Columns columns = project_outputs(role == QueryRole::Operand && ends_in_select_list);

  std::vector<plan::ColumnId> window_keys;
  for (const plan::Column& key : std::span(columns).subspan(first_window_key)) window_keys.push_back(key.id);
  std::vector<plan::SortKey> order;
  for (size_t i = 0; i < sorted.size(); ++i) {
    order.push_back({columns[sorted[i]].id, query_.order_by[i].descending, query_.order_by[i].nulls_first});
  }
  if (select_.distinct) from_.node = Node::over(std::move(from_.node), plan::SetOperation{});
  if (!distinct_on.empty()) {
    plan::TopN first{.partition = window_keys, .order = order, .limit = 1};
    for (const size_t output : distinct_on) first.partition.push_back(columns[output].id);
    if (order.empty()) first.order = carry_declared_order(from_.node);
    from_.node = Node::over(std::move(from_.node), first);
    if (order.empty()) from_.node.declared_order = first.order;
  }
  return finish({columns.begin(), columns.begin() + static_cast<ptrdiff_t>(visible_outputs_)},
                std::move(order), std::move(window_keys), role);
}

Node SelectBinder::finish(const plan::Columns& columns, std::vector<plan::SortKey> order,
                          std::vector<plan::ColumnId> window_keys, QueryRole role) {
  Node node = std::move(from_.node);
  if (!from_.window)
    return binder_.hold(
        plan::select(binder_.order_and_limit(std::move(node), std::move(order), query_, role), columns),
        query_);
  const auto end_block = [](Node rows) {
    return rows.properties.in_windows ? Node::over(std::move(rows), plan::ToStream{}) : std::move(rows);
  };
  if (role == QueryRole::Final)
    return plan::select(binder_.order_and_limit(end_block(std::move(node)), std::move(order), query_, role),
                        columns);

  node = binder_.limit_each(std::move(node), {.partition = window_keys, .order = order}, query_);
  if (!order.empty() && node.properties.in_windows) {
    for (auto key = window_keys.rbegin(); key != window_keys.rend(); ++key)
      order.insert(order.begin(), {*key});
    node = Node::over(std::move(node), plan::Sort{std::move(order)});
  }
  return end_block(plan::select(std::move(node), columns));
}

void SelectBinder::bind_where() {
  if (!select_.where) return;
  ExpressionBinder where(binder_, from_.scope, "WHERE");
  where_ = plan::conjuncts_of(where.bind_predicate(*select_.where));
  from_.node = where.attach_subqueries(std::move(from_.node));
  if (!from_.window || !select_.group_by.empty())
    from_.node = plan::filter(std::move(from_.node), std::exchange(where_, {}));
}

// Unnesting comes after all that looks at several rows, or joins.
void SelectBinder::refuse_early_unnesting() {
  if (!unnesting_.place) return;
  const auto check = [&](const Expr& expr) {
    if (!expr.reads_any({unnesting_.place->id})) return;
    throw SqlError(sqlstate::kNotSupported, "the result of unnest() cannot be read here")
        .at(expr.offset)
        .with_hint("Call it in FROM, as in SELECT v FROM t, unnest(a) AS v.");
  };
  for (const std::vector<Expr>* list : {&having_, &qualify_, &unnesting_.exprs})
    std::ranges::for_each(*list, check);
  for (WindowCall& call : window_calls_) {
    for (const Expr* expr : call.exprs()) check(*expr);
  }
  for (const Subquery& subquery : after_grouping_.subqueries)
    std::ranges::for_each(subquery.conditions, check);
}

// Through an alias, a clause can name a result that is worked out only after it.
void SelectBinder::refuse_early_reading(const std::vector<Subquery>& later) {
  plan::ColumnSet results = results_of(window_calls_);
  for (const Subquery& subquery : later) results.merge(plan::ids_of(subquery.relation.columns));
  if (!having_.empty() && having_[0].reads_any(results)) {
    throw SqlError(sqlstate::kWindowingError, "window functions are not allowed in HAVING")
        .at(select_.having->offset)
        .with_hint("Use QUALIFY to filter on a window function.");
  }
  for (WindowCall& call : window_calls_) {
    for (const Expr* expr : call.exprs()) {
      if (!expr->reads_any(results)) continue;
      throw SqlError(sqlstate::kWindowingError, "a window function cannot read the result of another")
          .at(expr->offset)
          .with_hint("Compute the inner one in a subquery in FROM.");
    }
  }
}

void SelectBinder::apply_having_and_qualify() {
  std::vector<Subquery> later =
      take_subqueries_reading(after_grouping_.subqueries, results_of(window_calls_));
  refuse_early_reading(later);
  from_.node = plan::filter(after_grouping_.attach_subqueries(std::move(from_.node)), std::move(having_));
  if (!window_calls_.empty()) {
    order_window_calls(from_.node, window_calls_);
    for (WindowCall& call : window_calls_)
      call.partition.insert(call.partition.begin(), window_keys_.begin(), window_keys_.end());
    keep_used_columns(later);
    from_.node = attach_window_calls(binder_, std::move(from_.node), std::move(window_calls_));
  }
  from_.node = plan::filter(attach(binder_, std::move(from_.node), std::move(later)), std::move(qualify_));
}

// Window functions keep rows, and break ties by all their columns, which should be those of the select list
// first.
void SelectBinder::keep_used_columns(const std::vector<Subquery>& subqueries) {
  plan::ColumnSet unused = plan::ids_of(from_.node.columns);
  plan::Columns used;
  const auto use = [&](const Expr& expr) {
    expr.any([&](const Expr& part) {
      if (part.kind == plan::ExprKind::Column && unused.erase(part.id) > 0)
        used.push_back({part.id, part.type, part.name});
      return false;
    });
  };
  for (const Output& output : outputs_) use(output.expr);
  std::ranges::for_each(qualify_, use);
  std::ranges::for_each(unnesting_.exprs, use);
  for (WindowCall& call : window_calls_) {
    for (const Expr* expr : call.exprs()) use(*expr);
  }
  for (const Subquery& subquery : subqueries) {
    std::ranges::for_each(subquery.conditions, use);
    std::ranges::for_each(subquery.correlations, use, &Correlation::value);
  }
  from_.node = plan::select(std::move(from_.node), used);
}

// GROUP BY expr AS name lets the other clauses use that name.
void SelectBinder::name_group_keys() {
  for (const ast::SelectItem& key : select_.group_by) {
    if (key.alias.text.empty()) continue;
    Expr value = ExpressionBinder(binder_, from_.scope, "GROUP BY").bind_plain(*key.expr);
    from_.scope.add({.name = key.alias.text, .value = binder_.build.typed(std::move(value)), .hidden = true});
  }
}

void SelectBinder::bind_select_list() {
  for (const ast::SelectItem& item : select_.items) {
    const ast::Expr& expr = *item.expr;
    if (expr.kind != ast::ExprKind::Star) {
      outputs_.push_back(
          {item.alias.text.empty() ? output_name(expr) : item.alias.text, after_grouping_.bind(expr), &expr});
      outputs_.back().subqueries = std::exchange(after_grouping_.subqueries, {});
      if (!item.alias.text.empty()) aliases_.add({.name = item.alias.text, .value = outputs_.back().expr});
      if (item.alias.text.empty())
        binder_.resolver.note_use({.name = outputs_.back().name}, item.end, NameUses::Mention::Kind::Output);
    } else if (!select_.from) {
      throw SqlError(sqlstate::kSyntaxError, "SELECT * needs a FROM clause")
          .at(expr.offset)
          .with_hint("Name a stream, table or view after FROM.");
    } else {
      for (Scope::Entry& column : from_.scope.expand(expr.qualifier, expr.offset, expr.schema)) {
        binder_.resolver.note_use(column, expr.offset, NameUses::Mention::Kind::Star);
        outputs_.push_back({column.name, std::move(column.value)});
      }
    }
    if (outputs_.size() > limits::kColumns) {
      throw SqlError(sqlstate::kTooManyColumns, "a query can have at most {} columns", limits::kColumns)
          .at(expr.offset);
    }
  }
  visible_outputs_ = outputs_.size();
}

void SelectBinder::bind_group_keys() {
  ExpressionBinder group_by(binder_, from_.scope, "GROUP BY");
  const auto add = [&](const Expr& key) {
    if (std::ranges::find(keys_, key) == keys_.end()) keys_.push_back(key);
  };
  if (from_.window) {
    keys_ = {from_.window->id, from_.window->start, from_.window->end};
    std::ranges::for_each(from_.window->partition, add);
  }
  const size_t window_keys = keys_.size();
  for (const ast::SelectItem& item : select_.group_by)
    add(binder_.build.typed(bind_group_key(*item.expr, group_by)));
  splits_windows_ = keys_.size() > window_keys;
  from_.node = group_by.attach_subqueries(std::move(from_.node));
  for (Output& output : outputs_)
    std::ranges::move(output.subqueries, std::back_inserter(after_grouping_.subqueries));
}

// A name is an input column's before it is an output's.
Expr SelectBinder::bind_group_key(const ast::Expr& key, ExpressionBinder& binder) {
  const bool is_input = key.kind == ast::ExprKind::Column && from_.scope.find(key);
  const std::optional<size_t> named = is_input ? std::nullopt : output_named(key, "GROUP BY");
  if (!named) return binder.bind(key);
  Output& output = outputs_[*named];
  // Binding it again refuses an aggregate or a window function.
  if (output.source) ExpressionBinder(binder_, from_.scope, "GROUP BY").bind(*output.source);
  std::ranges::move(std::exchange(output.subqueries, {}), std::back_inserter(binder.subqueries));
  output.expr = binder_.build.typed(std::move(output.expr));
  return output.expr;
}

std::optional<size_t> SelectBinder::output_named(const ast::Expr& item, std::string_view clause) const {
  if (item.kind != ast::ExprKind::Column || !item.qualifier.empty())
    return position_in_list(item, visible_outputs_, clause);
  std::optional<size_t> found;
  for (size_t i = 0; i < visible_outputs_; ++i) {
    if (outputs_[i].name != item.text) continue;
    if (found && outputs_[*found].expr != outputs_[i].expr) {
      throw SqlError(sqlstate::kAmbiguousColumn, "{} \"{}\" is ambiguous", clause, item.text)
          .at(item.offset)
          .with_hint("Use the column's position, or give it a name of its own.");
    }
    found = i;
  }
  return found;
}

size_t SelectBinder::output_for(const ast::Expr& item, std::string_view clause) {
  if (const std::optional<size_t> named = output_named(item, clause)) return *named;
  Expr expr = after_grouping_.bind(item);
  const auto same = std::ranges::find(outputs_, expr, &Output::expr);
  if (same != outputs_.end()) return same - outputs_.begin();
  if (select_.distinct) {
    throw SqlError(sqlstate::kInvalidColumnReference,
                   "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
        .at(item.offset)
        .with_hint("Select the expression too, or use DISTINCT ON.");
  }
  outputs_.push_back({binder_.columns.column_for(expr).name, std::move(expr)});
  return outputs_.size() - 1;
}

// What makes one group's random draws differ from another's, even if their values are the same.
std::vector<Expr> SelectBinder::seeds_for(const Node& rows) const {
  std::vector<Expr> seeds(keys_.begin() + (from_.window ? plan::ClosingWindow::kOwnColumns : 0), keys_.end());
  if (rows.properties.in_windows)
    seeds.push_back(Expr::make(plan::ExprKind::StepTime, binder_.time_of(rows, false).type, {}));
  return seeds;
}

void SelectBinder::compute_groups() {
  Node rows = attach(binder_, std::move(from_.node), std::move(aggregates_.subqueries));
  binder_.order_sequences(rows, keys_, aggregates_);
  ungrouped_ = plan::ids_of(rows.columns);

  // Keys, arguments and filters are computed together, each once.
  std::vector<Expr> exprs;
  plan::Columns computed;
  const auto column_of = [&](Expr expr) {
    const size_t index = std::ranges::find(exprs, expr) - exprs.begin();
    if (index == exprs.size()) {
      computed.push_back(binder_.columns.column_for(expr));
      exprs.push_back(std::move(expr));
    }
    return computed[index];
  };
  plan::Aggregate aggregate;
  for (const Expr& key : keys_) aggregate.keys.push_back(key_columns_.emplace_back(column_of(key)).id);
  plan::Columns columns = key_columns_;
  for (AggregateCalls::Call& call : aggregates_.calls) {
    columns.push_back(call.result);
    if (call.function->is_seeded) std::ranges::copy(seeds_for(rows), std::back_inserter(call.args));
    // A window with no keys still has a result if WHERE drops all its rows.
    if (!where_.empty()) {
      std::vector<Expr> conditions = where_;
      if (call.filter) conditions.push_back(std::move(*call.filter));
      call.filter = plan::conjunction(std::move(conditions));
    }
    aggregate.calls.push_back(
        plan_call(binder_.build, std::move(call), [&](Expr expr) { return column_of(std::move(expr)).id; }));
  }
  from_.node = Node::over(plan::extend(std::move(rows), computed, std::move(exprs)), std::move(aggregate),
                          std::move(columns));
  if (from_.window) fuse_with_window();
}

void SelectBinder::aggregate() {
  compute_groups();
  const auto regroup = [&](Expr& expr) { expr = over_groups(std::move(expr)); };
  for (Output& output : outputs_) regroup(output.expr);
  for (std::vector<Expr>* list : {&having_, &qualify_, &window_keys_, &unnesting_.exprs})
    std::ranges::for_each(*list, regroup);
  for (WindowCall& call : window_calls_) {
    for (Expr* expr : call.exprs()) regroup(*expr);
  }
  for (Subquery& subquery : after_grouping_.subqueries) {
    std::ranges::for_each(subquery.conditions, regroup);
    std::ranges::for_each(subquery.correlations, regroup, &Correlation::value);
  }
}

// As with GROUP BY, a key of which no row passes WHERE has no result.
void SelectBinder::aggregate_keys_with_rows() {
  const Node* source = &from_.node;
  while (source->as<plan::Project>()) source = &source->input();
  if (from_.window->spec.kind == plan::ClosingWindow::Kind::Time || !source->as<plan::ClosingWindow>()) {
    from_.node = plan::filter(std::move(from_.node), std::exchange(where_, {}));
    aggregate();
    return;
  }
  // Every row has a part in where a session or a count window ends, so a Filter would make it keep them all.
  AggregateCalls::Call count{.result = binder_.columns.make(TypeId::BigInt, std::string(kPassingRows))};
  count.function = &binder_.build.resolve("count", binder_.context.functions.aggregate("count"), count.args,
                                          query_.offset);
  Expr has_rows = binder_.build.call(">", Expr::of(count.result), Expr::constant(Value::bigint(0)));
  aggregates_.calls.push_back(std::move(count));
  aggregate();
  from_.node = plan::filter(std::move(from_.node), {std::move(has_rows)});
}

void SelectBinder::fuse_with_window() {
  if (std::optional<Node> fused = plan::fuse_into_window(from_.node)) {
    from_.node = std::move(*fused);
    return;
  }
  // A window that gives rows does not know their groups.
  const plan::Trigger& trigger = from_.window->spec.trigger;
  const bool repeats_rows = trigger.fires_again() && trigger.mode == plan::Trigger::Mode::Accumulating;
  if (!splits_windows_ || (!trigger.every_rows && !repeats_rows)) return;
  throw SqlError(sqlstate::kNotSupported,
                 "this EMIT cannot fire group by group after a join, or a filter on a session")
      .at(query_.emit->offset)
      .with_hint(
          "Join or filter in a subquery before the window, or move the keys to the window's PARTITION BY.");
}

Expr SelectBinder::over_groups(Expr expr) const {
  return plan::substitute(std::move(expr), [&](const Expr& part) -> std::optional<Expr> {
    const auto key = std::ranges::find(keys_, part);
    if (key != keys_.end()) return Expr::of(key_columns_[key - keys_.begin()]);
    if (part.kind != plan::ExprKind::Column || !ungrouped_.contains(part.id)) return std::nullopt;
    throw SqlError(sqlstate::kGroupingError,
                   "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate function",
                   part.name)
        .at(part.offset)
        .with_hint(fmt::format("Add it to GROUP BY, or write an aggregate such as max({}).", part.name));
  });
}

plan::Columns SelectBinder::project_outputs(bool keep_untyped) {
  plan::Columns columns;
  plan::Project project;
  for (Output& output : outputs_) {
    project.exprs.push_back(keep_untyped ? std::move(output.expr)
                                         : binder_.build.typed(std::move(output.expr)));
    columns.push_back(binder_.columns.make(project.exprs.back().type, output.name));
  }
  from_.node = Node::over(std::move(from_.node), std::move(project), columns);
  return columns;
}

}  // namespace weir
