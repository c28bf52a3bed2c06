#include <algorithm>
#include <utility>

#include "planner/binder/expression_binder.h"
#include "planner/binder/pattern_binder.h"
#include "planner/binder/window_binder.h"

// FROM items: objects, subqueries, functions and joins.
namespace weir {

using plan::Expr;
using plan::Node;

namespace {

bool reads_a_row(const ast::TableCall& call, bool counts_subqueries) {
  const std::function<bool(const ast::ExprPtr&)> reads = [&](const ast::ExprPtr& expr) {
    return expr->kind == ast::ExprKind::Column || (counts_subqueries && expr->query) ||
           std::ranges::any_of(expr->args, reads);
  };
  return std::ranges::any_of(call.args, reads);
}

// Collects each t of count(t.*).
void find_counted_relations(const ast::ExprPtr& expr, std::set<std::string>& relations) {
  if (!expr) return;
  for (const ast::ExprPtr& arg : expr->args) {
    if (arg->kind == ast::ExprKind::Star && !arg->qualifier.empty()) relations.insert(arg->qualifier);
    find_counted_relations(arg, relations);
  }
  if (!expr->over) return;
  for (const ast::ExprPtr& key : expr->over->partition_by) find_counted_relations(key, relations);
  for (const ast::OrderItem& key : expr->over->order_by) find_counted_relations(key.expr, relations);
}

std::set<std::string> counted_relations(const ast::Query* query) {
  std::set<std::string> relations;
  const auto* select = query ? std::get_if<ast::Select>(&query->body) : nullptr;
  if (!select) return relations;
  for (const ast::SelectItem& item : select->items) find_counted_relations(item.expr, relations);
  for (const ast::OrderItem& item : query->order_by) find_counted_relations(item.expr, relations);
  for (const ast::ExprPtr& expr : select->distinct_on) find_counted_relations(expr, relations);
  for (const ast::ExprPtr& expr : {select->having, select->qualify}) find_counted_relations(expr, relations);
  return relations;
}

}  // namespace

Bound Binder::bind_from(const ast::FromItem& item, const Block& block) {
  const Scope* outer = block.outer;
  if (const auto* call = std::get_if<ast::TableCall>(&item.source)) {
    if (call->args.empty() && pg::find_relation("", function_name(call->name.text))) {
      ast::FromItem relation = item;
      relation.source = ast::ObjectName{"pg_catalog", function_name(call->name.text), item.offset};
      return bind_from(relation, block);
    }
    Scope none;
    none.outer = outer;
    return bind_table_call(item, none, single_row(), false);
  }
  if (const auto* join = std::get_if<ast::Join>(&item.source)) {
    Bound joined = bind_join(*join, block, item.offset);
    return item.alias.text.empty() ? std::move(joined) : name_join(std::move(joined), item);
  }

  if (std::holds_alternative<ast::Pattern>(item.source)) {
    Bound matches = bind_pattern(*this, item, block.query);
    matches.scope.outer = outer;
    add_rowtime(item.alias.text, matches);
    if (item.window) apply_window(*this, *item.window, block.emit, item.alias.text, matches);
    return matches;
  }

  const auto* name = std::get_if<ast::ObjectName>(&item.source);
  Bound bound = name ? bind_named(*name, item)
                     : name_rows(bind_query(*std::get<ast::QueryPtr>(item.source), outer, QueryRole::Inner),
                                 item.alias.text, item.column_aliases);
  bound.scope.outer = outer;
  const std::string relation = item.alias.text.empty() && name ? name->name : item.alias.text;
  if (item.sample) bound.node = Node::over(std::move(bound.node), bind_sample(*item.sample));
  if (bound.node.properties.is_stream) add_rowtime(relation, bound);

  if (item.filter) {
    ExpressionBinder filter(*this, bound.scope, "a stream's filter");
    Expr predicate = filter.bind_predicate(*item.filter);
    bound.node = plan::filter(filter.attach_subqueries(std::move(bound.node)), {std::move(predicate)});
  }
  if (item.window) {
    require_stream(bound, *item.window, name ? fmt::format("\"{}\"", name->name) : "this subquery");
    apply_window(*this, *item.window, block.emit, relation, bound);
  }
  return bound;
}

Bound Binder::name_join(Bound joined, const ast::FromItem& item) {
  const std::vector<Scope::Entry> entries = joined.scope.expand("", item.offset);
  plan::Columns names;
  for (const Scope::Entry& entry : entries) names.push_back({.name = entry.name});
  rename(names, item.column_aliases);
  Scope renamed;
  for (size_t c = 0; c < entries.size(); ++c) {
    if (c < item.column_aliases.size())
      resolver.note_use(entries[c], item.offset, NameUses::Mention::Kind::Merged);
    renamed.add({.relation = item.alias.text,
                 .name = names[c].name,
                 .value = entries[c].value,
                 .origin = entries[c].origin});
  }
  if (joined.window) name_bounds(*joined.window, item.alias.text, renamed);
  return {std::move(joined.node), std::move(renamed), std::move(joined.window)};
}

// For a side of a join that may be made of NULLs.
void Binder::mark_rows(Bound& side, const Block& block) {
  for (const std::string& relation : counted_relations(block.query)) {
    if (!side.scope.has_relation(relation) || side.scope.find(relation, kRowMark, 0)) continue;
    const plan::Column mark = columns.make(TypeId::Boolean, relation + ".*");
    side.node = plan::extend(std::move(side.node), {mark}, {Expr::constant(Value::boolean(true))});
    side.scope.add({relation, kRowMark, Expr::of(mark), true});
  }
}

plan::Sample Binder::bind_sample(const ast::Sample& sample) {
  const double percent = bind_number(*sample.percent, "TABLESAMPLE").value_or(100);
  if (std::isnan(percent) || percent < 0 || percent > 100) {
    throw SqlError(sqlstate::kInvalidSampleArgument, "sample percentage must be between 0 and 100")
        .at(sample.percent->offset)
        .with_hint("BERNOULLI (10) takes one row in ten.");
  }
  plan::Sample bound{percent / 100};
  // A continuous query must draw the same rows when its input is replayed.
  if (mode == QueryMode::Continuous) bound.seed = ++sample_count_;
  if (!sample.seed) return bound;
  const double seed = bind_number(*sample.seed, "REPEATABLE").value_or(0);
  if (std::isnan(seed)) {
    throw SqlError(sqlstate::kInvalidSampleRepeat, "the seed of REPEATABLE must be a number")
        .at(sample.seed->offset)
        .with_hint("Any number will do.");
  }
  bound.seed = std::bit_cast<int64_t>(seed);
  return bound;
}

void Binder::add_rowtime(const std::string& relation, Bound& stream) {
  const plan::Column rowtime = columns.make(time_of(stream.node, false).type, "rowtime");
  stream.node = plan::extend(std::move(stream.node), {rowtime},
                             {Expr::make(plan::ExprKind::StepTime, rowtime.type, {})});
  stream.scope.add({relation, rowtime.name, Expr::of(rowtime), true});
}

// The scope of the result has only the function's column.
Bound Binder::bind_table_call(const ast::FromItem& item, const Scope& scope, Node rows, bool keeps_empty) {
  const auto& [name, written] = std::get<ast::TableCall>(item.source);
  const Overloads overloads = context.functions.set_returning(name.text);
  if (resolver.find_function(name.text, name.offset) ||
      (overloads.empty() && is_built_in(context.functions, name.text)))
    return bind_scalar_call(item, scope, std::move(rows));
  ExpressionBinder binder(*this, scope, "a function in FROM");
  std::vector<Expr> args;
  for (const ast::ExprPtr& arg : written) {
    if (!overloads.empty()) args.push_back(binder.bind(*arg));
  }
  plan::Expand expand{&build.resolve(name.text, overloads, args, name.offset), {}, keeps_empty};
  rows = compute(binder.attach_subqueries(std::move(rows)), std::move(args), expand.args);

  const std::string relation = item.alias.text.empty() ? name.text : item.alias.text;
  const bool is_json = name.text.starts_with("jsonb_array_elements");
  plan::Columns value = {columns.make(expand.function->result, is_json ? "value" : relation)};
  rename(value, item.column_aliases);
  plan::Columns all = rows.columns;
  all.push_back(value[0]);
  Bound bound{Node::over(std::move(rows), std::move(expand), std::move(all)), {}};
  bound.scope.add_relation(relation, value);
  if (value[0].name != relation) bound.scope.add({"", relation, Expr::of(value[0]), true});
  if (item.window) require_stream({single_row(), {}}, *item.window, name.text + "()");
  return bound;
}

// A function of one value is a relation of one row.
Bound Binder::bind_scalar_call(const ast::FromItem& item, const Scope& scope, Node rows) {
  const auto& [name, args] = std::get<ast::TableCall>(item.source);
  ExpressionBinder binder(*this, scope, "a function in FROM");
  Expr value = build.typed(
      binder.bind({.kind = ast::ExprKind::Call, .offset = name.offset, .text = name.text, .args = args}));
  const std::string relation =
      item.alias.text.empty() ? name.text.substr(name.text.rfind('.') + 1) : item.alias.text;
  plan::Columns column = {columns.make(value.type, relation)};
  rename(column, item.column_aliases);
  Bound bound{plan::extend(binder.attach_subqueries(std::move(rows)), column, {std::move(value)}), {}};
  bound.scope.add_relation(relation, column);
  if (item.window) require_stream({single_row(), {}}, *item.window, name.text + "()");
  return bound;
}

// A function that reads the columns on its left is called for each of their rows.
std::optional<Bound> Binder::bind_lateral_join(const ast::Join& join, Bound& left) {
  const auto* call = std::get_if<ast::TableCall>(&join.right->source);
  const bool is_left = join.kind == ast::JoinKind::Left;
  const bool always_joins = join.on && join.on->kind == ast::ExprKind::Boolean && join.on->text == "true";
  const bool is_possible = !join.natural && join.using_columns.empty() &&
                           (join.kind == ast::JoinKind::Inner || (is_left && always_joins));
  // A subquery among its arguments may read them too, or may not.
  if (!call || !reads_a_row(*call, is_possible)) return std::nullopt;
  if (!is_possible) {
    throw SqlError(sqlstate::kNotSupported, "{}() reads columns, so it cannot be joined in this way",
                   call->name.text)
        .at(call->name.offset)
        .with_hint("Use a comma, JOIN ... ON, or LEFT JOIN ... ON true.");
  }
  Bound values = bind_table_call(*join.right, left.scope, std::move(left.node), is_left);
  left.scope.append(std::move(values.scope), join.right->offset);
  left.node = std::move(values.node);
  if (join.on) {
    ExpressionBinder on(*this, left.scope, "JOIN conditions");
    Expr predicate = on.bind_predicate(*join.on);
    left.node =
        plan::filter(on.attach_subqueries(std::move(left.node)), plan::conjuncts_of(std::move(predicate)));
  }
  return std::move(left);
}

Bound Binder::bind_join(const ast::Join& join, const Block& block, SourceOffset offset) {
  Bound left = bind_from(*join.left, block);
  left.scope.outer = block.outer;
  if (std::optional<Bound> lateral = bind_lateral_join(join, left)) return std::move(*lateral);
  Bound right = bind_from(*join.right, block);
  if (join.kind == ast::JoinKind::Right || join.kind == ast::JoinKind::Full) mark_rows(left, block);
  if (join.kind == ast::JoinKind::Left || join.kind == ast::JoinKind::Full) mark_rows(right, block);
  Bound joined;
  joined.scope.outer = block.outer;
  std::vector<Expr> conditions = merge_columns(join, left.scope, right.scope, joined.scope);
  joined.scope.append(std::move(left.scope), offset);
  joined.scope.append(std::move(right.scope), join.right->offset);

  ExpressionBinder on(*this, joined.scope, "JOIN conditions");
  if (join.on) conditions = plan::conjuncts_of(on.bind_predicate(*join.on));
  if (!on.subqueries.empty() && join.kind != ast::JoinKind::Inner) {
    throw SqlError(sqlstate::kNotSupported, "a subquery cannot stand in an outer join's condition")
        .at(join.on->offset)
        .with_hint("Filter that side in a subquery in FROM.");
  }
  std::vector<Expr> after_subqueries;
  if (!on.subqueries.empty()) std::swap(conditions, after_subqueries);
  if (join.kind == ast::JoinKind::Right) std::swap(left, right);
  using Kind = plan::Join::Kind;
  const Kind kind = join.kind == ast::JoinKind::Inner  ? Kind::Inner
                    : join.kind == ast::JoinKind::Full ? Kind::Full
                                                       : Kind::Left;
  joined.window = join_windows(build, left, right, kind, conditions, joined.scope);
  Node pairs = plan::join(std::move(left.node), std::move(right.node), kind, std::move(conditions));
  joined.node = plan::filter(on.attach_subqueries(std::move(pairs)), std::move(after_subqueries));
  return joined;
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
    for (const Scope::Entry* side : {&from_left, &from_right})
      resolver.note_use(*side, name.offset, NameUses::Mention::Kind::Merged);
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

}  // namespace weir
