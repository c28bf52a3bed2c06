#pragma once

#include "engine/entries/entry.h"

namespace weir {

struct Object;

// What running queries ask the writer to decide and log for them. Each entry is applied before the call
// returns.
class LogRequests {
 public:
  virtual ~LogRequests() = default;

  // The position that the log had when this writer took over. Rounds up to it may have been seen outside.
  virtual Position started_at() const = 0;
  // Logs all that is due by now, and returns the position as of which a statement is to read.
  virtual Position catch_up() = 0;
  // Logs the clock for a stream or table whose watermark it moves.
  virtual void tick(Object& object) = 0;
  // Logs the clock in a stream on event time, for those that are re-timed by its arrival_time.
  virtual void log_clock(Object& stream) = 0;
  // Logs a round that changes nothing, for a query that acts only between rounds.
  virtual void log_empty_round(Object& base) = 0;
  virtual void permit(const entry::Permit& permit) = 0;
  virtual void set_error_rows(Object& object, int64_t count) = 0;
};

}  // namespace weir
