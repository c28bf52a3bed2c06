#include "engine/runtime/snapshots.h"

#include "common/text_form.h"
#include "engine/runtime/database.h"
#include "engine/runtime/source_readers.h"
#include "engine/runtime/system_tables.h"
#include "engine/runtime/transaction.h"

namespace weir {
namespace {

Rows relation_contents(Database& database, const ObjectPtr& object, const SnapshotRequest& request) {
  if (object->info->is_system) return read_system_table(database, object->info->name);
  if (object->info->kind != ObjectKind::Table) return object->channel->contents().all();
  TableChanges none(*object);
  TableChanges* own = request.transaction ? request.transaction->changes_to(*object) : nullptr;
  // After a conflict the table would show both versions of a row.
  if (own) own->check_for_conflicts();
  TableChanges& table = own ? *own : none;
  return request.input.key ? table.find_by_key(*request.input.key).rows : table.contents();
}

}  // namespace

Snapshot take_snapshot(Database& database, const ObjectPtr& object, const SnapshotRequest& request) {
  const ObjectInfo& info = *object->info;
  Snapshot snapshot;
  const auto add_last_step = [&](Position position, Time watermark, bool has_ended) {
    const Step step = (has_ended ? Step::end : Step::progress)(Arrival::logged(position), watermark);
    snapshot.tail.push_back(rowless_round(info, step));
  };

  if (!info.is_stream) {
    snapshot.contents = relation_contents(database, object, request);
    if (request.is_one_shot) return snapshot;
  } else if (object->is_read_on_demand()) {
    if (request.reads_history) return read_finite_source(database, object, request);
    add_last_step(request.position, kNoTime, true);
    return snapshot;
  } else if (request.reads_history) {
    const History& history = object->channel->history();
    if (history.trimmed_steps() > 0) request.notices.push_back(trimmed_history_notice(info, history));
    snapshot.history = history.read();
  }
  add_last_step(request.position, object->channel->watermark(), object->channel->time_has_stopped());
  if (request.transaction && info.is_stream) request.transaction->stamp_own_rows(*object, snapshot.tail);
  return snapshot;
}

Notice trimmed_history_notice(const ObjectInfo& object, const History& history) {
  std::string begins = "none is left";
  if (const std::optional<Segment> first = history.segment_with(history.trimmed_steps() + 1)) {
    const Time time = (*first->batch.timeline)[first->batch.step_of(0)].time;
    begins = fmt::format("it begins after position {}", history.trimmed_steps());
    if (time != kNoTime) begins += ", at time " + format_value({object.time.type, time}, TimeZone());
  }
  return Notice(sqlstate::kNotice, "the history of \"{}\" has been trimmed: {}", object.name, begins)
      .with_hint("The options retention and retention_bytes say how much is kept.");
}

}  // namespace weir
