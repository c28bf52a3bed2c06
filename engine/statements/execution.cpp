#include "engine/statements/execution.h"

#include "engine/pg_catalog/description.h"

namespace weir {
namespace {

int64_t transaction_time(SessionState& session) {
  if (session.transaction_time == 0) session.transaction_time = session.database.now();
  return session.transaction_time;
}

std::shared_ptr<ProgressMeter> make_meter(SessionState& session) {
  return std::make_shared<ProgressMeter>(session.settings().progress_interval_micros(),
                                         [&session](Notice notice) {
                                           session.notify(std::move(notice));
                                           (*session.waker)();
                                         });
}

Job<std::string> run(std::function<std::string()> act) { co_return act(); }

}  // namespace

Execution::Execution(SessionState& state, Parameters given)
    : session(state),
      database(state.database),
      parameters(std::move(given)),
      functions({state.settings().zone(), database.new_seed()}),
      planning{.catalog = database,
               .functions = functions,
               .parameters = parameters,
               .zone = state.settings().zone(),
               .now = transaction_time(state),
               .session_id = state.id,
               .setting = [&state](const std::string& name) -> std::string {
                 // The role may have changed since the session began.
                 if (name == "is_superuser") return state.privileges.is_superuser() ? "on" : "off";
                 return state.settings().get(name).value;
               },
               .check_read =
                   [this](const ObjectInfo& object) { reads.push_back(open(object, Privilege::Select)); },
               .pg_catalog = [this]() -> const pg::Contents& {
                 if (!pg_catalog)
                   pg_catalog = describe_for_postgres(database, session.privileges, session.settings());
                 return *pg_catalog;
               }},
      meter(make_meter(state)) {}

ObjectPtr Execution::open(const ObjectInfo& object, Privilege privilege) const {
  ObjectPtr found = database.object_of(object);
  session.privileges.require(privilege, *found);
  return found;
}

void Execution::start_definition(std::string_view tag) {
  session.check_writable(tag);
  session.commit_implicit_writes();
}

void require_finished(const Object& object) {
  if (!object.is_provisional) return;
  throw SqlError(sqlstate::kObjectInUse, "\"{}\" is still being created", object.info->name)
      .with_hint("Wait for its CREATE to finish.");
}

Command at_once(std::function<std::string()> act, std::optional<Schema> columns) {
  return {std::move(columns), run(std::move(act))};
}

}  // namespace weir
