#include <algorithm>
#include <utility>

#include "common/strings.h"
#include "common/text/identifiers.h"
#include "planner/catalog/catalog.h"
#include "planner/pg_catalog/relations.h"

// The class Names, and search paths.
namespace weir {
namespace {

SqlError in_built_in_schema(const std::string& schema, SourceOffset offset) {
  return SqlError(sqlstate::kInsufficientPrivilege, "the schema \"{}\" is the server's own", schema)
      .at(offset)
      .with_hint("Leave the schema out, or name one of your own.");
}

}  // namespace

Names::Names(const Catalog& catalog, std::vector<std::string> search_path, ObjectId temporary_schema)
    : catalog_(&catalog), search_path_(std::move(search_path)), temporary_schema_(temporary_schema) {}

const Catalog& Names::catalog() const { return *catalog_; }

InfoPtr Names::find_schema(std::string_view name) const {
  return name == kTemporarySchemaName ? catalog_->find(temporary_schema_)
                                      : catalog_->find(Catalog::kSchemas, name);
}

void Names::check_usable(const ObjectInfo& schema, SourceOffset offset) const {
  if (schema.id == temporary_schema_) return;
  if (schema.is_temporary) {
    throw SqlError(sqlstate::kNotSupported, "cannot access temporary tables of other sessions")
        .at(offset)
        .with_hint("This session's own are in pg_temp.");
  }
  if (may_use(schema)) return;
  throw SqlError(sqlstate::kInsufficientPrivilege, "permission denied for schema {}", schema.name)
      .at(offset)
      .with_hint(fmt::format("Its owner can GRANT USAGE ON SCHEMA {}.", quote_name_if_needed(schema.name)));
}

std::vector<InfoPtr> Names::schemas_on_path() const {
  std::vector<InfoPtr> schemas;
  for (const std::string& name : search_path_) {
    InfoPtr schema = find_schema(name);
    const bool is_usable =
        schema && (schema->is_temporary ? schema->id == temporary_schema_ : may_use(*schema));
    if (is_usable && std::ranges::count(schemas, schema) == 0) schemas.push_back(std::move(schema));
  }
  return schemas;
}

std::vector<InfoPtr> Names::searched_schemas() const {
  std::vector<InfoPtr> schemas = schemas_on_path();
  if (InfoPtr own = catalog_->find(temporary_schema_); own && std::ranges::count(schemas, own) == 0)
    schemas.insert(schemas.begin(), std::move(own));
  return schemas;
}

InfoPtr Names::find(const ast::ObjectName& name) const {
  if (!name.schema.empty()) {
    const InfoPtr schema = find_schema(name.schema);
    if (!schema) return nullptr;
    check_usable(*schema, name.offset);
    return catalog_->find(schema->id, name.name);
  }
  for (const InfoPtr& schema : searched_schemas()) {
    if (InfoPtr object = catalog_->find(schema->id, name.name)) return object;
  }
  return nullptr;
}

std::string Names::hint_for_missing(const ast::ObjectName& name) const {
  if (is_pg_schema(name.schema)) return "pg_class lists the relations of PostgreSQL's catalog that Weir has.";
  if (!name.schema.empty() && name.schema != kTemporarySchemaName && !find_schema(name.schema))
    return fmt::format("There is no schema \"{}\".", name.schema);
  std::vector<std::string> names;
  for (const InfoPtr& object : catalog_->objects()) {
    const InfoPtr schema = catalog_->find(object->schema_id);
    if (!schema || (object->is_temporary ? schema->id != temporary_schema_ : !may_use(*schema))) continue;
    if (object->own_name == name.name) return fmt::format("Did you mean \"{}.{}\"?", schema->name, name.name);
    names.push_back(object->name);
  }
  const std::string hint = suggest(name.schema == kPublicSchemaName ? name.name : as_written(name), names);
  return hint.empty() ? "SHOW STREAMS, SHOW TABLES and SHOW VIEWS list what there is." : hint;
}

InfoPtr Names::get(const ast::ObjectName& name) const {
  if (InfoPtr object = find(name)) return object;
  const bool is_built_in = is_pg_schema(name.schema) && pg::find_relation(name.schema, name.name);
  throw SqlError(sqlstate::kUndefinedTable, "relation \"{}\" {}", as_written(name),
                 is_built_in ? "can only be read by a query" : "does not exist")
      .at(name.offset)
      .with_hint(hint_for_missing(name));
}

InfoPtr Names::get_schema(const ast::Name& name) const {
  if (InfoPtr schema = find_schema(name.text)) return schema;
  if (is_pg_schema(name.text)) throw in_built_in_schema(name.text, name.offset);
  std::vector<std::string> names;
  for (const InfoPtr& schema : catalog_->members_of(Catalog::kSchemas)) names.push_back(schema->name);
  const std::string hint = suggest(name.text, names);
  throw SqlError(sqlstate::kUndefinedSchema, "schema \"{}\" does not exist", name.text)
      .at(name.offset)
      .with_hint(hint.empty() ? "CREATE SCHEMA makes one." : hint);
}

ObjectId Names::schema_for(const ast::ObjectName& name, bool is_temporary) const {
  if (name.schema == kTemporarySchemaName || (is_temporary && name.schema.empty())) return temporary_schema_;
  if (name.schema.empty()) {
    for (const std::string& candidate : search_path_) {
      if (candidate == kTemporarySchemaName) return temporary_schema_;
      const InfoPtr schema = find_schema(candidate);
      if (schema && !schema->is_system && !schema->is_temporary && may_use(*schema)) return schema->id;
    }
    throw SqlError(sqlstate::kUndefinedSchema, "no schema has been selected to create in")
        .at(name.offset)
        .with_hint("Write the schema before the name, or SET search_path to a schema that exists.");
  }
  const InfoPtr schema = get_schema({name.schema, name.offset});
  if (schema->is_system) throw in_built_in_schema(name.schema, name.offset);
  if (schema->is_temporary) {
    check_usable(*schema, name.offset);
  } else if (is_temporary) {
    throw SqlError(sqlstate::kInvalidTableDefinition,
                   "cannot create temporary relation in non-temporary schema")
        .at(name.offset)
        .with_hint("Leave the schema out.");
  }
  return schema->id;
}

std::string as_written(const ast::ObjectName& name) {
  return name.schema.empty() ? name.name : name.schema + "." + name.name;
}

std::vector<std::string> parse_search_path(std::string_view setting, std::string_view user) {
  std::vector<std::string> schemas;
  bool is_quoted = false;
  std::string name;
  const auto finish = [&] {
    // The first role shares its name with the server's own schema, which is no home for its objects.
    if (name == "$user") name = user == kFirstRole ? "" : user;
    if (!name.empty()) schemas.push_back(std::exchange(name, {}));
  };
  for (size_t i = 0; i < setting.size(); ++i) {
    const std::string_view rest = setting.substr(i);
    if (is_quoted && rest.starts_with("\"\"")) {
      name += setting[i++];
    } else if (rest[0] == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted) {
      name += rest[0];
    } else if (rest[0] == ',') {
      finish();
    } else {
      name += ascii_lower(trim_space(rest.substr(0, 1)));
    }
  }
  finish();
  return schemas;
}

}  // namespace weir
