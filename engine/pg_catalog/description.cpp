#include "engine/pg_catalog/description.h"

#include <algorithm>

#include "common/columns/array.h"
#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/text/identifiers.h"
#include "engine/access/privileges.h"
#include "engine/runtime/settings.h"
#include "engine/sessions/database.h"
#include "planner/pg_catalog/relations.h"

namespace weir {
namespace {

using pg::Record;
using std::to_string;

constexpr Oid kFirstRoleOid = 10;
constexpr Oid kOtherRoles = 1 << 30;  // the first, and how many
constexpr Oid kSystemTables = 13'000;
constexpr Oid kUsersObjects = 16'384;
constexpr Oid kArrayInput = 750;

// An object has a run of oids: its own, and those of its primary key's index and constraint.
constexpr Oid kKeyIndex = 1;
constexpr Oid kKeyConstraint = 2;
constexpr Oid kOidsOfObject = 3;

struct Named {
  Oid oid;
  std::string_view name;
};

constexpr Named kPublic{2200, "public"};
constexpr Named kSchemas[] = {kPublic, {11, "pg_catalog"}, {12'000, "information_schema"}, {12'999, "weir"}};
constexpr Named kHeap{2, "heap"};
constexpr Named kBtree{403, "btree"};
constexpr Named kStream{12'998, "stream"};

std::string flag(bool value) { return value ? "t" : "f"; }
Oid oid_of(const ObjectInfo& info) { return kUsersObjects + static_cast<Oid>(info.id) * kOidsOfObject; }

// Roles have no stored number, and this one lasts through a restart.
std::string role_oid(const std::string& name) {
  return to_string(name == kFirstRole ? kFirstRoleOid
                                      : kOtherRoles + std::hash<std::string>()(name) % kOtherRoles);
}

std::string array_text(const std::vector<std::string>& items) {
  std::string array;
  for (const std::string& item : items) append_element(Value::text(item), array);
  return format_value({array_of(TypeId::Text), array}, TimeZone());
}

// A stream that takes rows is a table to PostgreSQL's tools, and one that a query fills a materialized view.
std::string relkind_of(const ObjectInfo& info) {
  return info.kind == ObjectKind::View ? "v" : info.query ? "m" : "r";
}

// Such as reader=ar/owner.
std::string acl_of(const Grants& grants) {
  constexpr std::pair<Privilege, char> kLetters[] = {{Privilege::Insert, 'a'},
                                                     {Privilege::Select, 'r'},
                                                     {Privilege::Update, 'w'},
                                                     {Privilege::Delete, 'd'},
                                                     {Privilege::Truncate, 'D'}};
  std::vector<std::string> items;
  const auto add = [&](const std::string& role, uint8_t bits) {
    std::string& item = items.emplace_back(role == kEveryRole ? "=" : quote_name_if_needed(role) + "=");
    for (const auto& [privilege, letter] : kLetters) {
      if ((bits & static_cast<uint8_t>(privilege)) != 0) item += letter;
    }
    item += "/" + quote_name_if_needed(grants.owner);
  };
  add(grants.owner, static_cast<uint8_t>(Privilege::Any));
  for (const auto& [role, bits] : grants.by_role) add(role, bits);
  return array_text(items);
}

class Describer {
 public:
  Describer(const Database& database, const Privileges& reader) : database_(database), reader_(reader) {}

  pg::Contents describe(const Settings& settings) && {
    add_server(settings);
    add_types();
    add_roles();
    Oid next_system_table = kSystemTables;
    for (const auto& [name, object] : database_.objects()) {
      const ObjectInfo& info = *object->info;
      if (info.is_system) {
        add_relation(next_system_table++, "weir", name.substr(name.find('.') + 1), info.schema(),
                     {{"relkind", "v"}});
      } else if (info.kind == ObjectKind::Function) {
        add_function(*object);
      } else if (info.kind < ObjectKind::Sink && !object->is_provisional &&
                 reader_.has(Privilege::Any, *object)) {
        add_object(*object);
      }
    }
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

  void add_server(const Settings& settings) {
    add("pg_database", {});
    add("pg_tablespace", {});
    for (const auto& [oid, name] : kSchemas) {
      add("pg_namespace", {{"oid", to_string(oid)}, {"nspname", std::string(name)}});
      note_name("regnamespace", oid, std::string(name));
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
      add_relation(relation.oid, relation.schema_name, std::string(relation.name), relation.schema(),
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
    for (const auto& [name, role] : database_.roles()) {
      note("role", role_oid(name), name);
      add("pg_roles", {{"oid", role_oid(name)},
                       {"rolname", name},
                       {"rolsuper", flag(role.is_superuser)},
                       {"rolcreaterole", flag(role.is_superuser)},
                       {"rolcanlogin", flag(role.can_log_in)}});
    }
  }

  // Its row of pg_class has `more` too. Returns its rows of pg_attribute.
  std::span<Record> add_relation(Oid oid, std::string_view schema, const std::string& name,
                                 const Schema& columns, Record more) {
    const std::string id = to_string(oid);
    more.insert(more.end(),
                {{"oid", id},
                 {"relname", name},
                 {"relnatts", to_string(columns.size())},
                 {"relnamespace", to_string(std::ranges::find(kSchemas, schema, &Named::name)->oid)}});
    add("pg_class", std::move(more));
    const bool is_visible = schema == "public" || (schema == "pg_catalog" && !database_.find(name));
    if (schema != "public") note("privilege", id + " select", "t");
    note("is visible", id, flag(is_visible));
    if (is_visible) note_name("regclass", oid, quote_name_if_needed(name));
    note_name("regclass", oid, fmt::format("{}.{}", schema, quote_name_if_needed(name)));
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

  void add_object(const Object& object) {
    const ObjectInfo& info = *object.info;
    const std::string id = to_string(oid_of(info));
    const std::vector<ObjectPtr>& indexes = indexes_of(info.name);
    Record more = {{"relkind", relkind_of(info)},
                   {"relowner", role_oid(object.grants().owner)},
                   {"relhasindex", flag(!indexes.empty() || !info.primary_key.empty())}};
    if (object.channel) more.emplace_back("relam", to_string((info.is_stream ? kStream : kHeap).oid));
    if (!object.grants().by_role.empty()) more.emplace_back("relacl", acl_of(object.grants()));
    const std::span<Record> attributes =
        add_relation(oid_of(info), "public", info.name, info.schema(), std::move(more));
    for (size_t i = 0; i < attributes.size(); ++i) {
      const ColumnInfo& column = info.columns[i];
      attributes[i].emplace_back("attnotnull", flag(column.not_null));
      if (column.value_text.empty()) continue;
      attributes[i].insert(attributes[i].end(),
                           {{"atthasdef", "t"}, {"attgenerated", column.computed ? "s" : ""}});
      add("pg_attrdef", {{"adrelid", id}, {"adnum", to_string(i + 1)}, {"adbin", column.value_text}});
    }
    for (const auto& [word, privilege] : kPrivilegeNames) {
      if (reader_.has(privilege, object)) note("privilege", fmt::format("{} {}", id, word), "t");
    }
    if (info.query) note("definition", id, " " + info.query_text + ";");
    const size_t bytes = !object.channel  ? 0
                         : info.is_stream ? object.channel->history().bytes()
                                          : object.channel->contents().bytes();
    note("size", id, to_string(bytes));
    total_bytes_ += bytes;

    if (!info.primary_key.empty()) add_primary_key(object);
    for (const ObjectPtr& index : indexes) {
      std::vector<size_t> ordinals;
      for (const ColumnInfo& column : index->info->columns)
        ordinals.push_back(info.ordinal_of({column.name}));
      add_index(object, {oid_of(*index->info), index->info->name}, ordinals, index->info->descending);
    }
  }

  const std::vector<ObjectPtr>& indexes_of(const std::string& name) {
    if (indexes_.empty()) {
      for (const auto& [_, object] : database_.objects()) {
        if (object->info->kind == ObjectKind::Index) indexes_[object->dependencies[0]].push_back(object);
      }
    }
    return indexes_[name];
  }

  void add_primary_key(const Object& table) {
    const ObjectInfo& info = *table.info;
    const Oid oid = oid_of(info);
    const std::string name = info.name + "_pkey";
    const std::string columns = add_index(table, {oid + kKeyIndex, name}, info.primary_key,
                                          std::vector<bool>(info.primary_key.size()));
    std::vector<std::string> numbers;
    for (const size_t ordinal : info.primary_key) numbers.push_back(to_string(ordinal + 1));
    add("pg_constraint", {{"oid", to_string(oid + kKeyConstraint)},
                          {"conname", name},
                          {"contype", "p"},
                          {"connamespace", to_string(kPublic.oid)},
                          {"conrelid", to_string(oid)},
                          {"conindid", to_string(oid + kKeyIndex)},
                          {"conkey", array_text(numbers)}});
    note("definition", to_string(oid + kKeyConstraint), fmt::format("PRIMARY KEY ({})", columns));
  }

  // Returns its columns as SQL lists them.
  std::string add_index(const Object& table, Named index, const std::vector<size_t>& ordinals,
                        const std::vector<bool>& descending) {
    const ObjectInfo& info = *table.info;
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
    add_relation(
        index.oid, "public", std::string(index.name), fields,
        {{"relkind", "i"}, {"relam", to_string(kBtree.oid)}, {"relowner", role_oid(table.grants().owner)}});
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
    note("definition", id,
         fmt::format("CREATE {}INDEX {} ON public.{} USING btree ({})", is_key ? "UNIQUE " : "",
                     quote_name_if_needed(index.name), quote_name_if_needed(info.name), columns));
    note("size", id, "0");
    return columns;
  }

  void add_function(const Object& function) {
    const ObjectInfo& info = *function.info;
    const std::string id = to_string(oid_of(info));
    const std::string name = info.name.substr(0, info.name.rfind('('));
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
                    {"pronamespace", to_string(kPublic.oid)},
                    {"proowner", role_oid(function.grants().owner)},
                    {"pronargs", to_string(names.size())},
                    {"prorettype", to_string(wire_type(info.result).oid)},
                    {"proargtypes", types},
                    {"proargnames", array_text(names)},
                    {"prosrc", info.definition}});
    for (const char* schema : {"", "public."})
      note_name("regproc", oid_of(info), schema + quote_name_if_needed(name));
    note("arguments", id, join(parameters, ", "));
    note("result", id, info.result.name());
    note("definition", id, info.definition);
  }

  const Database& database_;
  const Privileges& reader_;
  pg::Contents contents_;
  std::map<std::string, std::vector<ObjectPtr>> indexes_;  // by their table's name
  size_t total_bytes_ = 0;
};

}  // namespace

pg::Contents describe_for_postgres(const Database& database, const Privileges& reader,
                                   const Settings& settings) {
  return Describer(database, reader).describe(settings);
}

}  // namespace weir
