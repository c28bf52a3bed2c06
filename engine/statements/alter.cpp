#include <algorithm>

#include "common/limits.h"
#include "common/strings.h"
#include "engine/connectors/connectors.h"
#include "engine/connectors/source_pump.h"
#include "engine/machine/object_options.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"
#include "engine/statements/execution.h"

// ALTER of an object, PAUSE and RESUME.
namespace weir {
namespace {

SqlError cannot(std::string_view what, const ObjectInfo& info, const ast::Alter& alter, std::string why) {
  return SqlError(sqlstate::kWrongObjectType, "cannot {} {} \"{}\"", what, kind_name(info.kind), info.name)
      .at(alter.name.offset)
      .with_hint(std::move(why));
}

// Returns false if it is there already.
bool add_column(Execution& execution, const ObjectInfo& info, const ast::Alter& alter,
                Amendments& amendments) {
  const auto& [name, offset] = alter.column->name;
  if (!info.is_base())
    throw cannot("add a column to", info, alter, "Its query gives its columns. Use CREATE OR REPLACE.");
  if (info.has_connector)
    throw cannot("add a column to", info, alter, "Its connector gives its rows. Create it again.");
  if (std::ranges::count(info.columns, name, &ColumnInfo::name) > 0) {
    const SqlError error(sqlstate::kDuplicateColumn, R"(column "{}" of "{}" already exists)", name,
                         info.name);
    if (!alter.if_not_exists) throw SqlError(error).at(offset).with_hint("Choose another name.");
    execution.session.notify(Notice(sqlstate::kNotice, "{}, skipping", error.message));
    return false;
  }
  if (info.schema().size() >= limits::kColumns) {
    throw SqlError(sqlstate::kTooManyColumns, "a {} can have at most {} columns", kind_name(info.kind),
                   limits::kColumns)
        .at(offset);
  }
  amendments.columns.push_back({name, alter.column->type, execution.database.take_positions(1)});
  return true;
}

// Returns whether any is one of its connector's.
bool set_options(Execution& execution, const Object& object, const ast::Alter& alter,
                 Amendments& amendments) {
  std::vector<Option> tunables;
  for (const Option& option : alter.options) {
    const bool is_for_link = is_link_option(object, option.name);
    if (is_for_link) execution.session.privileges.require_superuser("a connector");
    if (!is_for_link) tunables.push_back(option);
    amend_option(amendments, option);
  }
  const bool changes_link = tunables.size() < alter.options.size();
  refuse_zero_memory_limit(tunables);
  OptionReader options(std::move(tunables));
  check_options(execution.database, object, options);
  options.refuse_unknown();
  try {
    if (changes_link) check_link_options(execution.database, object, amendments);
  } catch (SqlError& error) {
    error.offset = alter.options[0].offset;
    throw;
  }
  return changes_link;
}

Job<> reconnect(Execution& execution, const ast::Alter& alter, ObjectPtr object) {
  if (object->feed) {
    const bool is_reset = std::ranges::count(alter.options, "offset", &Option::name) > 0;
    (object->feed = std::make_unique<FeedPump>(execution.database, *object, is_reset))->start();
  }
  while (object->feed || object->delivery) {
    const LinkReport report = object->feed ? object->feed->report() : object->delivery->report();
    if (report.trouble) execution.session.notify(still_trying(*object, *report.trouble));
    // A paused sink may not connect until it is resumed.
    if (report.trouble || report.is_connected || (object->query && object->query->is_paused())) break;
    co_await execution.await_progress();
  }
}

Job<std::string> run_alter(Execution& execution, const ast::Alter& alter) {
  Database& database = execution.database;
  const std::string verb = !alter.pauses ? "" : *alter.pauses ? "PAUSE" : "RESUME";
  const std::string tag = alter.pauses ? verb : "ALTER " + ascii_upper(kind_name(*alter.kind));
  execution.start_definition(tag);
  if (alter.if_exists && !database.find(catalog_name(alter.name))) {
    execution.session.notify(Notice(sqlstate::kNotice, "\"{}\" does not exist, skipping", alter.name.name));
    co_return tag;
  }
  const std::shared_ptr<const ObjectInfo> info = database.get(alter.name);
  const ObjectPtr object = database.object_of(*info);
  if (info->is_system) throw cannot("alter", *info, alter, "The server keeps it.");
  if (alter.kind && alter.kind != info->kind) {
    throw SqlError(sqlstate::kWrongObjectType, "\"{}\" is not a {}", info->name, kind_name(*alter.kind))
        .at(alter.name.offset)
        .with_hint(fmt::format("Use ALTER {}.", ascii_upper(kind_name(info->kind))));
  }
  execution.session.privileges.require_owner(*object);
  require_finished(*object);

  Amendments amendments = object->definition.amendments;
  if (alter.column && !add_column(execution, *info, alter, amendments)) co_return tag;
  const bool changes_link = set_options(execution, *object, alter, amendments);
  if (alter.pauses) {
    if (!object->query) throw cannot(ascii_lower(verb), *info, alter, "It runs no continuous query.");
    // A sink that has failed still delivers the steps that it has.
    if (!*alter.pauses && object->query->failure() && !(object->delivery && amendments.paused_at)) {
      throw SqlError(sqlstate::kNotInPrerequisiteState, "cannot resume \"{}\", which has failed", info->name)
          .at(alter.name.offset)
          .with_detail(object->query->failure()->message)
          .with_hint("CREATE OR REPLACE rebuilds it from history.");
    }
    if (*alter.pauses == amendments.paused_at.has_value()) co_return tag;
    amendments.paused_at = *alter.pauses ? std::optional(database.mark()) : std::nullopt;
  }
  const bool ignored_bad_rows = object->ignores_bad_rows;
  database.amend(*object, amendments);
  if (object->query && object->ignores_bad_rows != ignored_bad_rows) {
    if (Object* base = live_base_of(*object->query)) database.nudge(*base);
  }
  // One that was paused when the server started has yet to connect.
  if (alter.pauses == false && object->delivery) object->delivery->start();
  if (changes_link) {
    Job<> connecting = reconnect(execution, alter, object);
    co_await connecting;
  }
  while (alter.pauses == true && !object->is_readable_at(*amendments.paused_at))
    co_await execution.await_progress();
  co_return tag;
}

}  // namespace

Command plan_command(Execution& execution, const ast::Alter& alter) {
  return {std::nullopt, run_alter(execution, alter)};
}

}  // namespace weir
