#include "planner/binder/name_resolver.h"

#include <algorithm>

#include "planner/pg_catalog/relations.h"

namespace weir {
namespace {

size_t place_of(const Bindings& bindings, const ast::ObjectName& name) {
  const auto spells_it = [&](const Binding& binding) {
    return binding.name == name.name && binding.schema == name.schema;
  };
  return std::ranges::find_if(bindings, spells_it) - bindings.begin();
}

Binding binding_to(const Catalog& catalog, const ObjectInfo& object, const ast::ObjectName& name) {
  const InfoPtr schema = catalog.find(object.schema_id);
  Binding binding{name.schema, name.name, object.id};
  if (schema) binding.found_in = schema->is_temporary ? kTemporarySchemaName : schema->own_name;
  if (object.kind == ObjectKind::Function) return binding;
  binding.columns.reserve(object.columns.size());
  for (const ColumnInfo& column : object.columns) binding.columns.push_back({column.number, column.name});
  return binding;
}

void find_calls(NameResolver& resolver, const ast::Expr& expr) {
  if (expr.kind == ast::ExprKind::Call) resolver.find_function(expr.text, expr.offset);
  for (const ast::ExprPtr& arg : expr.args) find_calls(resolver, *arg);
}

}  // namespace

NameResolver::Found NameResolver::find(const ast::ObjectName& name, bool is_built_in) {
  const Catalog& catalog = context_.catalog.catalog();
  NameUses* uses = stored_ ? nullptr : context_.uses;
  if (!stored_ && !(uses && uses->is_settled)) {
    InfoPtr object = is_built_in ? nullptr : context_.catalog.find(name);
    if (!object) return {};
    Binding binding = binding_to(catalog, *object, name);
    if (!uses)
      return {std::move(object), std::move(binding.found_in), std::nullopt, std::move(binding.columns)};
    if (place_of(uses->bindings, name) == uses->bindings.size()) uses->bindings.push_back(std::move(binding));
  }
  const Bindings& bindings = uses ? uses->bindings : *stored_;
  const size_t place = place_of(bindings, name);
  if (place == bindings.size()) return {};
  const Binding& binding = bindings[place];
  Found found{catalog.find(binding.object), binding.found_in, std::nullopt, binding.columns};
  if (!found.object)
    throw SqlError(sqlstate::kUndefinedTable, "\"{}\" has been dropped", name.name).at(name.offset);
  if (!uses) return found;
  found.noted = place;
  uses->mentions.push_back({NameUses::Mention::Kind::Object, name.offset, place});
  return found;
}

NameResolver::Found NameResolver::find_relation(const ast::ObjectName& name) {
  return find(name, pg::find_relation(name.schema, name.name) != nullptr);
}

InfoPtr NameResolver::find_function(const std::string& name, SourceOffset offset) {
  InfoPtr object = find({"", function_name(name), offset}, is_built_in(context_.functions, name)).object;
  // A quoted name may have dots of its own.
  for (size_t dot = name.find('.'); !object && dot != std::string::npos; dot = name.find('.', dot + 1))
    object = find({name.substr(0, dot), function_name(name.substr(dot + 1)), offset}, false).object;
  return object && object->kind == ObjectKind::Function ? object : nullptr;
}

void NameResolver::note_use(const Scope::Entry& column, SourceOffset offset, NameUses::Mention::Kind kind) {
  if (stored_ || !context_.uses) return;
  NameUses::Mention mention{.kind = kind, .offset = offset, .relation = column.relation, .name = column.name};
  if (column.origin) {
    std::tie(mention.binding, mention.column) = *column.origin;
    context_.uses->bindings[*mention.binding].columns[mention.column].is_used = true;
  }
  context_.uses->mentions.push_back(std::move(mention));
}

Bindings functions_called(const PlanContext& context, const ast::Expr& expr) {
  NameUses uses;
  PlanContext noting = context;
  noting.uses = &uses;
  NameResolver resolver(noting);
  find_calls(resolver, expr);
  return std::move(uses.bindings);
}

}  // namespace weir
