#include "engine/statements/drafts.h"

#include <algorithm>

#include "engine/statements/commit.h"
#include "engine/statements/replacement.h"
#include "planner/physical/stored_plan.h"

namespace weir {
namespace {

using Start = entry::Define::Start;

// It runs the plan as that is stored, which is what it will run after a restart.
ObjectPtr add_draft(Execution& execution, NewQuery& made) {
  Transaction& transaction = execution.session.transaction;
  const ObjectInfo& info = *made.info;
  const auto draft = std::make_shared<Object>(execution.runtime, made.info);
  if (made.output) draft->output = std::move(made.output);
  const std::string start = start_option(info);
  Query::Options how{.id = info.as<QueryInfo>()->id,
                     .name = info.name,
                     .zone = info.zone,
                     .created_at = info.created_at,
                     .reads_history = start != "now",
                     .accepts_cut_history = start == "retained"};
  // A line of progress would be mixed up with the rows on the same terminal.
  if (!draft->outlet().needs_durable_input()) how.meter = execution.meter;
  plan::Plan plan = load_plan(info.as<QueryInfo>()->plan, execution.functions);
  const std::vector<ObjectPtr> inputs = transaction.inputs_of(plan);
  draft->query = std::make_unique<Query>(execution.runtime, std::move(plan), inputs, how, draft->outlet());
  transaction.add_draft(draft);
  if (made.destination) execution.database.connectors.add_delivery(draft, std::move(*made.destination));
  return draft;
}

Job<> catch_up(Execution& execution, ObjectPtr draft) {
  const ObjectPtr old = execution.session.transaction.predecessor_of(*draft);
  while (check_draft(execution, *draft), old && !draft->query->has_snapshots())
    co_await execution.await_progress();
  const Start::Kind kind = start_of(execution, *draft).kind;
  draft->continues_history = kind == Start::Kind::Swap && draft->info->is_stream;
  if (old) require_same_past(execution.runtime, *draft, *old, kind == Start::Kind::Swap);

  if (Delivery* delivery = execution.database.connectors.delivery_of(*draft);
      delivery && kind == Start::Kind::New) {
    // The transaction may yet be rolled back, or may drop a sink that is still writing to the same place.
    const Catalog::Changes& changes = execution.session.transaction.catalog().changes();
    const bool is_trial = old || execution.session.in_block() ||
                          std::ranges::any_of(changes, [](const auto& change) { return !change.second; });
    // With a disk, rows wait there until the CREATE is logged, so that a crash before that leaves nothing.
    is_trial || execution.database.durability ? delivery->connect(is_trial) : delivery->start();
    while (check_draft(execution, *draft), !delivery->report().is_connected)
      co_await execution.await_progress();
  }
  while (check_draft(execution, *draft), !draft->query->has_caught_up()) co_await execution.await_progress();
  if (const std::optional<SqlError>& error = draft->query->failing_row()) {
    execution.session.notify(Notice(sqlstate::kWarning, "\"{}\" has no result while a row fails: {}",
                                    draft->info->name, error->message)
                                 .with_hint(error->hint));
  }
}

Job<> rebuild(Execution& execution, InfoPtr reader) {
  const bool is_stalled_sink =
      reader->kind == ObjectKind::Sink && !execution.session.transaction.object_of(*reader)->query->failure();
  if (start_option(*reader) == "now" || connector_of(*reader) == "stdout" || is_stalled_sink)
    throw SqlError(sqlstate::kNotInPrerequisiteState, "it could not tell which rows it has missed");
  NewQuery made;
  const EditCatalog edit = [&](Definer& definer) {
    made.info = definer.catalog.put(rebuilt(definer, *definer.catalog.current(*reader)));
  };
  co_await change_catalog(execution, edit);
  Job<> catching_up = catch_up(execution, add_draft(execution, made));
  co_await catching_up;
}

// They lost their state when it failed, and nothing else is wrong with them.
Job<> rebuild_readers(Execution& execution, ObjectId replaced) {
  Transaction& transaction = execution.session.transaction;
  const std::vector<InfoPtr> readers = transaction.catalog().all_dependants_of(replaced);
  for (const InfoPtr& reader : readers) {
    if (!reader->as<QueryInfo>() || !is_broken(*transaction.object_of(*reader))) continue;
    const Transaction::Mark before = transaction.mark();
    try {
      co_await rebuild(execution, reader);
      execution.session.notify(Notice(sqlstate::kNotice, "\"{}\" had failed too, and goes on", reader->name));
    } catch (const SqlError& error) {
      transaction.roll_back_to(before);
      execution.session.notify(
          Notice(sqlstate::kWarning, "\"{}\" stays failed: {}", reader->name, error.message)
              .with_hint("CREATE OR REPLACE starts it again."));
    }
  }
}

}  // namespace

Job<> start_draft(Execution& execution, NewQuery& made) {
  const ObjectPtr draft = add_draft(execution, made);
  const ObjectPtr old = execution.session.transaction.predecessor_of(*draft);
  co_await catch_up(execution, draft);
  if (old && is_broken(*old)) co_await rebuild_readers(execution, old->info->id);
}

void check_draft(Execution& execution, const Object& draft) {
  for (Notice& notice : draft.query->take_notices()) execution.session.notify(std::move(notice));
  if (draft.query->failure()) throw SqlError(*draft.query->failure());
  if (const Delivery* delivery = execution.database.connectors.delivery_of(draft)) {
    if (const std::optional<SqlError> trouble = delivery->report().trouble) throw SqlError(*trouble);
  }
  refuse_if_stalled(execution.runtime, draft);
  if (const ObjectPtr old = execution.session.transaction.predecessor_of(draft); old && !is_broken(*old))
    refuse_if_stalled(execution.runtime, *old);
}

void refuse_if_stalled(const Runtime& runtime, const Object& object) {
  const Query& query = *object.query;
  if (query.stalled_at() == kNever || query.failure()) return;
  if (!query.awaits_mend() || query.is_readable_at(runtime.last_position)) throw stall_error(object);
}

Job<> deliver_backfill(Execution& execution, ObjectPtr sink, bool has_replaced) {
  const Connectors& connectors = execution.database.connectors;
  const Delivery* delivery = connectors.delivery_of(*sink);
  if (!delivery || !delivery->is_started()) co_return;
  if (const int64_t skipped = delivery->skipped_rows(); skipped > 0) {
    execution.session.notify(Notice(sqlstate::kNotice,
                                    "history gives {} {}, which this connector does not send", skipped,
                                    skipped == 1 ? "row" : "rows"));
  } else if (has_replaced) {
    execution.session.notify(
        Notice(sqlstate::kNotice, "\"{}\" starts anew, and writes all that history gives", sink->info->name)
            .with_hint("A running sink goes on from where it was if its columns and options stay the same."));
  }
  const StepNumber steps = sink->channel->steps();
  // Another session may drop it meanwhile.
  for (; delivery && delivery->delivered() < steps && !sink->query->failure();
       delivery = connectors.delivery_of(*sink)) {
    if (const std::optional<SqlError> trouble = delivery->report().trouble) {
      execution.session.notify(still_trying(*sink, *trouble));
      break;
    }
    co_await execution.await_progress();
  }
}

}  // namespace weir
