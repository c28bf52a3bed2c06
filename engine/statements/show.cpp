#include <algorithm>

#include "common/strings.h"
#include "engine/machine/object_options.h"
#include "engine/statements/execution.h"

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

// The statements that would make it as it is now.
std::string script_of(const Execution& execution, const Object& object) {
  const ObjectInfo& info = *object.info;
  std::string script = info.definition;
  const std::string alter =
      fmt::format(";\nALTER {} {}", ascii_upper(kind_name(info.kind)), quote_name(info.name));
  for (const AddedColumn& column : object.definition.amendments.columns)
    script += fmt::format("{} ADD COLUMN {} {}", alter, quote_name(column.name), column.type.name());
  for (const Option& option : amended_options(object.definition.amendments))
    script += fmt::format("{} SET ({} = {})", alter, option.name, value_as_written(option));
  const Privileges& reader = execution.session.privileges;
  if (!reader.is_superuser() && reader.principal().name != object.grants().owner)
    script = hide_literal_secrets(script);
  // Its literals, windows and casts mean what they do in the zone in which it was made.
  const std::string& zone = object.definition.zone;
  if (info.kind > ObjectKind::Sink || (zone == TimeZone().name() && execution.zone().is_utc())) return script;
  return fmt::format("SET TIME ZONE {};\n{};\nRESET TIME ZONE", quote_literal(zone), script);
}

}  // namespace

Command plan_command(Execution& execution, const ast::ShowObjects& objects) {
  return show(execution, {"name", "kind"}, "SHOW", [&] {
    TextRows rows;
    for (const auto& [name, object] : execution.database.objects()) {
      const ObjectKind kind = object->info->kind;
      const bool is_listed =
          kind == objects.kind || (kind == ObjectKind::MaterializedView && objects.kind == ObjectKind::View);
      if (is_listed && !object->info->is_system && execution.session.privileges.has(Privilege::Any, *object))
        rows.push_back({name, std::string(kind_name(kind))});
    }
    return rows;
  });
}

Command plan_command(Execution& execution, const ast::ShowCreate& create) {
  return show(execution, {"definition"}, "SHOW", [&] {
    const std::string name = catalog_name(create.name);
    auto object = execution.database.find(name) ? nullptr : execution.database.find(function_name(name));
    if (!object) object = execution.database.get(create.name);
    if (!object->is_system) return TextRows{{script_of(execution, *execution.open(*object, Privilege::Any))}};
    throw SqlError(sqlstate::kWrongObjectType, "{} is built in", object->name)
        .at(create.name.offset)
        .with_hint("DESCRIBE shows its columns.");
  });
}

Command plan_command(Execution& execution, const ast::Describe& describe) {
  return show(execution, {"name", "type", "notes"}, "DESCRIBE", [&] {
    const auto object = execution.open(*execution.database.get(describe.name), Privilege::Any)->info;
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
