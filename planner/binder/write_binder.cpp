#include <algorithm>
#include <utility>

#include "common/encoding/text_form.h"
#include "planner/binder/expression_binder.h"

// INSERT, UPDATE and DELETE. Each becomes a one-shot query for the rows to write.
namespace weir {

using plan::Expr;
using plan::Node;

namespace {

class WriteBinder {
 public:
  WriteBinder(PlanContext& context, const ObjectInfo& target)
      : binder_(context, QueryMode::OneShot), target_(target) {}

  plan::Plan inserted_rows(const ast::Insert& insert);
  plan::Plan changed_rows(const ast::FromItem& from, const ast::ExprPtr& where,
                          const std::vector<ast::Assignment>* assignments);
  void bind_on_conflict(const ast::OnConflict& clause, const std::string& relation, WritePlan& plan);
  void bind_returning(const std::vector<ast::SelectItem>& items, const std::string& relation,
                      WritePlan& plan);

  plan::Columns columns_at(const std::vector<size_t>& ordinals);
  std::vector<Expr> whole_row(const std::vector<size_t>& ordinals, const plan::Columns& given);
  RowExpressions completion();

 private:
  Node bind_values(const ast::Values& values, const std::vector<size_t>& ordinals);
  void set_value(const ast::Expr& expr, size_t ordinal, Column& column, size_t row);
  Expr default_of(size_t ordinal);
  Expr assign(const ast::Expr& value, size_t ordinal, ExpressionBinder& binder);
  std::vector<Expr> assigned_row(const std::vector<ast::Assignment>& assignments, std::vector<Expr> row,
                                 ExpressionBinder& binder);
  std::vector<Expr> with_computed(std::vector<Expr> row);
  Node project(Node rows, std::vector<Expr> exprs);
  Scope scope_of(const std::string& relation, const plan::Columns& columns) const;

  Binder binder_;
  const ObjectInfo& target_;
};

// Without a list of columns, values fill the first ones.
void match_width(std::vector<size_t>& ordinals, size_t values, const ast::Insert& insert,
                 SourceOffset offset) {
  if (values > ordinals.size() || (values < ordinals.size() && !insert.columns.empty())) {
    throw SqlError(
        sqlstate::kSyntaxError, "INSERT has more {}",
        values > ordinals.size() ? "expressions than target columns" : "target columns than expressions")
        .at(offset)
        .with_hint(fmt::format("There are {} columns and {} values.", ordinals.size(), values));
  }
  ordinals.resize(values);
}

bool has_subquery(const ast::ExprPtr& expr) {
  return expr->query || std::ranges::any_of(expr->args, has_subquery);
}

plan::Plan WriteBinder::inserted_rows(const ast::Insert& insert) {
  const ast::Query& source = *insert.source;
  std::vector<size_t> ordinals = given_ordinals(target_, insert.columns);
  const auto* values = std::get_if<ast::Values>(&source.body);
  Node rows;
  if (values && source.with.empty() && source.order_by.empty() && !source.limit && !source.skip) {
    match_width(ordinals, values->rows[0].size(), insert, source.offset);
    rows = bind_values(*values, ordinals);
  } else {
    rows = binder_.bind_query(
        source, nullptr, source.order_by.empty() && !source.limit ? QueryRole::Operand : QueryRole::Final);
    match_width(ordinals, rows.columns.size(), insert, source.offset);
    rows = binder_.convert(std::move(rows), columns_at(ordinals));
    if (target_.is_stream) rows = binder_.order_and_limit(std::move(rows), {}, {}, QueryRole::Final);
  }
  if (ordinals == target_ordinals(target_, {})) return binder_.finish(std::move(rows));
  std::vector<Expr> row = whole_row(ordinals, rows.columns);
  return binder_.finish(project(std::move(rows), std::move(row)));
}

Node WriteBinder::bind_values(const ast::Values& values, const std::vector<size_t>& ordinals) {
  for (const std::vector<ast::ExprPtr>& row : values.rows) {
    if (row.size() == ordinals.size()) continue;
    throw SqlError(sqlstate::kSyntaxError, "VALUES lists must all be the same length")
        .at(row[0]->offset)
        .with_hint(fmt::format("The first has {} values, and this one {}.", ordinals.size(), row.size()));
  }
  if (std::ranges::any_of(values.rows,
                          [](const auto& row) { return std::ranges::any_of(row, has_subquery); })) {
    // Each row is then a query of its own.
    std::vector<Node> rows;
    for (const std::vector<ast::ExprPtr>& row : values.rows) {
      const Scope none;
      ExpressionBinder binder(binder_, none, "VALUES");
      std::vector<Expr> exprs;
      for (size_t c = 0; c < row.size(); ++c) exprs.push_back(assign(*row[c], ordinals[c], binder));
      rows.push_back(project(binder.attach_subqueries(single_row()), std::move(exprs)));
    }
    return Node::make(plan::Union{}, std::move(rows), columns_at(ordinals));
  }

  std::vector<Column> columns;
  columns.reserve(ordinals.size());
  for (const size_t ordinal : ordinals)
    columns.emplace_back(target_.columns[ordinal].type, values.rows.size());
  for (size_t row = 0; row < values.rows.size(); ++row) {
    for (size_t c = 0; c < ordinals.size(); ++c)
      set_value(*values.rows[row][c], ordinals[c], columns[c], row);
  }
  Rows rows{.count = values.rows.size()};
  for (Column& column : columns) rows.columns.push_back(share(std::move(column)));
  return Node::make(plan::Values{std::move(rows)}, {}, columns_at(ordinals));
}

// A plain literal goes straight into its column, since one statement may hold a million.
void WriteBinder::set_value(const ast::Expr& expr, size_t ordinal, Column& column, size_t row) {
  const Type type = column.type();
  const bool is_number = expr.kind == ast::ExprKind::Number && type.is_number() &&
                         (!type.is_integer() || expr.text.find_first_of(".eE") == std::string::npos);
  try {
    if (is_number || expr.kind == ast::ExprKind::String) {
      parse_into(expr.text, binder_.context.zone, column, row);
    } else {
      const Scope none;
      ExpressionBinder binder(binder_, none, "VALUES");
      column.set(row, binder_.build.evaluate(assign(expr, ordinal, binder)).value_or(Value::null(type)));
    }
  } catch (SqlError& error) {
    throw std::move(error)
        .at(expr.offset)
        .with_context(fmt::format("row {}, column {}", row + 1, target_.columns[ordinal].name));
  }
}

Expr WriteBinder::default_of(size_t ordinal) {
  const ColumnInfo& column = target_.columns[ordinal];
  const ColumnExpression* stored = target_.expression_of(column);
  if (!stored || column.computed) return Expr::constant(Value::null(column.type));
  const NameResolver::InDefinition names(binder_.resolver, stored->functions);
  const Scope none;
  ExpressionBinder binder(binder_, none, "DEFAULT");
  // A literal means what it did when it was written.
  const TimeZone writers_zone = std::exchange(binder_.context.zone, stored->zone);
  Expr value = assign(stored->expr(), ordinal, binder);
  binder_.context.zone = writers_zone;
  return value;
}

Expr WriteBinder::assign(const ast::Expr& value, size_t ordinal, ExpressionBinder& binder) {
  if (value.kind == ast::ExprKind::Default) return default_of(ordinal);
  const ColumnInfo& column = target_.columns[ordinal];
  return binder_.build.coerce(binder.bind(value), column.type, Coercion::Assignment,
                              "column \"" + column.name + "\"");
}

std::vector<Expr> WriteBinder::assigned_row(const std::vector<ast::Assignment>& assignments,
                                            std::vector<Expr> row, ExpressionBinder& binder) {
  std::vector<ast::Name> names;
  std::ranges::transform(assignments, std::back_inserter(names), &ast::Assignment::column);
  const std::vector<size_t> ordinals = given_ordinals(target_, names);
  for (size_t i = 0; i < assignments.size(); ++i)
    row[ordinals[i]] = assign(*assignments[i].value, ordinals[i], binder);
  return with_computed(std::move(row));
}

// A computed column reads the given ones, and the computed ones before it.
std::vector<Expr> WriteBinder::with_computed(std::vector<Expr> row) {
  for (size_t ordinal = 0; ordinal < row.size(); ++ordinal) {
    if (!target_.columns[ordinal].computed) continue;
    const ColumnExpression& stored = *target_.expression_of(target_.columns[ordinal]);
    const ast::Expr* formula = &stored.expr();
    Scope scope;
    for (const BoundColumn& column : stored.columns) {
      if (const auto read = target_.find_column(column.number))
        scope.add({.name = column.name, .value = row[*read]});
    }
    const NameResolver::InDefinition names(binder_.resolver, stored.functions);
    ExpressionBinder binder(binder_, scope, "a computed column");
    // The value must not depend on who writes the row.
    const TimeZone writers_zone = std::exchange(binder_.context.zone, stored.zone);
    binder_.build.fixed_zone = stored.zone;
    binder_.in_computed_column = true;
    row[ordinal] = assign(*formula, ordinal, binder);
    binder_.in_computed_column = false;
    binder_.build.fixed_zone.reset();
    binder_.context.zone = writers_zone;
    if (!row[ordinal].is_pure()) {
      throw SqlError(sqlstate::kNotSupported,
                     "computed column \"{}\" cannot read a value that is drawn at random here",
                     target_.columns[ordinal].name)
          .at(formula->offset)
          .with_hint("Give the value in INSERT, or draw it in a subquery.");
    }
    binder.refuse_subqueries(formula->offset);
  }
  return row;
}

plan::Columns WriteBinder::columns_at(const std::vector<size_t>& ordinals) {
  plan::Columns columns;
  for (const size_t ordinal : ordinals) {
    columns.push_back(binder_.columns.make(target_.columns[ordinal].type, target_.columns[ordinal].name));
  }
  return columns;
}

std::vector<Expr> WriteBinder::whole_row(const std::vector<size_t>& ordinals, const plan::Columns& given) {
  std::vector<Expr> row;
  for (const size_t ordinal : target_ordinals(target_, {})) {
    const size_t place = std::ranges::find(ordinals, ordinal) - ordinals.begin();
    row.push_back(place < ordinals.size() ? Expr::of(given[place]) : default_of(ordinal));
  }
  return with_computed(std::move(row));
}

RowExpressions WriteBinder::completion() {
  const std::vector<size_t> given = given_ordinals(target_, {});
  RowExpressions completion{.input = columns_at(given)};
  std::vector<Expr> row(target_.schema().size());
  for (size_t i = 0; i < given.size(); ++i) {
    const ColumnInfo& column = target_.columns[given[i]];
    if (!column.source_name.empty()) completion.input[i].name = column.source_name;
    row[given[i]] = Expr::of(completion.input[i]);
  }
  completion.exprs = with_computed(std::move(row));
  return completion;
}

Node WriteBinder::project(Node rows, std::vector<Expr> exprs) {
  plan::Columns columns;
  for (const Expr& expr : exprs) columns.push_back(binder_.columns.make(expr.type, expr.name));
  return Node::over(std::move(rows), plan::Project{std::move(exprs)}, std::move(columns));
}

plan::Plan WriteBinder::changed_rows(const ast::FromItem& from, const ast::ExprPtr& where,
                                     const std::vector<ast::Assignment>* assignments) {
  Bound table = binder_.bind_from(from, {});
  std::vector<Expr> exprs;
  std::ranges::transform(table.node.columns, std::back_inserter(exprs), Expr::of);
  if (where) {
    ExpressionBinder binder(binder_, table.scope, "WHERE");
    Expr predicate = binder.bind_predicate(*where);
    table.node = plan::filter(binder.attach_subqueries(std::move(table.node)), {std::move(predicate)});
  }
  if (assignments) {
    ExpressionBinder binder(binder_, table.scope, "UPDATE");
    std::ranges::move(assigned_row(*assignments, exprs, binder), std::back_inserter(exprs));
    table.node = binder.attach_subqueries(std::move(table.node));
  }
  return binder_.finish(project(std::move(table.node), std::move(exprs)));
}

Scope WriteBinder::scope_of(const std::string& relation, const plan::Columns& columns) const {
  const InfoPtr schema = binder_.context.catalog.catalog().find(target_.schema_id);
  Scope scope;
  for (const plan::Column& column : columns)
    scope.add(
        {.relation = relation, .name = column.name, .value = Expr::of(column), .schema = schema->own_name});
  return scope;
}

void WriteBinder::bind_on_conflict(const ast::OnConflict& clause, const std::string& relation,
                                   WritePlan& plan) {
  const bool names_key =
      std::ranges::is_permutation(target_ordinals(target_, clause.columns), target_.primary_key);
  if (target_.is_stream || (clause.columns.empty() ? !clause.assignments.empty() : !names_key)) {
    throw SqlError(sqlstate::kInvalidColumnReference, "ON CONFLICT does not name the primary key of \"{}\"",
                   target_.name)
        .at(clause.offset)
        .with_hint(target_.primary_key.empty() ? "It has none."
                                               : "List the key's columns, as in ON CONFLICT (id).");
  }
  plan.on_conflict = clause.assignments.empty() ? WritePlan::OnConflict::Skip : WritePlan::OnConflict::Update;
  if (clause.assignments.empty()) return;

  RowExpressions& update = plan.conflict_update;
  update.input = columns_at(target_ordinals(target_, {}));
  Scope scope = scope_of(relation, update.input);
  std::vector<Expr> row;
  std::ranges::transform(update.input, std::back_inserter(row), Expr::of);
  for (const plan::Column& column : columns_at(target_ordinals(target_, {}))) {
    update.input.push_back(column);
    scope.add(
        {.relation = "excluded", .name = column.name, .value = Expr::of(column), .needs_qualifier = true});
  }
  ExpressionBinder binder(binder_, scope, "ON CONFLICT");
  update.exprs.push_back(clause.where ? binder.bind_predicate(*clause.where) : plan::conjunction({}));
  std::ranges::move(assigned_row(clause.assignments, std::move(row), binder),
                    std::back_inserter(update.exprs));
  binder.refuse_subqueries(clause.offset);
}

void WriteBinder::bind_returning(const std::vector<ast::SelectItem>& items, const std::string& relation,
                                 WritePlan& plan) {
  if (items.empty()) return;
  plan.returning.input = columns_at(target_ordinals(target_, {}));
  const Scope scope = scope_of(relation, plan.returning.input);
  Schema& schema = plan.returned_columns.emplace();
  const auto add = [&](const std::string& name, Expr expr) {
    if (expr.type.is_named_oid())
      expr = binder_.build.coerce(std::move(expr), TypeId::Text, Coercion::Assignment);
    schema.push_back({name, expr.type});
    plan.returning.exprs.push_back(std::move(expr));
  };
  for (const auto& [expr, alias, end] : items) {
    if (expr->kind == ast::ExprKind::Star) {
      for (const Scope::Entry& column : scope.expand(expr->qualifier, expr->offset))
        add(column.name, column.value);
    } else {
      add(alias.text.empty() ? output_name(*expr) : alias.text,
          binder_.build.typed(ExpressionBinder(binder_, scope, "RETURNING").bind_plain(*expr)));
    }
  }
}

template <class Statement>
const std::string& relation_of(const Statement& statement) {
  return statement.alias.text.empty() ? statement.target.name : statement.alias.text;
}

template <class Statement>
WritePlan plan_change(PlanContext& context, const Statement& statement,
                      const std::vector<ast::Assignment>* assignments) {
  WritePlan plan{.target = writable_object(context.catalog, statement.target,
                                           assignments ? "update" : "delete from", true),
                 .removes = true,
                 .adds = assignments != nullptr};
  WriteBinder binder(context, *plan.target);
  plan.rows = binder.changed_rows({.source = statement.target, .alias = statement.alias}, statement.where,
                                  assignments);
  binder.bind_returning(statement.returning, relation_of(statement), plan);
  return plan;
}

}  // namespace

WritePlan plan_write(PlanContext& context, const ast::Insert& insert) {
  WritePlan plan{.target = writable_object(context.catalog, insert.target, "insert into", false),
                 .adds = true};
  WriteBinder binder(context, *plan.target);
  plan.rows = binder.inserted_rows(insert);
  if (insert.on_conflict) binder.bind_on_conflict(*insert.on_conflict, relation_of(insert), plan);
  binder.bind_returning(insert.returning, relation_of(insert), plan);
  return plan;
}

WritePlan plan_write(PlanContext& context, const ast::Update& update) {
  return plan_change(context, update, &update.assignments);
}

WritePlan plan_write(PlanContext& context, const ast::Delete& remove) {
  return plan_change(context, remove, nullptr);
}

std::shared_ptr<const ObjectInfo> writable_object(const Names& catalog, const ast::ObjectName& name,
                                                  std::string_view verb, bool changes_rows) {
  std::shared_ptr<const ObjectInfo> object = catalog.get(name);
  std::string_view why;
  if (object->is_stream && changes_rows) why = "A stream only grows. Use a table for rows that change.";
  if (object->has_connector) why = "Its rows come from its connector.";
  if (!object->is_base()) why = "Its rows come from its query. Write to what that reads.";
  if (object->kind > ObjectKind::Sink) why = "It has no rows.";
  if (object->is_system) why = "The server keeps it.";
  if (why.empty()) return object;
  throw SqlError(sqlstate::kWrongObjectType, "cannot {} {} \"{}\"", verb, kind_name(object->kind),
                 object->name)
      .at(name.offset)
      .with_hint(std::string(why));
}

std::vector<size_t> target_ordinals(const ObjectInfo& target, const std::vector<ast::Name>& names) {
  std::vector<size_t> ordinals;
  for (const ast::Name& name : names) {
    const size_t ordinal = target.ordinal_of(name);
    if (std::ranges::find(ordinals, ordinal) != ordinals.end()) {
      throw SqlError(sqlstate::kDuplicateColumn, "column \"{}\" specified more than once", name.text)
          .at(name.offset)
          .with_hint("Name each column once.");
    }
    ordinals.push_back(ordinal);
  }
  for (size_t ordinal = 0; names.empty() && ordinal < target.columns.size(); ++ordinal) {
    if (!target.columns[ordinal].hidden) ordinals.push_back(ordinal);
  }
  return ordinals;
}

std::vector<size_t> given_ordinals(const ObjectInfo& target, const std::vector<ast::Name>& names) {
  std::vector<size_t> ordinals = target_ordinals(target, names);
  const auto is_computed = [&](size_t ordinal) { return target.columns[ordinal].computed; };
  for (size_t i = 0; i < names.size(); ++i) {
    if (!is_computed(ordinals[i])) continue;
    throw SqlError(sqlstate::kGeneratedColumn, "column \"{}\" is computed, and cannot be written",
                   names[i].text)
        .at(names[i].offset)
        .with_hint("Leave it out, and write the columns that it is computed from.");
  }
  std::erase_if(ordinals, is_computed);
  return ordinals;
}

RowExpressions plan_defaults(PlanContext& context, const ObjectInfo& target,
                             const std::vector<size_t>& ordinals) {
  WriteBinder binder(context, target);
  RowExpressions defaults{.input = binder.columns_at(ordinals)};
  defaults.exprs = binder.whole_row(ordinals, defaults.input);
  return defaults;
}

RowExpressions plan_completion(PlanContext& context, const ObjectInfo& target) {
  return WriteBinder(context, target).completion();
}

}  // namespace weir
