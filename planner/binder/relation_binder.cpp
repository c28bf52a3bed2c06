#include <algorithm>
#include <utility>

#include "planner/binder/binder.h"

// A name in FROM: a WITH query, a view, or an object that holds rows.
namespace weir {

using plan::Expr;
using plan::Node;

Bound name_rows(Node rows, const std::string& relation, const std::vector<ast::Name>& aliases) {
  plan::Columns named = rows.columns;
  rename(named, aliases);
  Bound bound{std::move(rows), {}};
  bound.scope.add_relation(relation, named);
  return bound;
}

void Binder::check_readable(const ObjectInfo& object, SourceOffset offset) const {
  if (object.kind >= ObjectKind::Sink) {
    throw SqlError(sqlstate::kWrongObjectType, "{} \"{}\" cannot be read", kind_name(object.kind),
                   object.name)
        .at(offset)
        .with_hint(object.kind == ObjectKind::Index ? "Read its table."
                                                    : "Make its query a materialized view, and read that.");
  }
  if (object.is_system && !object.is_stream && mode == QueryMode::Continuous) {
    throw SqlError(sqlstate::kNotSupported, "{} cannot be read by a continuous query", object.name)
        .at(offset)
        .with_hint("Read it with a plain SELECT.");
  }
  try {
    if (resolver.is_outermost()) context.check_read(object);
  } catch (SqlError& error) {
    throw std::move(error).at(offset);
  }
}

Bound Binder::bind_named(const ast::ObjectName& name, const ast::FromItem& item) {
  const std::string& relation = item.alias.text.empty() ? name.name : item.alias.text;
  for (auto table = common_tables_; table && name.schema.empty(); table = table->earlier) {
    if (table->definition.name.text != name.name) continue;
    Node node = bind_definition(*table->definition.query, table->earlier, table->outer);
    rename(node.columns, table->definition.column_aliases);
    return name_rows(std::move(node), relation, item.column_aliases);
  }

  NameResolver::Found found = resolver.find_relation(name);
  Bound bound;
  std::vector<size_t> places;  // of the text's columns, among the node's
  std::vector<size_t> known;   // of the same, among those of the binding
  size_t hidden = 0;
  if (const InfoPtr& object = found.object) {
    check_readable(*object, name.offset);
    depend_on(object);
    for (size_t c = 0; c < found.columns.size(); ++c) {
      const std::optional<size_t> ordinal = object->find_column(found.columns[c].number);
      if (!ordinal) continue;
      places.push_back(*ordinal);
      known.push_back(c);
      hidden += object->columns[*ordinal].hidden ? 1 : 0;
    }
    if (object->kind == ObjectKind::View || (object->kind == ObjectKind::MaterializedView &&
                                             mode == QueryMode::OneShot && context.reads_as_query(*object))) {
      bound.node = bind_view(*object, name.offset);
    } else {
      std::vector<size_t> ordinals = places;
      std::ranges::sort(ordinals);
      for (size_t& place : places) place = std::ranges::lower_bound(ordinals, place) - ordinals.begin();
      bound.node = scan(object, std::move(ordinals));
    }
  } else if (const pg::Relation* built_in = pg::find_relation(name.schema, name.name)) {
    bound.node = bind_pg_relation(*built_in, name.offset);
    found.schema = built_in->schema_name;
    for (const plan::Column& column : bound.node.columns) {
      places.push_back(places.size());
      found.columns.push_back({.name = column.name});
    }
    known = places;
  } else {
    // It is there, but a function's body and a column's default are bound to no relation.
    throw SqlError(sqlstate::kNotSupported, "a subquery cannot read \"{}\" here",
                   context.catalog.get(name)->name)
        .at(name.offset)
        .with_hint("Read it in the query, and pass the value on.");
  }

  plan::Columns named;
  for (size_t c = 0; c < places.size(); ++c) {
    named.push_back(bound.node.columns[places[c]]);
    named.back().name = found.columns[known[c]].name;
  }
  plan::Columns visible(named.begin(), named.end() - static_cast<ptrdiff_t>(hidden));
  rename(visible, item.column_aliases);
  std::ranges::copy(visible, named.begin());
  for (size_t c = 0; c < named.size(); ++c) {
    Scope::Entry entry{relation, named[c].name, Expr::of(named[c]), c >= visible.size()};
    if (item.alias.text.empty()) entry.schema = found.schema;
    if (found.noted) entry.origin = {*found.noted, known[c]};
    // Aliases go by place, so each needs its column.
    if (c < item.column_aliases.size()) {
      resolver.note_use(entry, item.offset, NameUses::Mention::Kind::Merged);
      entry.origin.reset();
    }
    bound.scope.add(std::move(entry));
  }
  return bound;
}

Node Binder::bind_view(const ObjectInfo& view, SourceOffset offset) {
  Node rows;
  try {
    const NameResolver::InDefinition names(resolver, view.bindings);
    rows = bind_definition(*view.create().query, nullptr, nullptr);
    WEIR_ASSERT(rows.columns.size() == view.columns.size());
    for (size_t c = 0; c < rows.columns.size(); ++c) rows.columns[c].name = view.columns[c].name;
  } catch (SqlError& error) {
    // Its position is one in the view's own text.
    error.offset = offset;
    if (error.context.empty()) error.context = fmt::format("in view \"{}\"", view.name);
    throw;
  }
  if (context.setting("is_superuser") == "on") return rows;
  plan::Project barrier{.hides_rows = true};
  std::ranges::transform(rows.columns, std::back_inserter(barrier.exprs), Expr::of);
  return Node::over(std::move(rows), std::move(barrier));
}

Node Binder::bind_definition(const ast::Query& query, std::shared_ptr<const CommonTable> visible,
                             const Scope* outer) {
  std::swap(common_tables_, visible);
  ++expansions;
  Node node = bind_query(query, outer, QueryRole::Inner);
  --expansions;
  common_tables_ = std::move(visible);
  return node;
}

Node Binder::scan(InfoPtr object, std::vector<size_t> ordinals) {
  const auto reads_it = [&](const plan::Input& input) { return input.object->id == object->id; };
  plan::Scan scan{.input = static_cast<size_t>(std::ranges::find_if(inputs_, reads_it) - inputs_.begin()),
                  .ordinals = std::move(ordinals),
                  .is_stream = object->is_stream,
                  .is_base = object->is_base(),
                  .is_snapshot = !object->is_stream && mode == QueryMode::OneShot};
  plan::Columns scanned;
  for (const size_t ordinal : scan.ordinals) {
    const ColumnInfo& column = object->columns[ordinal];
    scanned.push_back(columns.make(column.type, column.name));
    if (column.time_offset) scan.time_offsets[scanned.back().id] = *column.time_offset;
  }
  const size_t shown = std::ranges::count(object->columns, false, &ColumnInfo::hidden);
  if (scan.input == inputs_.size()) inputs_.push_back({.object = std::move(object), .shown_columns = shown});
  return Node::make(std::move(scan), {}, std::move(scanned));
}

}  // namespace weir
