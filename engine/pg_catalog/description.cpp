#include "engine/pg_catalog/description.h"

#include <algorithm>

#include "common/columns/array.h"
#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/text/identifiers.h"
#include "executor/expressions/function_library.h"
#include "planner/definitions/script.h"
#include "planner/pg_catalog/relations.h"

namespace weir {
namespace {

using pg::Record;
using std::to_string;

constexpr Oid kFirstRoleOid = 10;
constexpr Oid kSystemTables = 13'000;
constexpr Oid kUsersObjects = 16'384;
constexpr Oid kArrayInput = 750;

// Those of the relations that list them.
constexpr Oid kClassOfRelations = 1259;
constexpr Oid kClassOfFunctions = 1255;
constexpr Oid kClassOfSchemas = 2615;

// An object has a run of oids: its own, and those of its primary key's index and constraint.
constexpr Oid kKeyIndex = 1;
constexpr Oid kKeyConstraint = 2;
constexpr Oid kOidsOfObject = 3;

struct Named {
  Oid oid;
  std::string_view name;
};

constexpr Oid kPublicSchemaOid = 2200;
constexpr Named kPgSchemas[] = {{11, "pg_catalog"}, {12'000, "information_schema"}};
constexpr Named kHeap{2, "heap"};
constexpr Named kBtree{403, "btree"};
constexpr Named kStream{12'998, "stream"};

std::string flag(bool value) { return value ? "t" : "f"; }

Oid oid_of(const ObjectInfo& info) {
  if (info.id == Catalog::kPublicSchema) return kPublicSchemaOid;
  if (info.id == Catalog::kFirstRoleId) return kFirstRoleOid;
  const auto id = static_cast<Oid>(info.id);
  return info.id < Catalog::kFirstUserId ? kSystemTables + id : kUsersObjects + id * kOidsOfObject;
}

std::string array_text(const std::vector<std::string>& items) {
  std::string array;
  for (const std::string& item : items) append_element(Value::text(item), array);
  return format_value({array_of(TypeId::Text), array}, TimeZone());
}

// A stream that takes rows is a table to PostgreSQL's tools, and one that a query fills a materialized view.
std::string relkind_of(const ObjectInfo& info) {
  return info.kind == ObjectKind::View ? "v" : info.has_query ? "m" : "r";
}

// Such as reader=ar/owner.
std::string acl_of(const ObjectInfo& info) {
  const Grants& grants = info.grants;
  constexpr std::pair<Privilege, char> kLetters[] = {{Privilege::Insert, 'a'},   {Privilege::Select, 'r'},
                                                     {Privilege::Update, 'w'},   {Privilege::Delete, 'd'},
                                                     {Privilege::Truncate, 'D'}, {Privilege::Usage, 'U'},
                                                     {Privilege::Create, 'C'}};
  constexpr uint8_t kOfSchemas =
      static_cast<uint8_t>(Privilege::Usage) | static_cast<uint8_t>(Privilege::Create);
  std::vector<std::string> items;
  const auto add = [&](const std::string& role, uint8_t bits) {
    std::string& item = items.emplace_back(role == kEveryRole ? "=" : quote_name_if_needed(role) + "=");
    for (const auto& [privilege, letter] : kLetters) {
      if ((bits & static_cast<uint8_t>(privilege)) != 0) item += letter;
    }
    item += "/" + quote_name_if_needed(grants.owner);
  };
  add(grants.owner,
      info.kind == ObjectKind::Schema ? kOfSchemas : static_cast<uint8_t>(Privilege::Any) ^ kOfSchemas);
  for (const auto& [role, bits] : grants.by_role) add(role, bits);
  return array_text(items);
}

class Describer {
 public:
  Describer(const Names& names, const Privileges& reader, const BytesOf& bytes_of)
      : names_(names), catalog_(names.catalog()), reader_(reader), bytes_of_(bytes_of) {}

  pg::Contents describe(const Settings& settings) && {
    add_server(settings);
    add_types();
    add_roles();
    add_search_path();
    for (const InfoPtr& schema : catalog_.members_of(Catalog::kSchemas)) {
      if (!schema->is_temporary || schema->id == names_.temporary_schema()) add_schema(*schema);
    }
    contents_.queries = [names = names_, views = std::move(views_)] {
      FunctionLibrary functions{FunctionContext()};
      TextMap queries;
      for (const InfoPtr& view : views)
        queries.emplace(to_string(oid_of(*view)), " " + query_text_of(names, functions, *view) + ";");
      return queries;
    };
    note("size", "weir", to_string(total_bytes_));
    return std::move(contents_);
  }

 private:
  Record& add(std::string_view relation, Record record) {
    return contents_.relations[relation].emplace_back(std::move(record));
  }
  // The first one counts.
  void note(const std::string& topic, std::string key, std::string value) {
    contents_.directories[topic].emplace(std::move(key), std::move(value));
  }
  void note_name(const std::string& type, Oid oid, const std::string& name) {
    note(type, to_string(oid), name);
    note("to_" + type, name, to_string(oid));
  }

  void note_schema(Oid oid, const std::string& name) {
    note_name("regnamespace", oid, quote_name_if_needed(name));
    note("schema", name, to_string(oid));
  }
  // `type` is regclass or regproc. The first spelling is the one that is shown.
  void note_spellings(const std::string& type, Oid oid, Named schema, const std::string& name,
                      bool is_visible) {
    const std::string own = quote_name_if_needed(name);
    const std::string qualified = fmt::format("{}.{}", quote_name_if_needed(schema.name), own);
    note("is visible", to_string(oid), flag(is_visible));
    if (is_visible) note_name(type, oid, own);
    note_name(type, oid, qualified);
    note_name(type, oid, fmt::format("{}.{}", ast::kDatabase, qualified));
    if (schema.name.starts_with(kTemporarySchemaName))
      note_name(type, oid, fmt::format("{}.{}", kTemporarySchemaName, own));
  }
  void note_privileges(const ObjectInfo& info) {
    for (const auto& [word, privilege] : kPrivilegeNames) {
      if (reader_.has(privilege, info)) note("privilege", fmt::format("{} {}", oid_of(info), word), "t");
    }
  }
  // `place` is a column's, from 1, or 0 for the object itself.
  void add_comment(const ObjectInfo& info, size_t place, const std::string& text) {
    if (text.empty()) return;
    const Oid listed_in = info.kind == ObjectKind::Schema     ? kClassOfSchemas
                          : info.kind == ObjectKind::Function ? kClassOfFunctions
                                                              : kClassOfRelations;
    add("pg_description", {{"objoid", to_string(oid_of(info))},
                           {"classoid", to_string(listed_in)},
                           {"objsubid", to_string(place)},
                           {"description", text}});
    note("comment", fmt::format("{} {}", oid_of(info), place), text);
  }

  std::string owner_of(const ObjectInfo& info) const {
    const InfoPtr role = catalog_.find(Catalog::kRoles, info.grants.owner);
    return to_string(role ? oid_of(*role) : kFirstRoleOid);
  }

  // Whether the name alone finds what that schema has under it.
  bool is_visible(Named schema, const std::string& name) const {
    if (pg::find_relation("", name)) return schema.name == "pg_catalog";
    for (const InfoPtr& searched : searched_) {
      if (oid_of(*searched) == schema.oid) return true;
      if (catalog_.find(searched->id, name)) return false;
    }
    return false;
  }

  void add_search_path() {
    std::vector<std::string> path;
    for (const InfoPtr& schema : names_.schemas_on_path()) path.push_back(schema->name);
    note("path", "false", array_text(path));
    const bool starts_temporary = searched_.size() > path.size();
    path.insert(path.begin(), "pg_catalog");
    if (starts_temporary) path.insert(path.begin(), searched_[0]->name);
    note("path", "true", array_text(path));
  }

  void add_schema(const ObjectInfo& schema) {
    const Named named{oid_of(schema), schema.name};
    Record& record =
        add("pg_namespace",
            {{"oid", to_string(named.oid)}, {"nspname", schema.name}, {"nspowner", owner_of(schema)}});
    if (!schema.grants.by_role.empty()) record.emplace_back("nspacl", acl_of(schema));
    note_schema(named.oid, schema.name);
    if (schema.is_temporary) note_schema(named.oid, std::string(kTemporarySchemaName));
    note_privileges(schema);
    add_comment(schema, 0, schema.comment);
    for (const InfoPtr& member : catalog_.members_of(schema.id)) {
      if (member->is_system) {
        note("privilege", fmt::format("{} select", oid_of(*member)), "t");
        add_relation(oid_of(*member), named, member->own_name, member->schema(), {{"relkind", "v"}});
      } else if (member->kind == ObjectKind::Function) {
        add_function(named, *member);
      } else if (member->kind < ObjectKind::Sink && reader_.has(Privilege::Any, *member)) {
        add_object(named, *member);
        if (member->has_query) views_.push_back(member);
      }
    }
  }

  void add_server(const Settings& settings) {
    add("pg_database", {});
    add("pg_tablespace", {});
    for (const auto& [oid, name] : kPgSchemas) {
      add("pg_namespace", {{"oid", to_string(oid)}, {"nspname", std::string(name)}});
      note_schema(oid, std::string(name));
      note("privilege", fmt::format("{} usage", oid), "t");
    }
    for (const auto& [oid, name] : {kHeap, kStream, kBtree})
      add("pg_am", {{"oid", to_string(oid)},
                    {"amname", std::string(name)},
                    {"amtype", oid == kBtree.oid ? "i" : "t"}});
    for (const auto& [_, entry] : settings.all())
      add("pg_settings", {{"name", entry.name}, {"setting", entry.value}});
    for (const std::string_view word : reserved_words())
      add("pg_get_keywords()", {{"word", std::string(word)}});
    for (const char* type : {"regclass", "regtype", "regnamespace", "regproc"}) note_name(type, 0, "-");
    for (const pg::Relation& relation : pg::relations()) {
      if (relation.name.ends_with("()")) continue;
      note("privilege", fmt::format("{} select", relation.oid), "t");
      add_relation(relation.oid, *std::ranges::find(kPgSchemas, relation.schema_name, &Named::name),
                   std::string(relation.name), relation.schema(),
                   {{"relkind", relation.query.empty() ? "r" : "v"}});
    }
  }

  void add_types() {
    for (const char* name : {"array_in", "pg_catalog.array_in"}) note_name("regproc", kArrayInput, name);
    for (const PgType& type : pg_types()) {
      const bool is_own = type.foreign_name.empty();
      const std::string internal(is_own ? internal_name(type.type) : type.foreign_name);
      const std::string shown = is_own ? Type(type.type).name() : internal;
      add("pg_type", {{"oid", to_string(type.oid)},
                      {"typname", internal},
                      {"typlen", to_string(type.bytes)},
                      {"typcategory", {type.category}},
                      {"typdelim", ","},
                      {"typarray", to_string(type.array_oid)}});
      note_name("regtype", type.oid, shown);
      if (type.array_oid == 0) continue;
      add("pg_type", {{"oid", to_string(type.array_oid)},
                      {"typname", "_" + internal},
                      {"typcategory", "A"},
                      {"typdelim", ","},
                      {"typelem", to_string(type.oid)},
                      {"typinput", to_string(kArrayInput)}});
      note_name("regtype", type.array_oid, shown + "[]");
      note_name("regtype", type.array_oid, "_" + internal);
    }
    for (const std::string& element : type_names()) {
      for (const std::string& name : {element, element + "[]"}) {
        const std::optional<TypeId> type = type_named(name);
        for (const char* schema : {"", "pg_catalog."}) {
          if (type) note("to_regtype", schema + name, to_string(wire_type(*type).oid));
        }
      }
    }
  }

  void add_roles() {
    for (const InfoPtr& info : catalog_.members_of(Catalog::kRoles)) {
      const RoleInfo& role = *info->as<RoleInfo>();
      note("role", to_string(oid_of(*info)), info->name);
      add("pg_roles", {{"oid", to_string(oid_of(*info))},
                       {"rolname", info->name},
                       {"rolsuper", flag(role.is_superuser)},
                       {"rolcreaterole", flag(role.is_superuser)},
                       {"rolcanlogin", flag(role.can_log_in)}});
    }
  }

  // Its row of pg_class has `more` too. Returns its rows of pg_attribute.
  std::span<Record> add_relation(Oid oid, Named schema, const std::string& name, const Schema& columns,
                                 Record more) {
    const std::string id = to_string(oid);
    more.insert(more.end(), {{"oid", id},
                             {"relname", name},
                             {"relnatts", to_string(columns.size())},
                             {"relnamespace", to_string(schema.oid)}});
    add("pg_class", std::move(more));
    note_spellings("regclass", oid, schema, name, is_visible(schema, name));
    for (size_t i = 0; i < columns.size(); ++i) {
      const WireType type = wire_type(columns[i].type);
      add("pg_attribute", {{"attrelid", id},
                           {"attname", columns[i].name},
                           {"attnum", to_string(i + 1)},
                           {"atttypid", to_string(type.oid)},
                           {"attlen", to_string(type.bytes)},
                           {"atttypmod", to_string(type.modifier)}});
    }
    return std::span(contents_.relations["pg_attribute"]).last(columns.size());
  }

  void add_object(Named schema, const ObjectInfo& info) {
    const std::string id = to_string(oid_of(info));
    std::vector<InfoPtr> indexes = catalog_.dependants_of(info.id);
    std::erase_if(indexes, [](const InfoPtr& dependant) { return dependant->kind != ObjectKind::Index; });
    Record more = {{"relkind", relkind_of(info)},
                   {"relowner", owner_of(info)},
                   {"relpersistence", info.is_temporary ? "t" : "p"},
                   {"relhasindex", flag(!indexes.empty() || !info.primary_key.empty())}};
    if (info.kind != ObjectKind::View)
      more.emplace_back("relam", to_string((info.is_stream ? kStream : kHeap).oid));
    if (!info.grants.by_role.empty()) more.emplace_back("relacl", acl_of(info));
    const std::span<Record> attributes =
        add_relation(oid_of(info), schema, info.own_name, info.schema(), std::move(more));
    for (size_t i = 0; i < attributes.size(); ++i) {
      const ColumnInfo& column = info.columns[i];
      attributes[i].emplace_back("attnotnull", flag(column.not_null));
      if (const auto comment = info.column_comments.find(column.number);
          comment != info.column_comments.end())
        add_comment(info, i + 1, comment->second);
      if (!info.expression_of(column)) continue;
      attributes[i].insert(attributes[i].end(),
                           {{"atthasdef", "t"}, {"attgenerated", column.computed ? "s" : ""}});
      add("pg_attrdef", {{"adrelid", id},
                         {"adnum", to_string(i + 1)},
                         {"adbin", expression_text_of(names_, functions_, info, column)}});
    }
    note_privileges(info);
    add_comment(info, 0, info.comment);
    const size_t bytes = bytes_of_(info);
    note("size", id, to_string(bytes));
    total_bytes_ += bytes;

    if (!info.primary_key.empty()) add_primary_key(schema, info);
    for (const InfoPtr& index : indexes) {
      std::vector<size_t> ordinals;
      for (const ColumnInfo& column : index->columns) ordinals.push_back(*info.find_column(column.number));
      add_index(schema, info, {oid_of(*index), index->own_name}, ordinals,
                index->as<IndexInfo>()->descending);
      add_comment(*index, 0, index->comment);
    }
  }

  void add_primary_key(Named schema, const ObjectInfo& info) {
    const Oid oid = oid_of(info);
    const std::string name = info.own_name + "_pkey";
    const std::string columns = add_index(schema, info, {oid + kKeyIndex, name}, info.primary_key,
                                          std::vector<bool>(info.primary_key.size()));
    std::vector<std::string> numbers;
    for (const size_t ordinal : info.primary_key) numbers.push_back(to_string(ordinal + 1));
    add("pg_constraint", {{"oid", to_string(oid + kKeyConstraint)},
                          {"conname", name},
                          {"contype", "p"},
                          {"connamespace", to_string(schema.oid)},
                          {"conrelid", to_string(oid)},
                          {"conindid", to_string(oid + kKeyIndex)},
                          {"conkey", array_text(numbers)}});
    note("definition", to_string(oid + kKeyConstraint), fmt::format("PRIMARY KEY ({})", columns));
  }

  // Returns its columns as SQL lists them.
  std::string add_index(Named schema, const ObjectInfo& info, Named index,
                        const std::vector<size_t>& ordinals, const std::vector<bool>& descending) {
    const std::string id = to_string(index.oid);
    const bool is_key = index.oid == oid_of(info) + kKeyIndex;
    Schema fields;
    std::vector<std::string> items;
    std::string numbers;
    std::string options;
    std::string zeros;
    for (size_t i = 0; i < ordinals.size(); ++i) {
      const ColumnInfo& column = info.columns[ordinals[i]];
      fields.push_back({column.name, column.type});
      note("definition", fmt::format("{} {}", id, i + 1), quote_name_if_needed(column.name));
      items.push_back(quote_name_if_needed(column.name) + (descending[i] ? " DESC" : ""));
      numbers += fmt::format("{} ", ordinals[i] + 1);
      options += descending[i] ? "3 " : "0 ";
      zeros += "0 ";
    }
    add_relation(index.oid, schema, std::string(index.name), fields,
                 {{"relkind", "i"},
                  {"relam", to_string(kBtree.oid)},
                  {"relowner", owner_of(info)},
                  {"relpersistence", info.is_temporary ? "t" : "p"}});
    add("pg_index", {{"indexrelid", id},
                     {"indrelid", to_string(oid_of(info))},
                     {"indnatts", to_string(fields.size())},
                     {"indnkeyatts", to_string(fields.size())},
                     {"indisunique", flag(is_key)},
                     {"indisprimary", flag(is_key)},
                     {"indkey", numbers},
                     {"indoption", options},
                     {"indclass", zeros},
                     {"indcollation", zeros}});
    std::string columns = join(items, ", ");
    note(
        "definition", id,
        fmt::format("CREATE {}INDEX {} ON {}.{} USING btree ({})", is_key ? "UNIQUE " : "",
                    quote_name_if_needed(index.name),
                    info.is_temporary ? std::string(kTemporarySchemaName) : quote_name_if_needed(schema.name),
                    quote_name_if_needed(info.own_name), columns));
    note("size", id, "0");
    return columns;
  }

  void add_function(Named schema, const ObjectInfo& info) {
    const Type result = info.as<FunctionInfo>()->result;
    const std::string definition = declaration_of(names_, functions_, info);
    const std::string id = to_string(oid_of(info));
    const std::string name = info.own_name.substr(0, info.own_name.rfind('('));
    std::vector<std::string> names;
    std::vector<std::string> parameters;
    std::string types;
    for (const ColumnInfo& parameter : info.columns) {
      names.push_back(parameter.name);
      parameters.push_back(quote_name_if_needed(parameter.name) + " " + parameter.type.name());
      types += fmt::format("{} ", wire_type(parameter.type).oid);
    }
    add("pg_proc", {{"oid", id},
                    {"proname", name},
                    {"pronamespace", to_string(schema.oid)},
                    {"proowner", owner_of(info)},
                    {"pronargs", to_string(names.size())},
                    {"prorettype", to_string(wire_type(result).oid)},
                    {"proargtypes", types},
                    {"proargnames", array_text(names)},
                    {"prosrc", definition}});
    note_spellings("regproc", oid_of(info), schema, name, is_visible(schema, info.own_name));
    add_comment(info, 0, info.comment);
    note("arguments", id, join(parameters, ", "));
    note("result", id, result.name());
    note("definition", id, definition);
  }

  const Names& names_;
  const Catalog& catalog_;
  const Privileges& reader_;
  const BytesOf& bytes_of_;
  const std::vector<InfoPtr> searched_ = names_.searched_schemas();
  const FunctionLibrary functions_{FunctionContext()};
  pg::Contents contents_;
  std::vector<InfoPtr> views_;
  size_t total_bytes_ = 0;
};

}  // namespace

pg::Contents describe_for_postgres(const Names& names, const Privileges& reader, const Settings& settings,
                                   const BytesOf& bytes_of) {
  return Describer(names, reader, bytes_of).describe(settings);
}

}  // namespace weir
