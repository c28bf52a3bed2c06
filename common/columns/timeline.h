#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace weir {

// Ticks: microseconds since 1970, or the values of a BIGINT time column.
using Time = int64_t;
inline constexpr Time kNoTime = INT64_MIN;  // earlier than any time
inline constexpr Time kEndOfTime = INT64_MAX;

inline Time saturating_add(Time time, int64_t ticks) {
  Time sum = 0;
  if (__builtin_add_overflow(time, ticks, &sum)) return ticks > 0 ? kEndOfTime : kNoTime;
  return sum;
}

// A place in the log. Every row, heartbeat, table commit and statement that starts a query has its own.
using Position = uint64_t;

// Where something stands in the input. A finite file is a private log that comes before the shared
// one, and its rows stand at the greatest time seen so far, so that several files merge by time.
struct Arrival {
  static constexpr Arrival logged(Position position) { return {kEndOfTime, position}; }
  auto operator<=>(const Arrival&) const = default;

  Time file_time;
  Position position;
};

enum class StepKind : uint8_t {
  Initial,  // the contents of relations when a query starts
  Row,      // a row of one of the query's streams is taken
  Due,      // what falls due at `time` happens
  Other,    // a relation changes, or only the watermark moves
  End,      // time has stopped: the streams have ended
};

// One atomic change. Its place in the order of all steps is (cause, time, row), which every query
// works out alike, so that two results of one input merge step by step.
struct Step {
  // Values of `row` for steps that have none. They sort after the rows of their time.
  static constexpr Position kClockRow = (Position{1} << 56) - 4;
  static constexpr Position kTableRow = (Position{1} << 56) - 3;
  static constexpr Position kProgressRow = kTableRow + 1;
  static constexpr Position kDueRow = kTableRow + 2;

  static Step initial() { return {{kNoTime, 0}, kNoTime, kNoTime, 0, StepKind::Initial}; }
  static Step due(Arrival cause, Time time) { return {cause, time, time, kDueRow, StepKind::Due}; }
  static Step progress(Arrival cause, Time watermark) {
    return {cause, watermark, watermark, kProgressRow, StepKind::Other};
  }
  // A tick of the server's clock, in a stream whose watermark does not follow that clock.
  static Step clock(Arrival cause, Time now, Time watermark) {
    return {cause, now, watermark, kClockRow, StepKind::Other};
  }
  // The last step. It sorts after the windows that are still open, which are emitted at their own, later
  // times.
  static Step end(Arrival cause, Time watermark) {
    return {cause, kEndOfTime, watermark, kDueRow, StepKind::End};
  }

  bool is_late() const { return time < watermark; }
  bool changes_tables() const { return row == kTableRow; }
  // Whether what is due at this very time is part of this step.
  bool takes_due() const { return kind == StepKind::Row || kind == StepKind::Due; }

  Arrival cause;  // the input that set the step off
  Time time;
  Time watermark;     // no later step holds an earlier row, unless that row is late
  Position row : 56;  // the position of the step's row, or one of the constants above
  StepKind kind : 8;
};

inline std::strong_ordering step_order(const Step& a, const Step& b) {
  if (const auto order = a.cause <=> b.cause; order != 0) return order;
  // Each query gives a change to tables its own current time.
  if (a.changes_tables() && b.changes_tables()) return std::strong_ordering::equal;
  if (a.time != b.time) return a.time <=> b.time;
  return Position{a.row} <=> Position{b.row};
}

// The steps of one round, in order. All steps with one cause are in one round.
using Timeline = std::vector<Step>;
using TimelinePtr = std::shared_ptr<const Timeline>;
using StepIndex = uint32_t;

inline TimelinePtr share(Timeline&& steps) { return std::make_shared<const Timeline>(std::move(steps)); }

}  // namespace weir
