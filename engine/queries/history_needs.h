#pragma once

#include <vector>

#include "engine/queries/object.h"

// Which part of its inputs' past a new query needs, so that it is not started on less.
namespace weir {

// What one scan in a plan needs.
struct HistoryNeed {
  static constexpr int64_t kAll = INT64_MAX;

  size_t input = 0;
  int64_t ticks = 0;        // before the present
  int64_t last_rows = 0;    // if so many of the last would do instead
  Time earliest = kNoTime;  // filters let no row before that count
  bool is_aggregated = false;
  bool is_looked_up = false;
};

// With `goes_on`, a stream's rows so far are not wanted, but only those that it gives from now on.
std::vector<HistoryNeed> history_needs(const plan::Plan& plan, bool goes_on, const TimeZone& zone);

// How far time has come in the slowest of the streams among these.
Time present_of(const std::vector<ObjectPtr>& inputs, int64_t now);
// Whether the stream's history has all that is needed.
bool is_retained(const HistoryNeed& need, const plan::Plan& plan, const Object& stream, Time present);
// Whether a row that is needed arrived before that position.
bool needs_row_before(const HistoryNeed& need, const Object& stream, Time present, Position position);

}  // namespace weir
