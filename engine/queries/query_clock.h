#pragma once

#include "engine/queries/object.h"
#include "engine/runtime/wakeups.h"

namespace weir {

// Has the server's clock logged for one query, and only when something is due.
class QueryClock {
 public:
  // `on_tick` is called after each time that it has been.
  QueryClock(Runtime& runtime, std::function<void()> on_tick);

  void find_sources(const plan::Plan& plan, const std::vector<ObjectPtr>& inputs);
  bool has_sources() const { return !sources_.empty(); }
  // Whether it, or a view below it, holds the newest rows until the clock has passed their time.
  bool holds_newest_rows() const { return holds_newest_rows_; }
  void log_now();
  // For when the query's watermark would reach that time.
  void set_alarm(Time due);
  void stop() { alarm_.clear(); }

 private:
  // A stream or table, perhaps behind views, whose watermark the clock moves.
  struct Source {
    ObjectPtr object;
    int64_t delay;
    bool by_arrival = false;  // it is on event time, and what counts is its arrival_time
    bool operator==(const Source&) const = default;
  };

  Runtime& runtime_;
  std::vector<Source> sources_;
  bool holds_newest_rows_ = false;
  Alarm alarm_;
};

}  // namespace weir
