#include "engine/queries/snapshots.h"

#include <numeric>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "engine/channels/layouts.h"
#include "engine/queries/finite_source.h"
#include "engine/queries/history_needs.h"
#include "engine/queries/query.h"
#include "engine/sessions/database.h"
#include "engine/sessions/system_tables.h"
#include "engine/writer/transaction.h"
#include "planner/physical/input_filters.h"

namespace weir {
namespace {

// Gives just the columns that a query needs, or all that it knows.
class ShapingReader final : public HistoryReader {
 public:
  ShapingReader(const History& history, const plan::Plan& plan, size_t input)
      : object_(plan.inputs[input].object), ordinals_(plan.inputs[input].ordinals) {
    // weir.rejected shows a late row whole.
    if (plan.uses_time && !plan.is_one_shot) {
      ordinals_.resize(object_->columns.size());
      std::iota(ordinals_.begin(), ordinals_.end(), 0);
    }
    const plan::HistoryBounds bounds = plan::find_history_bounds(plan, input);
    reader_ = history.read({columns_for(*object_, ordinals_), bounds.earliest, bounds.latest});
  }

  std::optional<Batch> next() override {
    std::optional<Batch> batch = reader_->next();
    if (batch) batch->rows = in_shape_of(*object_, std::move(batch->rows)).pick_columns(ordinals_);
    return batch;
  }

 private:
  std::shared_ptr<const RelationInfo> object_;
  std::vector<size_t> ordinals_;
  std::unique_ptr<HistoryReader> reader_;
};

Rows relation_contents(Database& database, const ObjectPtr& object, const SnapshotRequest& request) {
  if (object->info->is_system) return read_system_table(database, *object, *request.reader);
  if (object->info->kind != ObjectKind::Table) return object->channel->contents().all();
  TableChanges none(*object);
  TableChanges* own = request.transaction ? request.transaction->changes_to(*object) : nullptr;
  // After a conflict the table would show both versions of a row.
  if (own) own->check_for_conflicts();
  TableChanges& table = own ? *own : none;
  return request.input().key ? table.find_by_key(*request.input().key).rows : table.contents();
}

// Its total would be too small, and nobody has asked for rows to be dropped.
void refuse_aggregate_of_cut_history(Database& database, const Object& stream,
                                     const SnapshotRequest& request) {
  const History& history = stream.channel->history();
  if (request.accepts_cut_history || !history.is_cut_by_default(database.now())) return;
  std::vector<ObjectPtr> inputs;
  for (const plan::Input& input : request.plan.inputs) inputs.push_back(database.object_of(*input.object));
  const Time present = present_of(inputs, database.now());
  for (const HistoryNeed& need : history_needs(request.plan, false, request.zone)) {
    if (need.input != request.index || !need.is_aggregated ||
        is_retained(need, request.plan, stream, present))
      continue;
    const RelationInfo& info = *stream.info;
    throw SqlError(sqlstate::kNotInPrerequisiteState,
                   "the history of \"{}\" is incomplete, so an aggregate of it would be wrong: {}", info.name,
                   beginning_of(info, history))
        .with_detail(fmt::format("Older rows were dropped at the default retention_bytes, {}.",
                                 size_text(database.default_retention().bytes)))
        .with_hint(
            fmt::format("Bound the query, as with WHERE {} > {}, or set retention_bytes with ALTER.{}",
                        info.time_column ? info.columns[*info.time_column].name : "rowtime",
                        quote_literal(format_value({info.time.type, history.trimmed().latest}, request.zone)),
                        request.plan.is_one_shot ? "" : " A view may also have start = 'retained'."));
  }
}

}  // namespace

void check_is_readable(const Object& object, bool is_followed, std::vector<Notice>& notices) {
  if (object.channel && object.channel->failure()) throw SqlError(*object.channel->failure());
  if (!object.query || object.query->stalled_at() == kNever) return;
  const std::string why = fmt::format("\"{}\" {}", object.info->name,
                                      object.query->is_paused() ? "is paused" : "reads a paused view");
  constexpr const char* kHint = "RESUME lets a paused view catch up.";
  if (is_followed)
    throw SqlError(sqlstate::kNotInPrerequisiteState, "cannot start a query: {}", why).with_hint(kHint);
  notices.push_back(Notice(sqlstate::kNotice, "{}, and may be out of date", why).with_hint(kHint));
}

Snapshot take_snapshot(Database& database, const ObjectPtr& object, const SnapshotRequest& request) {
  const RelationInfo& info = *request.input().object;
  Snapshot snapshot;
  const auto add_last_step = [&](Position position, Time watermark, bool has_ended) {
    const Step step = (has_ended ? Step::end : Step::progress)(Arrival::logged(position), watermark);
    snapshot.tail.push_back(rowless_round(info, step));
  };

  if (!info.is_stream) {
    snapshot.contents = in_shape_of(info, relation_contents(database, object, request));
    if (request.plan.is_one_shot) return snapshot;
  } else if (object->is_read_on_demand()) {
    if (request.reads_history) return read_finite_source(database, object, request);
    add_last_step(request.position, kNoTime, true);
    return snapshot;
  } else if (request.reads_history) {
    refuse_aggregate_of_cut_history(database, *object, request);
    const History& history = object->channel->history();
    if (history.trimmed_steps() > 0) request.notices.push_back(trimmed_history_notice(info, history));
    snapshot.history = std::make_unique<ShapingReader>(history, request.plan, request.index);
  }
  add_last_step(request.position, object->channel->watermark(), object->channel->time_has_stopped());
  if (request.transaction && info.is_stream) request.transaction->stamp_own_rows(*object, snapshot.tail);
  for (Batch& batch : snapshot.tail) batch.rows = in_shape_of(info, std::move(batch.rows));
  return snapshot;
}

std::string beginning_of(const RelationInfo& object, const History& history) {
  std::string begins = "none is left";
  if (const std::optional<Segment> first = history.segment_with(history.trimmed_steps() + 1)) {
    const Time time = (*first->batch.timeline)[first->batch.step_of(0)].time;
    begins = fmt::format("it begins after position {}", history.trimmed_steps());
    if (time != kNoTime) begins += ", at time " + format_value({object.time.type, time}, TimeZone());
  }
  return begins;
}

Notice trimmed_history_notice(const RelationInfo& object, const History& history) {
  return Notice(sqlstate::kNotice, "the history of \"{}\" has been trimmed: {}", object.name,
                beginning_of(object, history))
      .with_hint("The options retention and retention_bytes say how much is kept.");
}

}  // namespace weir
