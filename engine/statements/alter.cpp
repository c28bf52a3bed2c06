#include <algorithm>

#include "common/strings.h"
#include "engine/machine/object_options.h"
#include "engine/queries/query.h"
#include "engine/statements/commit.h"

// ALTER of an object, PAUSE and RESUME.
namespace weir {
namespace {

using Alter = ast::Alter;

template <class... Actions>
bool has_action(const Alter& statement) {
  return std::ranges::any_of(statement.actions, [](const Alter::Action& action) {
    return (std::holds_alternative<Actions>(action) || ...);
  });
}

std::string tag_of(const Alter& statement) {
  if (statement.kind) return "ALTER " + ascii_upper(kind_name(*statement.kind));
  return std::get<Alter::Pause>(statement.actions.at(0)).resumes ? "RESUME" : "PAUSE";
}

// Returns whether any is one of its connector's.
bool set_options(Execution& execution, ObjectInfo& info, const std::vector<Option>& given) {
  std::vector<Option> own;
  for (const Option& option : given) {
    if (!is_connector_option(info, option.name)) own.push_back(option);
    if (auto* source = info.as<SourceInfo>(); source && option.name == "offset") ++source->resets;
    std::erase_if(info.altered_options, [&](const Option& earlier) { return earlier.name == option.name; });
    info.altered_options.push_back({.name = option.name, .value = option.value, .variable = option.variable});
  }
  std::ranges::sort(info.altered_options, {}, &Option::name);
  const bool changes_connector = own.size() < given.size();
  if (changes_connector) execution.session.privileges.require_superuser("a connector");
  refuse_zero_memory_limit(own);
  OptionReader options(std::move(own));
  check_options(execution.runtime, info, options);
  options.refuse_unknown();
  return changes_connector;
}

void set_pause(Execution& execution, ObjectInfo& info, bool resumes) {
  auto* query = info.as<QueryInfo>();
  if (!query) {
    throw SqlError(sqlstate::kWrongObjectType, "cannot {} {} \"{}\"", resumes ? "resume" : "pause",
                   kind_name(info.kind), info.name)
        .with_hint("It runs no continuous query.");
  }
  const std::optional<SqlError>& failure = execution.session.transaction.object_of(info)->query->failure();
  // A sink that has failed still delivers the steps that it has.
  if (resumes && failure && !(info.kind == ObjectKind::Sink && query->has_steps && query->paused_at)) {
    throw SqlError(sqlstate::kNotInPrerequisiteState, "cannot resume \"{}\", which has failed", info.name)
        .with_detail(failure->message)
        .with_hint("CREATE OR REPLACE rebuilds it from history.");
  }
  query->paused_at = resumes ? std::nullopt : std::optional(query->paused_at.value_or(kNever));
}

// Makes it again, only to see that it will do. `is_restored` is as in SourceContext.
void check_connector(Runtime& runtime, const ObjectInfo& info, bool is_restored, SourceOffset offset) {
  try {
    if (info.as<SourceInfo>()) bind_source(runtime, info, is_restored);
    if (info.kind == ObjectKind::Sink) destination_for(runtime, info, is_restored);
  } catch (SqlError& error) {
    error.offset = offset;
    throw;
  }
}

struct Altered {
  ObjectId id = 0;  // none if IF EXISTS has found nothing
  bool reconnects = false;
};

Altered edit_object(Execution& execution, Definer& definer, const Alter& statement) {
  const InfoPtr before = find_altered(definer, statement);
  if (!before) return {};
  Altered altered{before->id};
  for (const Alter::Action& action : statement.actions) {
    ObjectInfo info = *definer.catalog.find(altered.id);
    if (const auto* set = std::get_if<Alter::SetOptions>(&action)) {
      const bool changes_connector = set_options(execution, info, set->options);
      if (changes_connector) check_connector(execution.runtime, info, false, set->options[0].offset);
      altered.reconnects |= changes_connector;
    } else if (const auto* pause = std::get_if<Alter::Pause>(&action)) {
      try {
        set_pause(execution, info, pause->resumes);
      } catch (SqlError& error) {
        throw std::move(error).at(statement.name.offset);
      }
    } else {
      alter(definer, info, action);
      continue;
    }
    definer.catalog.put(std::move(info));
  }
  const InfoPtr after = definer.catalog.find(altered.id);
  if (after->as<SourceInfo>() && !have_same_layout(*before, *after))
    check_connector(execution.runtime, *after, true, statement.name.offset);
  return altered;
}

Job<> await_connection(Execution& execution, ObjectPtr object) {
  const Connectors& connectors = execution.database.connectors;
  while (true) {
    const SourcePump* source = connectors.source_of(*object);
    const Delivery* delivery = connectors.delivery_of(*object);
    if (!source && !delivery) co_return;
    const ConnectorReport report = source ? source->report() : delivery->report();
    if (report.trouble) execution.session.notify(still_trying(*object, *report.trouble));
    // A paused sink may not connect until it is resumed.
    if (report.trouble || report.is_connected || (object->query && object->query->is_paused())) co_return;
    co_await execution.await_progress();
  }
}

Job<std::string> run_alter(Execution& execution, const Alter& statement) {
  SessionState& session = execution.session;
  const std::string tag = tag_of(statement);
  session.check_writable(tag);
  // Running queries can tell whether rows came before these or after.
  const bool steers = has_action<Alter::SetOptions, Alter::Pause, ast::Watermark>(statement);
  if (steers && session.transaction.has_writes()) execution.commit_implicit_writes();

  Altered altered;
  const EditCatalog edit = [&](Definer& definer) { altered = edit_object(execution, definer, statement); };
  co_await change_catalog(execution, edit);
  session.transaction.check_added_columns();
  if (session.in_block() || altered.id == 0) co_return tag;
  if (!steers && execution.database.machine.exchanged_by(session.transaction.definitions()).empty())
    co_return tag;

  co_await commit_statement(execution);
  const ObjectPtr object = execution.database.machine.find(altered.id);
  if (object && altered.reconnects) co_await await_connection(execution, object);
  const Position position = execution.runtime.last_position;
  while (tag == "PAUSE" && !object->is_readable_at(position)) co_await execution.await_progress();
  co_return tag;
}

}  // namespace

Command plan_command(Execution& execution, const ast::Alter& statement) {
  return {std::nullopt, run_alter(execution, statement)};
}

}  // namespace weir
