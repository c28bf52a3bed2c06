#include "planner/binder/select_binder.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"

namespace weir {

using plan::Expr;
using plan::Node;

namespace {

Bound bind_from_clause(Binder& binder, const ast::Select& select, const Scope* outer) {
  Bound from = select.from ? binder.bind_from(*select.from, outer) : Bound{single_row(), {}};
  from.scope.outer = outer;
  return from;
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
    : binder_(binder),
      query_(query),
      select_(std::get<ast::Select>(query.body)),
      from_(bind_from_clause(binder, select_, outer)),
      after_grouping_(binder, from_.scope, "HAVING", &aggregates_) {}

Node SelectBinder::bind(QueryRole role) {
  bind_where();
  name_group_keys();
  bind_select_list();
  bind_group_keys();
  after_grouping_.aliases = &aliases_;
  if (select_.having) having_.push_back(after_grouping_.bind_predicate(*select_.having));
  std::vector<size_t> sorted;
  std::vector<size_t> distinct_on;
  for (const ast::OrderItem& item : query_.order_by) sorted.push_back(output_for(*item.expr, "ORDER BY"));
  for (const ast::ExprPtr& item : select_.distinct_on)
    distinct_on.push_back(output_for(*item, "DISTINCT ON"));

  if (!select_.group_by.empty() || select_.having || !aggregates_.calls.empty()) aggregate();
  from_.node = plan::filter(after_grouping_.attach_subqueries(std::move(from_.node)), std::move(having_));
  const bool ends_in_select_list =
      !select_.distinct && sorted.empty() && distinct_on.empty() && !query_.limit && !query_.skip;
  plan::Columns columns = project_outputs(role == QueryRole::Operand && ends_in_select_list);

  Node node = std::move(from_.node);
  std::vector<plan::SortKey> order;
  for (size_t i = 0; i < sorted.size(); ++i) {
    order.push_back({columns[sorted[i]].id, query_.order_by[i].descending, query_.order_by[i].nulls_first});
  }
  if (select_.distinct) node = Node::over(std::move(node), plan::Tally{});
  if (!distinct_on.empty()) {
    plan::TopN first{.order = order, .limit = 1};
    for (const size_t output : distinct_on) first.partition.push_back(columns[output].id);
    node = Node::over(std::move(node), std::move(first));
  }
  columns.resize(visible_outputs_);
  return plan::select(binder_.order_and_limit(std::move(node), std::move(order), query_, role), columns);
}

void SelectBinder::bind_where() {
  if (!select_.where) return;
  ExpressionBinder where(binder_, from_.scope, "WHERE");
  Expr predicate = where.bind_predicate(*select_.where);
  from_.node =
      plan::filter(where.attach_subqueries(std::move(from_.node)), plan::conjuncts_of(std::move(predicate)));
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
      if (!item.alias.text.empty()) aliases_.add({.name = item.alias.text, .value = outputs_.back().expr});
    } else if (!select_.from) {
      throw SqlError(sqlstate::kSyntaxError, "SELECT * needs a FROM clause")
          .at(expr.offset)
          .with_hint("Name a stream, table or view after FROM.");
    } else {
      for (Scope::Entry& column : from_.scope.expand(expr.qualifier, expr.offset)) {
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
  for (const ast::SelectItem& item : select_.group_by) {
    Expr key = binder_.build.typed(bind_group_key(*item.expr, group_by));
    if (std::ranges::find(keys_, key) == keys_.end()) keys_.push_back(std::move(key));
  }
  from_.node = group_by.attach_subqueries(std::move(from_.node));
}

// A name is an input column's before it is an output's.
Expr SelectBinder::bind_group_key(const ast::Expr& key, ExpressionBinder& binder) {
  const bool is_input =
      key.kind == ast::ExprKind::Column && from_.scope.find(key.qualifier, key.text, key.offset);
  const std::optional<size_t> named = is_input ? std::nullopt : output_named(key, "GROUP BY");
  if (!named) return binder.bind(key);
  Output& output = outputs_[*named];
  // Binding it again refuses an aggregate, and puts a subquery below the grouping.
  if (output.source) output.expr = binder_.build.typed(binder.bind(*output.source));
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

void SelectBinder::aggregate() {
  Node rows = attach(std::move(from_.node), std::move(aggregates_.subqueries));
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
    plan::AggregateCall& planned = aggregate.calls.emplace_back(
        plan::AggregateCall{.function = call.function, .distinct = call.distinct});
    if (call.filter) planned.filter = column_of(*call.filter).id;
    for (Expr& arg : call.args) {
      // FILTER guards the argument: sum(1 / x) FILTER (WHERE x <> 0) raises no error.
      if (call.filter && arg.can_fail())
        arg = binder_.build.choose({*call.filter, arg, Expr::constant(Value::null(arg.type))});
      planned.args.push_back(column_of(std::move(arg)).id);
    }
    columns.push_back(call.result);
  }
  from_.node = Node::over(plan::extend(std::move(rows), computed, std::move(exprs)), std::move(aggregate),
                          std::move(columns));

  for (Output& output : outputs_) output.expr = over_groups(std::move(output.expr));
  for (Expr& predicate : having_) predicate = over_groups(std::move(predicate));
  for (Subquery& subquery : after_grouping_.subqueries) {
    for (Expr& condition : subquery.conditions) condition = over_groups(std::move(condition));
  }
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
