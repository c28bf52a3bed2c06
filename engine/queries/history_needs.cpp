#include "engine/queries/history_needs.h"

#include <algorithm>

namespace weir {
namespace {

constexpr int64_t kAllTicks = HistoryNeed::kAll;

bool is_unbounded_window(const plan::Node& node) {
  const auto* window = node.as<plan::Window>();
  return window && window->kind == plan::Window::Kind::Unbounded;
}

// The least time that a stream's row can have and pass the test.
Time lower_bound_of(const plan::Expr& test, const plan::TimeOffsets& offsets, const TimeZone& zone) {
  const bool is_flipped = test.is_call("<") || test.is_call("<=") ||
                          (test.is_call("=") && test.args[0].kind == plan::ExprKind::Constant);
  if (!is_flipped && !test.is_call(">") && !test.is_call(">=") && !test.is_call("=")) return kNoTime;
  const plan::Expr& operand = test.args[is_flipped ? 1 : 0];
  const plan::Expr& bound = test.args[is_flipped ? 0 : 1];
  const bool is_comparable =
      bound.type.id == operand.type.id || (bound.type.is_integer() && operand.type.is_integer());
  if (!is_comparable || bound.kind != plan::ExprKind::Constant || bound.value.is_null()) return kNoTime;

  const bool is_local = operand.kind == plan::ExprKind::ImplicitCast &&
                        operand.type.id == TypeId::TimestampTz &&
                        operand.args[0].type.id == TypeId::Timestamp;
  const plan::Expr& column = is_local ? operand.args[0] : operand;
  const auto offset = offsets.find(column.id);
  const bool follows_time = column.kind == plan::ExprKind::Column && offset != offsets.end();
  if (!follows_time && column.kind != plan::ExprKind::StepTime) return kNoTime;
  const Time value = is_local ? zone.to_local(bound.value.as<int64_t>()) : bound.value.as<int64_t>();
  const bool is_strict = test.is_call("<") || test.is_call(">");
  return saturating_add(value, (is_strict ? 1 : 0) - (follows_time ? offset->second.most : 0));
}

Time lower_bound_of(const plan::Expr& predicate, const plan::Node& rows, const TimeZone& zone) {
  const plan::Properties& stream = (is_unbounded_window(rows) ? rows.input() : rows).properties;
  Time earliest = kNoTime;
  if (!stream.is_stream) return earliest;
  for (const plan::Expr& test : plan::conjuncts_of(predicate))
    earliest = std::max(earliest, lower_bound_of(test, stream.time_offsets, zone));
  return earliest;
}

// The least time of the input's rows that the node itself lets count. A window's WHERE may be the FILTER of
// each of its calls.
Time lower_bound_of(const plan::Node& node, const TimeZone& zone) {
  const plan::Node& input = node.input();
  if (const auto* filter = node.as<plan::Filter>()) return lower_bound_of(filter->predicate, input, zone);
  const auto* window = node.as<plan::ClosingWindow>();
  const plan::Aggregate* aggregate = node.as<plan::Aggregate>();
  if (window && window->kind == plan::ClosingWindow::Kind::Time && window->aggregate)
    aggregate = &*window->aggregate;
  const auto* project = input.as<plan::Project>();
  // A row that no call takes can still make a group.
  const size_t own_keys =
      aggregate && !window && node.properties.in_windows ? plan::ClosingWindow::kOwnColumns : 0;
  if (!aggregate || !project || aggregate->keys.size() > own_keys || aggregate->calls.empty()) return kNoTime;
  Time earliest = kEndOfTime;
  for (const plan::AggregateCall& call : aggregate->calls) {
    if (!call.filter) return kNoTime;
    const plan::Expr& predicate = project->exprs[plan::index_of(input.columns, *call.filter)];
    earliest = std::min(earliest, lower_bound_of(predicate, input.input(), zone));
  }
  return earliest;
}

int64_t memory_of(const plan::ClosingWindow& window) {
  const bool keeps_all = window.trigger.mode == plan::Trigger::Mode::Retracting && !window.ttl;
  if (window.kind != plan::ClosingWindow::Kind::Time || window.fill || keeps_all) return kAllTicks;
  // A local day may be longer than 24 hours.
  const int64_t open = saturating_add(window.size, window.zone ? kMicrosPerDay : 0);
  return saturating_add(saturating_add(open, window.trigger.lateness.value_or(0)), window.ttl.value_or(0));
}

// For how long a row of its input can affect what a node emits.
int64_t memory_of(const plan::Node& node, int64_t needed_above) {
  if (const auto* window = node.as<plan::Window>())
    return window->kind == plan::Window::Kind::Range ? saturating_add(window->size, 1) : kAllTicks;
  if (const auto* window = node.as<plan::ClosingWindow>()) return memory_of(*window);
  if (const auto* join = node.as<plan::Join>()) {
    if (join->interval)
      return saturating_add(std::max<int64_t>(join->interval->most, 1),
                            -std::min<int64_t>(join->interval->least, 0));
    if (join->method != plan::Join::Method::Symmetric) return 0;
  }
  if (const auto* over = node.as<plan::Over>();
      over && over->method == plan::Over::Method::InTimeOrder && over->is_range && over->start.distance)
    return saturating_add(std::abs(*over->start.distance), 1);
  if (node.as<plan::Retime>()) return needed_above == 0 ? 0 : kAllTicks;
  if (node.as<plan::Expire>()) return kAllTicks;
  const bool keeps_no_rows = node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::Expand>() ||
                             node.as<plan::Union>() || node.as<plan::Sample>() || node.as<plan::Net>();
  // What is made of relations, or of one closing window, follows from what those hold.
  const plan::Properties& input = node.input().properties;
  return keeps_no_rows || !input.is_stream || input.in_windows ? 0 : kAllTicks;
}

void collect_needs(const plan::Node& node, HistoryNeed need, const TimeZone& zone,
                   std::vector<HistoryNeed>& needs) {
  if (const auto* scan = node.as<plan::Scan>()) {
    need.input = scan->input;
    needs.push_back(need);
  }
  if (node.inputs.empty()) return;

  const auto* window = node.as<plan::Window>();
  const auto* closing = node.as<plan::ClosingWindow>();
  const auto* join = node.as<plan::Join>();
  if (!node.as<plan::Project>()) need.last_rows = 0;
  if (window && window->kind == plan::Window::Kind::Rows && window->partition.empty() && need.ticks == 0)
    need.last_rows = window->size;
  need.is_aggregated |=
      node.as<plan::Aggregate>() || node.as<plan::Over>() || (closing && closing->aggregate);
  const int64_t memory = memory_of(node, need.ticks);
  need.ticks = saturating_add(need.ticks, memory);
  if (!is_unbounded_window(node)) {
    const bool keeps_times = node.properties.is_stream && node.input().properties.is_stream &&
                             !node.as<plan::Retime>() && memory != kAllTicks;
    need.earliest =
        std::max(keeps_times ? saturating_add(need.earliest, -memory) : kNoTime, lower_bound_of(node, zone));
  }
  for (const plan::Node& input : node.inputs) {
    collect_needs(input, need, zone, needs);
    if (!join || join->method == plan::Join::Method::Symmetric) continue;
    need.is_looked_up = true;
    need.earliest = kNoTime;
  }
}

Time earliest_needed(const HistoryNeed& need, Time present) {
  return std::max(need.earliest, need.ticks == kAllTicks ? kNoTime : saturating_add(present, -need.ticks));
}

// Shows the steps of retained rows from that time on, oldest first, until `is_enough`. Returns whether it
// was.
bool scan_rows(const Object& stream, Time earliest, const std::function<bool(const Step&)>& is_enough) {
  const auto reader = stream.channel->read_history({}, earliest);
  while (const std::optional<Batch> batch = reader->next()) {
    for (const StepIndex index : *batch->steps) {
      if (const Step& step = (*batch->timeline)[index]; step.time >= earliest && is_enough(step)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<HistoryNeed> history_needs(const plan::Plan& plan, bool goes_on, const TimeZone& zone) {
  std::vector<HistoryNeed> needs;
  collect_needs(plan.root, {.ticks = plan.root.properties.is_stream && !goes_on ? kAllTicks : 0}, zone,
                needs);
  return needs;
}

Time present_of(const std::vector<ObjectPtr>& inputs, int64_t now) {
  Time present = kEndOfTime;
  for (const ObjectPtr& input : inputs) {
    if (!input->info->is_stream || input->is_read_on_demand()) continue;
    const Time by_clock = input->time ? input->time->watermark_by_clock(now) : kNoTime;
    present = std::min(present, std::max(input->channel->watermark(), by_clock));
  }
  return present;
}

bool is_retained(const HistoryNeed& need, const plan::Plan& plan, const Object& stream, Time present) {
  const History& history = stream.channel->history();
  const Time gone = history.trimmed().latest;
  if (history.trimmed_steps() == 0 || (need.ticks == 0 && !plan.is_ordered)) return true;
  if (gone < earliest_needed(need, present)) return true;
  int64_t missing = need.last_rows;
  return missing > 0 && scan_rows(stream, gone, [&](const Step& step) {
           return !step.is_late() && step.time <= present && --missing == 0;
         });
}

bool needs_row_before(const HistoryNeed& need, const Object& stream, Time present, Position position) {
  bool is_before = false;
  scan_rows(stream, earliest_needed(need, present), [&](const Step& first) {
    is_before = first.cause < Arrival::logged(position);
    return true;
  });
  return is_before;
}

}  // namespace weir
