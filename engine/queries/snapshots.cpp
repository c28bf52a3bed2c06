#include "engine/queries/snapshots.h"

#include <numeric>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "engine/queries/finite_source.h"
#include "engine/queries/history_needs.h"
#include "engine/queries/query.h"
#include "planner/physical/input_filters.h"

namespace weir {
namespace {

// Gives just the columns that a query needs, or all that it knows.
std::unique_ptr<HistoryReader> read_history(Channel& channel, const SnapshotRequest& request) {
  const plan::Plan& plan = request.plan;
  const std::vector<ColumnInfo>& known = request.input().object->columns;
  std::vector<ColumnInfo> columns;
  for (const size_t ordinal : request.input().ordinals) columns.push_back(known[ordinal]);
  // weir.rejected shows a late row whole.
  if (plan.uses_time && !plan.is_one_shot) columns = known;
  const plan::HistoryBounds bounds = plan::find_history_bounds(plan, request.index);
  return channel.read_history(std::move(columns), bounds.earliest, bounds.latest);
}

// Its total would be too small, and nobody has asked for rows to be dropped.
void refuse_aggregate_of_cut_history(Runtime& runtime, const Object& stream, const SnapshotRequest& request) {
  const History& history = stream.channel->history();
  const bool is_cut_by_size = history.is_cut_by_default_size(runtime.now());
  if (request.accepts_cut_history || !(is_cut_by_size || history.is_cut_by_default_age())) return;
  const char* option = is_cut_by_size ? "retention_bytes" : "retention";
  const Retention limits = runtime.default_retention();
  const Time present = present_of(request.inputs, runtime.now());
  for (const HistoryNeed& need : history_needs(request.plan, false, request.zone)) {
    if (need.input != request.index || !need.is_aggregated ||
        is_retained(need, request.plan, stream, present))
      continue;
    const RelationInfo& info = *stream.info;
    throw SqlError(sqlstate::kNotInPrerequisiteState,
                   "the history of \"{}\" is incomplete, so an aggregate of it would be wrong: {}", info.name,
                   beginning_of(info, history))
        .with_detail(fmt::format(
            "Older rows were dropped at the default {}, {}.", option,
            is_cut_by_size ? size_text(limits.bytes) : fmt::format("{} days", limits.micros / kMicrosPerDay)))
        .with_hint(
            fmt::format("Bound the query, as with WHERE {} > {}, or set {} with ALTER.{}",
                        info.time_column ? info.columns[*info.time_column].name : "rowtime",
                        quote_literal(format_value({info.time.type, history.trimmed().latest}, request.zone)),
                        option, request.plan.is_one_shot ? "" : " A view may also have start = 'retained'."));
  }
}

}  // namespace

void check_is_readable(const Object& object, bool is_followed, std::vector<Notice>& notices) {
  if (object.channel && object.channel->failure()) throw SqlError(*object.channel->failure());
  if (object.query && object.query->obstacle()) throw SqlError(*object.query->obstacle());
  // A mend may be on its way. If not, the snapshot comes with the failing row.
  if (!object.query || object.query->stalled_at() == kNever || object.query->awaits_mend()) return;
  const std::string why = fmt::format("\"{}\" {}", object.info->name,
                                      object.query->is_paused() ? "is paused" : "reads a paused view");
  constexpr const char* kHint = "RESUME lets a paused view catch up.";
  if (is_followed)
    throw SqlError(sqlstate::kNotInPrerequisiteState, "cannot start a query: {}", why).with_hint(kHint);
  notices.push_back(Notice(sqlstate::kNotice, "{}, and may be out of date", why).with_hint(kHint));
}

SqlError stall_error(const Object& object) {
  const Query& query = *object.query;
  if (query.obstacle()) return *query.obstacle();
  if (query.awaits_mend() && query.failing_row()) return *query.failing_row();
  return SqlError(sqlstate::kNotInPrerequisiteState, "\"{}\", or a view that it reads, is paused",
                  object.info->name)
      .with_hint("RESUME it first.");
}

Snapshot take_snapshot(Runtime& runtime, const ObjectPtr& object, const SnapshotRequest& request) {
  const RelationInfo& info = *request.input().object;
  Snapshot snapshot;
  // It says where time stands, after all that has been logged.
  const auto add_last_step = [&](Time watermark, bool has_ended) {
    const Step step =
        (has_ended ? Step::end : Step::progress)(Arrival::logged(request.position + 1), watermark);
    snapshot.tail.push_back(rowless_round(info, step));
  };

  if (!info.is_stream) {
    if (request.statement && info.is_base()) {
      snapshot.contents = request.statement->contents_of(object, info, request.pick);
    } else if (Channel& channel = *object->channel; has_layout(info, channel.layout())) {
      snapshot.contents = request.pick(channel.contents(), 0);
    } else {
      snapshot.contents = reshaped(channel.contents().all(), channel.layout(), info.columns);
    }
    if (request.plan.is_one_shot) return snapshot;
  } else if (object->is_read_on_demand()) {
    if (request.reads_history) return read_finite_source(runtime, object, request);
    add_last_step(kNoTime, true);
    return snapshot;
  } else if (request.reads_history) {
    refuse_aggregate_of_cut_history(runtime, *object, request);
    const History& history = object->channel->history();
    if (history.trimmed_steps() > 0) request.notices.push_back(trimmed_history_notice(info, history));
    snapshot.history = read_history(*object->channel, request);
  }
  add_last_step(object->channel->watermark(), object->channel->time_has_stopped());
  if (request.statement && info.is_stream) request.statement->add_own_steps(*object, info, snapshot.tail);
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
