#include "engine/intake/stream_time.h"

#include <algorithm>

namespace weir {

ColumnPtr StreamTime::credible_times(const ColumnPtr& times, int64_t now) const {
  const ColumnPtr credible = has_timestamps_ ? CredibleTimes(credible_).take(*times, now) : nullptr;
  return credible ? credible : times;
}

Batch StreamTime::stamp(Rows rows, const Column* times, Position first, int64_t now, bool in_file,
                        const Column* reached) {
  Timeline timeline;
  timeline.reserve(rows.count);
  const Time* event_times = times ? times->values<Time>() : nullptr;
  const Time* reached_times = reached ? reached->values<Time>() : nullptr;
  Time newest = newest_;
  Time watermark = watermark_;
  const int64_t behind = -delay_;
  for (size_t row = 0, count = rows.count; row < count; ++row) {
    const Time time = event_times ? event_times[row] : now;
    newest = std::max(newest, time);
    watermark = std::max(watermark, saturating_add(reached_times ? reached_times[row] : time, behind));
    timeline.push_back(
        {{in_file ? newest : kEndOfTime, first + row}, time, watermark, first + row, StepKind::Row});
  }
  newest_ = newest;
  watermark_ = watermark;
  if (has_timestamps_) credible_.take(*times, now);
  break_silence(now);
  auto steps = std::make_shared<const std::vector<StepIndex>>(row_range(0, rows.count));
  return {.rows = std::move(rows), .timeline = share(std::move(timeline)), .steps = std::move(steps)};
}

Step StreamTime::advance(Time to, Position position) {
  watermark_ = std::max(watermark_, to);
  return Step::progress(Arrival::logged(position), watermark_);
}

Step StreamTime::end(Arrival cause) {
  watermark_ = std::max(watermark_, newest_);
  return Step::end(cause, watermark_);
}

void StreamTime::break_silence(int64_t now) {
  last_arrival_ = now;
  const Time newest = has_timestamps_ ? std::min(newest_, credible_.estimate()) : newest_;
  idle_watermark_ = newest == kNoTime ? watermark_ : std::max(watermark_, saturating_add(newest, 1));
}

Time StreamTime::watermark_by_clock(int64_t now) const {
  if (!has_event_time_) return now;
  if (!may_fall_idle() || now < idle_since()) return kNoTime;
  return saturating_add(idle_watermark_, now - idle_since());
}

int64_t StreamTime::when_clock_reaches(Time watermark) const {
  if (!has_event_time_) return watermark;
  if (!may_fall_idle()) return kEndOfTime;
  return saturating_add(idle_since(), std::max<int64_t>(saturating_add(watermark, -idle_watermark_), 0));
}

Batch rowless_round(const RelationInfo& object, const Step& step) {
  return Batch::in_step(Rows::empty(all_types(object)), share(Timeline{step}));
}

Rows with_arrival_time(Rows rows, int64_t now) {
  rows.columns.push_back(share(Column::repeated({TypeId::TimestampTz, now}, rows.count)));
  return rows;
}

}  // namespace weir
