#pragma once

#include <optional>

#include "common/columns/batch.h"
#include "common/columns/credible_times.h"
#include "planner/catalog/catalog.h"

namespace weir {

// Makes the steps of a stream that is not derived: gives each row its time, and moves the watermark row by
// row. It is a value, so a transaction can stamp its own rows on a copy.
class StreamTime {
 public:
  struct Options {
    int64_t max_future_micros = INT64_MAX;
    std::optional<int64_t> idle_timeout_micros;
  };

  explicit StreamTime(const RelationInfo& info)
      : has_event_time_(info.time_column),
        has_timestamps_(has_event_time_ && info.time.type.is_timestamp()),
        delay_(info.watermark_delay) {}

  void set_options(Options options) { options_ = options; }
  void set_delay(int64_t delay) { delay_ = delay; }
  void restore(Time watermark, Time newest) {
    watermark_ = watermark;
    newest_ = newest;
    credible_ = CredibleTimes(newest);
  }
  CredibleTimes& credible() { return credible_; }

  // How far each of the next rows may move the watermark: `times` itself, unless some are ahead of the clock.
  ColumnPtr credible_times(const ColumnPtr& times, int64_t now) const;

  // Makes a step for each row, from position `first` on. `times` is the event time, if the stream has one.
  // With `in_file`, steps stand at the greatest time so far. `reached`, if given, moves the watermark in
  // place of each row's own time, which may be ahead of the clock or of another partition.
  Batch stamp(Rows rows, const Column* times, Position first, int64_t now, bool in_file = false,
              const Column* reached = nullptr);
  // Makes the step of a heartbeat. The watermark never goes back.
  Step advance(Time to, Position position);
  Step end(Arrival cause);
  // A row or a heartbeat has come, so `idle_timeout` counts from `now`.
  void break_silence(int64_t now);
  // While the stream is held, its silence does not count towards `idle_timeout`.
  void set_held(bool is_held, int64_t now) {
    is_held_ = is_held;
    break_silence(now);
  }
  bool is_held() const { return is_held_; }
  std::optional<int64_t> idle_timeout() const { return options_.idle_timeout_micros; }

  // Where the server's clock puts the watermark by `now`; kNoTime if it does not move it.
  Time watermark_by_clock(int64_t now) const;
  // When the clock will bring the watermark that far, if no row comes; kEndOfTime for never.
  int64_t when_clock_reaches(Time watermark) const;
  bool is_moved_by_clock() const { return !has_event_time_ || options_.idle_timeout_micros; }

  Time watermark() const { return watermark_; }
  Time newest() const { return newest_; }
  // The latest event time that `max_future` allows at `now`.
  Time latest_plausible(int64_t now) const { return saturating_add(now, options_.max_future_micros); }

 private:
  bool may_fall_idle() const {
    return options_.idle_timeout_micros && idle_watermark_ != kNoTime && !is_held_;
  }
  int64_t idle_since() const { return saturating_add(last_arrival_, *options_.idle_timeout_micros); }

  bool has_event_time_;
  bool has_timestamps_;
  bool is_held_ = false;
  int64_t delay_;
  Options options_;
  Time watermark_ = kNoTime;
  Time newest_ = kNoTime;
  CredibleTimes credible_;
  int64_t last_arrival_ = 0;
  Time idle_watermark_ = kNoTime;  // where the watermark goes when the stream falls idle
};

// A round of one step in which an object gets no rows.
Batch rowless_round(const RelationInfo& object, const Step& step);

// Rows with the hidden column `arrival_time` after their own.
Rows with_arrival_time(Rows rows, int64_t now);

}  // namespace weir
