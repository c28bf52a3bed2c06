#include "planner/logical/time_bounds.h"

#include <algorithm>

#include "common/columns/timeline.h"
#include "common/time/datetime.h"

#include "planner/logical/one_of.h"

namespace weir::plan {
namespace {

TickRange operator+(TickRange a, TickRange b) {
  return {saturating_add(a.least, b.least), saturating_add(a.most, b.most)};
}

TickRange operator-(TickRange range) {
  return {-std::max(range.most, -INT64_MAX), -std::max(range.least, -INT64_MAX)};
}

// left × the left row's time + right × the right row's time + some ticks.
struct Linear {
  Linear operator+(const Linear& other) const {
    return {left + other.left, right + other.right, ticks + other.ticks};
  }
  Linear operator-() const { return {-left, -right, -ticks}; }

  int left = 0;
  int right = 0;
  TickRange ticks;
};

// How far adding the constant can move a value of the type.
std::optional<TickRange> ticks_of(const Value& constant, Type added_to) {
  if (constant.is_null()) return std::nullopt;
  if (constant.type.is_integer()) return TickRange{constant.as<int64_t>(), constant.as<int64_t>()};
  if (constant.type.id != TypeId::Interval) return std::nullopt;
  const auto& interval = constant.as<Interval>();
  Int128 slack = 0;
  if (added_to.is_timestamp()) slack = Int128{2} * std::abs(interval.months) * kMicrosPerDay;
  // A local day is longer or shorter when the clocks change.
  if (added_to.id == TypeId::TimestampTz && interval.days != 0) slack += Int128{2} * 3600 * kMicrosPerSecond;
  if (interval.span() - slack < -INT64_MAX || interval.span() + slack > INT64_MAX) return std::nullopt;
  return TickRange{static_cast<int64_t>(interval.span() - slack),
                   static_cast<int64_t>(interval.span() + slack)};
}

std::optional<Linear> linear_form(const Expr& expr, const TimeOffsets& left, const TimeOffsets& right,
                                  Type added_to = {}) {
  if (expr.kind == ExprKind::StepTime) return Linear{.left = 1};
  if (expr.kind == ExprKind::Constant) {
    const std::optional<TickRange> ticks = ticks_of(expr.value, added_to);
    return ticks ? std::optional(Linear{.ticks = *ticks}) : std::nullopt;
  }
  if (expr.kind == ExprKind::Column) {
    if (const auto found = left.find(expr.id); found != left.end()) return Linear{1, 0, found->second};
    if (const auto found = right.find(expr.id); found != right.end()) return Linear{0, 1, found->second};
  }
  if ((!expr.is_call("+") && !expr.is_call("-")) || expr.args.size() != 2) return std::nullopt;
  const std::optional<Linear> a = linear_form(expr.args[0], left, right, expr.type);
  const std::optional<Linear> b = linear_form(expr.args[1], left, right, expr.type);
  if (!a || !b) return std::nullopt;
  return *a + (expr.is_call("+") ? *b : -*b);
}

TimeOffsets of_closing_window(const ClosingWindow& window, const Columns& columns) {
  if (window.trigger.fires_again()) return {};
  const ColumnId start = columns[1].id;
  const ColumnId end = columns[2].id;
  if (window.kind != ClosingWindow::Kind::Time) return {{end, {0, 0}}};
  if (window.zone) return {{end, {1, 1}}};
  return {{start, {1 - window.size, 1 - window.size}}, {end, {1, 1}}};
}

TimeOffsets of_project(const Project& project, const Node& node) {
  TimeOffsets offsets;
  for (size_t c = 0; c < node.columns.size(); ++c) {
    if (const auto offset = time_offset_of(project.exprs[c], node.input()))
      offsets[node.columns[c].id] = *offset;
  }
  return offsets;
}

TimeOffsets of_union(const Node& node) {
  TimeOffsets offsets;
  for (size_t c = 0; c < node.columns.size(); ++c) {
    std::optional<TickRange> hull = TickRange{INT64_MAX, INT64_MIN};
    for (const Node& input : node.inputs) {
      const auto offset = time_offset_of(Expr::of(input.columns[c]), input);
      if (hull && offset) {
        hull = {std::min(hull->least, offset->least), std::max(hull->most, offset->most)};
      } else {
        hull.reset();
      }
    }
    if (hull) offsets[node.columns[c].id] = *hull;
  }
  return offsets;
}

// A pair has the later row's time.
TimeOffsets of_join(const Join& join, const Node& node) {
  if (join.method != Join::Method::Symmetric) return node.input().properties.time_offsets;
  if (!join.interval) return {};
  TimeOffsets offsets;
  for (const size_t side : {0, 1}) {
    const TickRange to_partner = side == 0 ? *join.interval : -*join.interval;
    const TickRange wait{0, std::max<int64_t>(to_partner.most, 0)};
    for (const auto& [id, offset] : node.inputs[side].properties.time_offsets) offsets[id] = offset + -wait;
  }
  return offsets;
}

// A match has the time of its last event, and WITHIN bounds how far back the others lie.
TimeOffsets of_pattern(const Pattern& pattern, const Node& node) {
  TimeOffsets offsets;
  for (size_t c = 0; c < node.columns.size(); ++c) {
    const Pattern::Value& value = pattern.values[c];
    if (value.pick == Pattern::Value::Pick::Aggregate) continue;
    const Pattern::Event& event = pattern.events[value.event];
    const Pattern::Step& step = pattern.steps[event.step];
    const bool completes = value.event + 1 == pattern.events.size() && step.first_event == value.event &&
                           step.least > 0 && value.pick == Pattern::Value::Pick::FromLast && value.n == 0;
    const std::optional<TickRange> own = time_offset_of(value.args[0], node.inputs[event.input]);
    if (own && (completes || pattern.within))
      offsets[node.columns[c].id] = *own + TickRange{completes ? 0 : -*pattern.within, 0};
  }
  return offsets;
}

struct OffsetFinder {
  TimeOffsets operator()(const Scan& scan) const { return scan.time_offsets; }
  TimeOffsets operator()(const ClosingWindow& window) const {
    return of_closing_window(window, node.columns);
  }
  TimeOffsets operator()(const Project& project) const { return of_project(project, node); }
  TimeOffsets operator()(const Join& join) const { return of_join(join, node); }
  TimeOffsets operator()(const Retime& retime) const { return {{retime.column, {0, 0}}}; }
  TimeOffsets operator()(const Pattern& pattern) const { return of_pattern(pattern, node); }
  TimeOffsets operator()(const Union& /*all*/) const { return of_union(node); }
  TimeOffsets operator()(const OneOf<Values, Snapshots, Shared> auto& /*operation*/) const { return {}; }
  template <OneOf<Filter, Expand, Window, Aggregate, SetOperation, TopN, Over, Sort, Limit, ToStream, Hold,
                  Expire, Net, Sample>
                Kind>
  TimeOffsets operator()(const Kind& /*operation*/) const {
    return node.input().properties.time_offsets;
  }

  const Node& node;
};

}  // namespace

TimeOffsets derive_time_offsets(const Node& node) { return std::visit(OffsetFinder{node}, node.operation); }

std::optional<TickRange> time_offset_of(const Expr& expr, const Node& node) {
  const std::optional<Linear> form = linear_form(expr, node.properties.time_offsets, {});
  return form && form->left == 1 ? std::optional(form->ticks) : std::nullopt;
}

std::optional<TickRange> find_interval(const std::vector<Expr>& conditions, const Node& left,
                                       const Node& right) {
  // A window's rows all have its time.
  if (left.properties.in_windows && right.properties.in_windows) return TickRange();
  const auto form_of = [&](const Expr& expr) {
    return linear_form(expr, left.properties.time_offsets, right.properties.time_offsets);
  };
  TickRange interval{INT64_MIN, INT64_MAX};
  // Takes in that `low` is at least `gap` below `high`.
  const auto require = [&](const Expr& low, const Expr& high, int64_t gap) {
    const std::optional<Linear> a = form_of(low);
    const std::optional<Linear> b = form_of(high);
    if (!a || !b) return;
    const Linear excess = *b + -*a + Linear{.ticks = {-gap, -gap}};
    if (excess.left == -1 && excess.right == 1)
      interval.least = std::max(interval.least, (-excess.ticks).least);
    if (excess.left == 1 && excess.right == -1) interval.most = std::min(interval.most, excess.ticks.most);
  };
  for (const Expr& condition : conditions) {
    const bool is_equality = condition.is_call("=");
    if (is_equality || condition.is_call("<") || condition.is_call("<="))
      require(condition.args[0], condition.args[1], condition.is_call("<") ? 1 : 0);
    if (is_equality || condition.is_call(">") || condition.is_call(">="))
      require(condition.args[1], condition.args[0], condition.is_call(">") ? 1 : 0);
  }
  if (interval.least == INT64_MIN || interval.most == INT64_MAX) return std::nullopt;
  return interval;
}

}  // namespace weir::plan
