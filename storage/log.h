#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "common/batch.h"

namespace weir {

// Counts an object's steps that have rows, from 1. It is what subscribers see as `weir_position`.
using StepNumber = int64_t;

// Whole rounds of one object's steps.
struct Segment {
  Batch batch;
  StepNumber steps_before = 0;
  StepNumber last_step = 0;
};

// What a history keeps. The oldest segments go first, whole.
struct Retention {
  int64_t micros = INT64_MAX;  // of arrival time
  size_t bytes = SIZE_MAX;
  size_t rows = SIZE_MAX;
};

// One pass over the steps of a stream, oldest first.
class HistoryReader {
 public:
  virtual ~HistoryReader() = default;

  // Whole rounds, or nothing at the end.
  virtual std::optional<Batch> next() = 0;
};

// The retained steps of one stream or view.
class History {
 public:
  virtual ~History() = default;

  virtual void append(const Segment& segment, int64_t now) = 0;
  virtual void trim(int64_t now) = 0;

  // Gives what is retained now, whatever is appended or trimmed later.
  virtual std::unique_ptr<HistoryReader> read() const = 0;
  // The segment that holds a step, unless that has been trimmed or is yet to come.
  virtual std::optional<Segment> segment_with(StepNumber step) const = 0;

  virtual StepNumber trimmed_steps() const = 0;
  virtual size_t bytes() const = 0;
};

// The one sequence in which all input stands, and the histories that keep it.
class Log {
 public:
  virtual ~Log() = default;

  // The first of `count` new positions, which are greater than all before.
  virtual Position take_positions(size_t count) = 0;
  virtual std::unique_ptr<History> create_history(Retention retention) = 0;
  // What a stream keeps unless it is told otherwise.
  virtual Retention default_retention() const = 0;
};

// A log that lasts as long as the process.
std::unique_ptr<Log> make_memory_log();

}  // namespace weir
