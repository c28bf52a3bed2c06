#include "engine/statements/execution.h"

#include "engine/pg_catalog/description.h"
#include "engine/queries/query.h"
#include "engine/runtime/progress_meter.h"

namespace weir {
namespace {

int64_t transaction_time(SessionState& session) {
  if (session.transaction_time == 0) session.transaction_time = session.database.runtime.now();
  return session.transaction_time;
}

std::shared_ptr<ProgressMeter> make_meter(SessionState& session) {
  return std::make_shared<ProgressMeter>(session.settings().progress_interval_micros(),
                                         [&session](Notice notice) {
                                           session.notify(std::move(notice));
                                           (*session.waker)();
                                         });
}

// Those of a stream's history, or of a relation's contents.
size_t stored_bytes(const Transaction& transaction, const ObjectInfo& info) {
  Channel* channel = holds_rows(info) ? transaction.object_of(info)->channel.get() : nullptr;
  if (!channel) return 0;
  return info.is_stream ? channel->history().bytes() : channel->contents().bytes();
}

Job<std::string> run(std::function<std::string()> act) { co_return act(); }

}  // namespace

Execution::Execution(SessionState& state, Parameters given)
    : session(state),
      database(state.database),
      runtime(database.runtime),
      parameters(std::move(given)),
      functions({state.settings().zone(), runtime.new_seed()}),
      names(state.names_in(state.transaction.catalog())),
      planning(plan_context(names)),
      meter(make_meter(state)) {}

PlanContext Execution::plan_context(const Names& shown) {
  return {
      .catalog = shown,
      .functions = functions,
      .parameters = parameters,
      .zone = session.settings().zone(),
      .now = transaction_time(session),
      .session_id = session.id,
      .setting = [this](const std::string& name) -> std::string {
        // The role may have changed since the session began.
        if (name == "is_superuser") return session.privileges.is_superuser() ? "on" : "off";
        return session.settings().get(name).value;
      },
      .check_read = [this](const ObjectInfo& object) { reads.push_back(require(Privilege::Select, object)); },
      .pg_catalog = [this]() -> const pg::Contents& {
        if (!pg_catalog)
          pg_catalog = describe_for_postgres(
              names, session.privileges, session.settings(),
              [this](const ObjectInfo& info) { return stored_bytes(session.transaction, info); });
        return *pg_catalog;
      },
      .reads_as_query = [this](const ObjectInfo& view) { return is_unseen_by_draft(view); }};
}

// A draft gets its transaction's rows only at the commit. Where running its query once gives the same answer,
// the transaction need not wait for that.
bool Execution::is_unseen_by_draft(const ObjectInfo& view) const {
  const Transaction& transaction = session.transaction;
  const ObjectPtr draft = transaction.drafts().empty() ? nullptr : transaction.object_of(view);
  if (!draft || draft->life != Object::Life::Draft || draft->query->plan().uses_time ||
      std::ranges::count(view.options, "start", &Option::name) > 0)
    return false;
  return std::ranges::any_of(draft->query->inputs(), [&](const ObjectPtr& input) {
    return transaction.has_written_to(input->info->id) ||
           (input->info->kind == ObjectKind::MaterializedView && is_unseen_by_draft(*input->info));
  });
}

InfoPtr Execution::require(Privilege privilege, const RelationInfo& object) const {
  InfoPtr current = session.transaction.catalog().current(object);
  session.privileges.require(privilege, *current);
  return current;
}

ObjectPtr Execution::open(const RelationInfo& object, Privilege privilege) const {
  return session.transaction.object_of(*require(privilege, object));
}

void Execution::commit_implicit_writes() {
  if (!std::exchange(has_committed_implicit_writes_, true)) session.commit_implicit_writes();
}

Job<> Execution::wait_for_claimant() {
  const int64_t timeout = session.settings().lock_timeout_micros();
  const int64_t deadline = timeout > 0 ? runtime.now() + timeout : kEndOfTime;
  Alarm alarm(runtime.alarms, *session.waker);
  if (timeout > 0) alarm.set(deadline);
  while (session.transaction.is_waiting()) {
    if (runtime.now() >= deadline) {
      throw SqlError(sqlstate::kLockNotAvailable, "canceling statement due to lock timeout")
          .with_hint("Another session has changed the same rows or definitions, and has yet to commit.");
    }
    co_await await_progress();
  }
}

Command at_once(std::function<std::string()> act, std::optional<Schema> columns) {
  return {std::move(columns), run(std::move(act))};
}

}  // namespace weir
