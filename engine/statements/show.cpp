#include <algorithm>

#include "common/options/secrets.h"
#include "engine/statements/execution.h"
#include "planner/definitions/script.h"

// SHOW and DESCRIBE.
namespace weir {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

Command show(Execution& execution, const std::vector<std::string>& names, std::string tag,
             std::function<TextRows()> find) {
  Schema columns;
  for (const std::string& name : names) columns.push_back({name, TypeId::Text});
  const auto send = [&execution, types = types_of(columns), tag = std::move(tag), find = std::move(find)] {
    std::vector<std::vector<Value>> rows;
    for (std::vector<std::string>& texts : find())
      std::ranges::transform(texts, std::back_inserter(rows.emplace_back()), Value::text);
    if (!rows.empty()) execution.send(Rows::from_values(types, rows));
    return tag;
  };
  return at_once(send, std::move(columns));
}

std::string notes_on(const ObjectInfo& object, size_t ordinal) {
  if (ordinal == object.time_column) return "event time";
  if (object.columns[ordinal].computed) return "computed";
  if (std::ranges::count(object.primary_key, ordinal) > 0) return "primary key";
  return object.columns[ordinal].not_null ? "not null" : "";
}

InfoPtr find_shown(const Names& names, const ast::ShowCreate& show) {
  const ast::ObjectName& name = show.name;
  if (show.kind == ObjectKind::Schema) return names.get_schema({name.name, name.offset});
  if (InfoPtr object = names.find(name)) return object;
  if (show.kind == ObjectKind::Function) {
    throw SqlError(sqlstate::kUndefinedFunction, "function {} does not exist", as_written(name))
        .at(name.offset)
        .with_hint("Only a function made by CREATE FUNCTION has a definition.");
  }
  const InfoPtr function = names.find({name.schema, function_name(name.name), name.offset});
  return function ? function : names.get(name);
}

}  // namespace

Command plan_command(Execution& execution, const ast::ShowObjects& objects) {
  return show(execution, {"name", "kind"}, "SHOW", [&] {
    TextRows rows;
    const Names& names = execution.names;
    for (const InfoPtr& object : names.catalog().objects()) {
      const ObjectKind kind = object->kind;
      const bool is_listed =
          kind == objects.kind || (kind == ObjectKind::MaterializedView && objects.kind == ObjectKind::View);
      const bool is_of_other_session = object->is_temporary && object->schema_id != names.temporary_schema();
      if (is_listed && !object->is_system && !is_of_other_session &&
          execution.session.privileges.has(Privilege::Any, *object))
        rows.push_back({object->name, std::string(kind_name(kind))});
    }
    return rows;
  });
}

Command plan_command(Execution& execution, const ast::ShowCreate& create) {
  return show(execution, {"definition"}, "SHOW", [&] {
    const InfoPtr object = find_shown(execution.names, create);
    if (object->is_system) {
      throw SqlError(sqlstate::kWrongObjectType, "{} is built in", object->name)
          .at(create.name.offset)
          .with_hint("DESCRIBE shows its columns.");
    }
    execution.require(Privilege::Any, *object);
    const std::string script = script_of(execution.names, execution.functions, *object, execution.zone());
    const Privileges& reader = execution.session.privileges;
    const bool sees_secrets = reader.is_superuser() || reader.name() == object->grants.owner;
    return TextRows{{sees_secrets ? script : hide_literal_secrets(script)}};
  });
}

Command plan_command(Execution& execution, const ast::Describe& describe) {
  return show(execution, {"name", "type", "notes"}, "DESCRIBE", [&] {
    const InfoPtr object = execution.names.get(describe.name);
    execution.require(Privilege::Any, *object);
    TextRows rows;
    for (const Field& field : object->schema())
      rows.push_back({field.name, field.type.name(), notes_on(*object, rows.size())});
    return rows;
  });
}

Command plan_command(Execution& execution, const ast::ShowSetting& setting) {
  const SessionState& session = execution.session;
  if (setting.name.text == "all") {
    return show(execution, {"name", "setting"}, "SHOW", [&] {
      TextRows rows;
      for (const auto& [key, entry] : session.settings().all()) rows.push_back({entry.name, entry.value});
      return rows;
    });
  }
  try {
    return show(execution, {session.settings().get(setting.name.text).name}, "SHOW",
                [&] { return TextRows{{session.settings().get(setting.name.text).value}}; });
  } catch (SqlError& error) {
    throw std::move(error).at(setting.name.offset);
  }
}

}  // namespace weir
