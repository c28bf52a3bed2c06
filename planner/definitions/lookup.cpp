#include "planner/definitions/lookup.h"

#include "common/strings.h"
#include "planner/pg_catalog/relations.h"

namespace weir::definitions {

InfoPtr find_named(Definer& definer, ObjectKind kind, const ast::ObjectName& name, bool if_exists) {
  const Names& names = definer.context.catalog;
  const bool is_schema = kind == ObjectKind::Schema;
  if (InfoPtr object = is_schema ? names.find_schema(name.name) : names.find(name)) return object;
  if (if_exists) {
    definer.notify(
        Notice(sqlstate::kNotice, "{} \"{}\" does not exist, skipping", kind_name(kind), as_written(name)));
    return nullptr;
  }
  if (is_schema) return names.get_schema({name.name, name.offset});
  if (!name.schema.empty() && !is_pg_schema(name.schema) && name.schema != kTemporarySchemaName)
    names.get_schema({name.schema, name.offset});
  if (kind != ObjectKind::Function) return names.get(name);
  throw SqlError(sqlstate::kUndefinedFunction, "function {} does not exist", as_written(name))
      .at(name.offset)
      .with_hint("Only a function made by CREATE FUNCTION can be dropped or changed.");
}

void check_kind(const ObjectInfo& object, ObjectKind kind, std::string_view verb, SourceOffset offset) {
  if (object.kind == kind) return;
  throw SqlError(sqlstate::kWrongObjectType, "\"{}\" is not {} {}", object.name,
                 kind == ObjectKind::Index ? "an" : "a", kind_name(kind))
      .at(offset)
      .with_hint(fmt::format("Use {} {}.", verb, ascii_upper(kind_name(object.kind))));
}

SqlError cannot(std::string_view what, const ObjectInfo& object, std::string hint) {
  return SqlError(sqlstate::kWrongObjectType, "cannot {} {}", what, describe(object))
      .with_hint(std::move(hint));
}

void check_can_create_in(Definer& definer, ObjectId schema) {
  if (schema != definer.context.catalog.temporary_schema())
    definer.check_create(*definer.catalog.find(schema));
}

void check_name_is_free(const Catalog& catalog, ObjectId schema, const std::string& name,
                        SourceOffset offset) {
  if (const InfoPtr existing = catalog.find(schema, name)) {
    if (existing->kind == ObjectKind::Function) {
      throw SqlError(sqlstate::kDuplicateFunction, "function {} already exists", existing->name)
          .at(offset)
          .with_hint("Use CREATE OR REPLACE FUNCTION, or choose another name.");
    }
    throw SqlError(sqlstate::kDuplicateTable, "{} already exists", describe(*existing))
        .at(offset)
        .with_hint(fmt::format("DROP {} {} first, or choose another name.",
                               ascii_upper(kind_name(existing->kind)), existing->name));
  }
}

void check_schema_name(const Catalog& catalog, const ast::Name& name) {
  if (name.text.starts_with("pg_")) {
    throw SqlError(sqlstate::kReservedName, "unacceptable schema name \"{}\"", name.text)
        .at(name.offset)
        .with_hint("The prefix \"pg_\" is reserved for system schemas.");
  }
  if (!is_pg_schema(name.text) && !catalog.find(Catalog::kSchemas, name.text)) return;
  throw SqlError(sqlstate::kDuplicateSchema, "schema \"{}\" already exists", name.text)
      .at(name.offset)
      .with_hint("Choose another name.");
}

void refuse_built_in_function(const Functions& functions, const ast::Name& name) {
  if (!is_built_in(functions, name.text)) return;
  throw SqlError(sqlstate::kDuplicateFunction, "{} is a built-in function", name.text)
      .at(name.offset)
      .with_hint("Choose another name.");
}

std::string describe(const ObjectInfo& object) {
  return fmt::format("{} \"{}\"", kind_name(object.kind), object.name);
}

}  // namespace weir::definitions
