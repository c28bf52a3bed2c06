#include <algorithm>

#include "parser/parser.h"
#include "planner/binder/expression_binder.h"
#include "planner/pg_catalog/functions.h"
#include "planner/pg_catalog/relations.h"

// The relations, functions and types of PostgreSQL's catalog.
namespace weir {

using plan::Expr;
using plan::Node;

namespace {

const pg::Contents& contents_of(const PlanContext& context) {
  static const pg::Contents none;
  return context.pg_catalog ? context.pg_catalog() : none;
}

}  // namespace

Expr ExpressionBuilder::directory(std::string_view topic) {
  const pg::Contents& contents = contents_of(context_);
  if (topic == "query" && contents.queries)
    return Expr::constant({TypeId::Bytea, pack_text_map(contents.queries())});
  const auto& directories = contents.directories;
  const auto found = directories.find(topic);
  return Expr::constant({TypeId::Bytea, found == directories.end() ? "" : pack_text_map(found->second)});
}

Expr ExpressionBuilder::catalog_entry(std::string_view topic, Expr key) {
  return call("catalog entry", directory(topic), coerce(std::move(key), TypeId::Text, Coercion::Assignment));
}

Expr ExpressionBuilder::name_of_oid(Expr oid) {
  const std::string topic = oid.type.name();
  const Expr number =
      coerce(coerce(std::move(oid), TypeId::Oid, Coercion::Implicit), TypeId::Text, Coercion::Assignment);
  return coalesce({catalog_entry(topic, duplicate(number)), number});
}

Expr ExpressionBuilder::oid_of_name(Expr name, Type type, bool must_exist) {
  constexpr const char* kKinds[] = {"relation", "type", "schema", "function"};
  const char* kind = kKinds[static_cast<int>(type.id) - static_cast<int>(TypeId::RegClass)];
  const SourceOffset offset = name.offset;
  Expr oid = call(
      "catalog oid",
      {directory("to_" + type.name()), std::move(name), Expr::constant(Value::text(must_exist ? kind : ""))},
      offset);
  return coerce(std::move(oid), type, Coercion::Explicit);
}

void ExpressionBinder::refuse_catalog_unless_one_shot(std::string_view what) const {
  if (binder_.mode == QueryMode::OneShot && !binder_.in_computed_column && !binder_.in_default) return;
  throw SqlError(sqlstate::kNotSupported, "{} cannot be used in a continuous query or a column's definition",
                 what)
      .with_hint("It reads the catalog as it is now, which only a plain SELECT or a write can do.");
}

std::optional<Expr> ExpressionBinder::bind_catalog_call(const ast::Expr& expr, std::vector<Expr>& args) {
  if (expr.text == "catalog entry" && args.size() == 2 && expr.args[0]->kind == ast::ExprKind::String) {
    refuse_catalog_unless_one_shot("the catalog");
    return build_.catalog_entry(expr.args[0]->text, std::move(args[1]));
  }
  const std::optional<pg::Function> function = pg::find_function(expr.text, args.size());
  if (!function) return std::nullopt;
  refuse_catalog_unless_one_shot(expr.text + "()");
  for (size_t i = 0; i < args.size(); ++i) {
    const Type wanted = function->parameters[i].type;
    if (wanted.is_oid())
      args[i] = build_.coerce(std::move(args[i]), wanted, Coercion::Assignment, "this argument");
  }
  return expand_at(expr, {expr.text + "()", function->parameters, *function->body, function->result, {}},
                   std::move(args));
}

Node Binder::bind_pg_relation(const pg::Relation& relation, SourceOffset offset) {
  if (mode == QueryMode::Continuous) {
    throw SqlError(sqlstate::kNotSupported, "{} cannot be read by a continuous query", relation.name)
        .at(offset)
        .with_hint("Read it with a plain SELECT.");
  }
  plan::Columns result;
  for (const Field& field : relation.schema()) result.push_back(columns.make(field.type, field.name));
  if (relation.query.empty())
    return Node::make(plan::Values{relation.rows(contents_of(context))}, {}, result);
  const Bindings none;
  const NameResolver::InDefinition names(resolver, none);
  return convert(bind_definition(*parse_query(relation.query), nullptr, nullptr), result);
}

Node Binder::with_names_for_oids(Node node) {
  const auto is_named = [](const plan::Column& column) { return column.type.is_named_oid(); };
  if (std::ranges::none_of(node.columns, is_named)) return node;
  plan::Columns shown = node.columns;
  for (plan::Column& column : shown) column.type = is_named(column) ? TypeId::Text : column.type;
  return convert(std::move(node), shown);
}

}  // namespace weir
