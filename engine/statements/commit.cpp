#include "engine/statements/commit.h"

#include <algorithm>
#include <set>

#include "engine/connectors/connectors.h"
#include "engine/durability/durability.h"
#include "engine/machine/object_options.h"
#include "engine/queries/query.h"
#include "engine/statements/replacement.h"

namespace weir {
namespace {

using Outcome = entry::FinishQuery::Outcome;

// Drops an object whose CREATE fails or is canceled. Until then others see it, unless it is to replace one.
class Provisional {
 public:
  Provisional(Database& database, ObjectPtr object, bool is_listed)
      : database_(database), object_(std::move(object)) {
    object_->is_provisional = true;
    if (is_listed) database_.add(object_);
  }
  Provisional(const Provisional&) = delete;
  Provisional& operator=(const Provisional&) = delete;
  ~Provisional() {
    if (object_->is_provisional) database_.drop(object_);
  }

 private:
  Database& database_;
  ObjectPtr object_;
};

bool needs(const Database& database, const Object& object, const std::string& name,
           std::set<std::string>& seen) {
  return std::ranges::any_of(object.dependencies, [&](const std::string& other) {
    return other == name ||
           (seen.insert(other).second && needs(database, *database.objects().at(other), name, seen));
  });
}

SqlError cannot_replace(const Object& old, std::string_view why) {
  return {sqlstate::kDependentObjects, "cannot replace {} \"{}\": {}", kind_name(old.info->kind),
          old.info->name, why};
}

// Whether the old object's readers can stay. Throws if they cannot, and one of them is an object.
Outcome choose_outcome(Database& database, const Object& fresh, const ObjectPtr& old) {
  if (!old) return Outcome::Added;
  if (std::set<std::string> seen; needs(database, fresh, old->info->name, seen))
    throw cannot_replace(*old, "its new query reads it").with_hint("Choose another name.");
  const bool is_alike = has_same_columns(*old->info, *fresh.info);
  const bool has_ended = old->query->is_finished() || fresh.query->is_finished();
  for (const ObjectPtr& reader : database.dependants_of(old->info->name)) {
    if (is_alike && !(has_ended && reader->query && !reader->query->failure())) continue;
    throw cannot_replace(
        *old, fmt::format("\"{}\" reads it, and {}", reader->info->name,
                          is_alike ? "a query over finite input has ended" : "its columns would change"))
        .with_hint("Drop what reads it first, or choose another name.");
  }
  if (is_alike) replan_dependants(database, *fresh.info);
  const bool can_go_on = old->info->kind != ObjectKind::Sink || have_same_destination(*old, fresh);
  return is_alike && !has_ended && can_go_on && !old->query->failure() ? Outcome::Swapped : Outcome::Added;
}

void check_running(Execution& execution, const Object& fresh, const ObjectPtr& old) {
  if (fresh.is_dropped || (old && old->is_dropped)) {
    throw SqlError(sqlstate::kUndefinedTable, "{} \"{}\" has been dropped or replaced meanwhile",
                   kind_name(fresh.info->kind), fresh.info->name);
  }
  for (Notice& notice : fresh.query->take_notices()) execution.session.notify(std::move(notice));
  if (fresh.query->failure()) throw SqlError(*fresh.query->failure());
  if (const auto trouble = fresh.delivery ? fresh.delivery->report().trouble : std::nullopt)
    throw SqlError(*trouble);
  const auto is_stalled = [](const Query& query) { return query.stalled_at() != kNever && !query.failure(); };
  if (is_stalled(*fresh.query) || (old && is_stalled(*old->query))) {
    throw SqlError(sqlstate::kNotInPrerequisiteState, "\"{}\", or a view that it reads, is paused",
                   fresh.info->name)
        .with_hint("RESUME it first.");
  }
}

void note_undelivered(Execution& execution, Object& replaced) {
  const int64_t steps = *replaced.delivery->report().lag;
  if (steps == 0) return;
  const Notice notice(sqlstate::kWarning, "\"{}\" had not delivered its last {} {} when it was replaced",
                      replaced.info->name, steps, steps == 1 ? "step" : "steps");
  execution.database.note_loss(replaced, notice.message);
  execution.session.notify(notice);
}

void warn_of_failing_row(Execution& execution, const Object& fresh) {
  const std::optional<SqlError>& error = fresh.query->failing_row();
  if (!error) return;
  execution.session.notify(Notice(sqlstate::kWarning, "\"{}\" has no result while a row fails: {}",
                                  fresh.info->name, error->message)
                               .with_hint(error->hint));
}

Job<> deliver_backfill(Execution& execution, ObjectPtr sink, bool has_replaced) {
  sink->delivery->start();
  if (const int64_t skipped = sink->delivery->skipped_rows(); skipped > 0) {
    execution.session.notify(Notice(sqlstate::kNotice,
                                    "history gives {} {}, which this connector does not send", skipped,
                                    skipped == 1 ? "row" : "rows"));
  } else if (has_replaced) {
    execution.session.notify(
        Notice(sqlstate::kNotice, "\"{}\" starts anew, and writes all that history gives", sink->info->name)
            .with_hint("A running sink goes on from where it was if its columns and options stay the same."));
  }
  const StepNumber steps = sink->channel->steps();
  while (sink->delivery && sink->delivery->delivered() < steps && !sink->query->failure()) {
    if (const std::optional<SqlError> trouble = sink->delivery->report().trouble) {
      execution.session.notify(still_trying(*sink, *trouble));
      break;
    }
    co_await execution.await_progress();
  }
}

}  // namespace

Dependencies::Dependencies(const Database& database, const Object& object) : database_(database) {
  for (const std::string& name : object.dependencies) infos_.push_back(database.find(name));
}

void Dependencies::check_unchanged() const {
  for (const auto& info : infos_) {
    const ObjectInfo& current = *database_.object_of(*info)->info;
    if (info->is_base() || has_same_times(current, *info)) continue;
    throw SqlError(sqlstate::kSerializationFailure, "\"{}\" has been replaced meanwhile", info->name)
        .with_hint("Run the statement again.");
  }
}

bool Dependencies::are_finished() const {
  check_unchanged();
  return std::ranges::none_of(infos_,
                              [&](const auto& info) { return database_.object_of(*info)->is_provisional; });
}

Job<> activate(Execution& execution, ObjectPtr fresh, ObjectPtr replaced) {
  Database& database = execution.database;
  const Provisional provisional(database, fresh, !replaced);
  const Dependencies dependencies(database, *fresh);
  const auto check = [&] {
    check_running(execution, *fresh, replaced);
    dependencies.check_unchanged();
  };
  while (check(), replaced && !fresh->query->has_snapshots()) co_await execution.await_progress();
  if (replaced)
    require_same_past(database, *fresh, *replaced,
                      choose_outcome(database, *fresh, replaced) == Outcome::Swapped);
  if (choose_outcome(database, *fresh, replaced) == Outcome::Added && fresh->delivery) {
    // With a disk, rows wait there until the CREATE is logged, so that a crash before that leaves nothing.
    database.durability() || replaced ? fresh->delivery->connect(replaced != nullptr)
                                      : fresh->delivery->start();
    while (check(), !fresh->delivery->report().is_connected) co_await execution.await_progress();
  }
  while (check(), !fresh->query->has_caught_up() || !dependencies.are_finished())
    co_await execution.await_progress();

  // Rows that came during the backfill go first, so that little is left to do while it is held.
  const Position arrived = database.mark();
  const auto has_arrived = [&] {
    return fresh->has_reached(arrived) && (!replaced || replaced->has_reached(arrived));
  };
  while (check(), !has_arrived() || !database.can_begin_query()) co_await execution.await_progress();
  choose_outcome(database, *fresh, replaced);
  database.begin_query(fresh);
  while (check(), !database.activation()->is_settled()) co_await execution.await_progress();
  if (replaced && replaced->channel) fresh->channel->number_after(*replaced->channel);

  if (Durability* durability = database.durability()) {
    const std::shared_ptr<const Checkpoint> saved =
        durability->save_new_query(fresh, database.activation()->at);
    while (check(), !saved->is_over()) co_await execution.await_progress();
    if (saved->status() == Checkpoint::Status::Failed) throw SqlError(saved->failure());
    WEIR_ASSERT(saved->status() == Checkpoint::Status::Done);
  }
  const Outcome outcome = choose_outcome(database, *fresh, replaced);
  if (outcome == Outcome::Added && replaced && replaced->delivery) note_undelivered(execution, *replaced);
  warn_of_failing_row(execution, *fresh);
  database.finish_query(outcome);
  if (!fresh->delivery || fresh->is_dropped) co_return;
  Job<> delivering = deliver_backfill(execution, fresh, replaced != nullptr);
  co_await delivering;
}

}  // namespace weir
