#pragma once

#include <atomic>
#include <deque>
#include <optional>

#include "common/columns/batch.h"
#include "executor/scheduler/task.h"

namespace weir {

struct QueueStats {
  size_t batches = 0;
  size_t rows = 0;
  size_t bytes = 0;
  size_t peak_bytes = 0;
};

// Carries batches from one operator to the next, and wakes each when the other has made it possible to go on.
// A producer asks for room before a piece of work, and may then add all that the piece yields.
class Queue {
 public:
  // The queue is full when it holds this many batches of the usual size.
  Queue(Task& producer, Task& consumer, size_t capacity_batches);

  bool has_room() const;
  bool empty() const { return load_ == 0; }
  void push(Batch batch);
  // Throws the producer's error, once the batches before it have been taken.
  std::optional<Batch> pop();
  void fail(const SqlError& error);
  QueueStats stats() const;

  // What a batch costs to hold or to work through, in rows: steps count, and so does the batch itself.
  static size_t load_of(const Batch& batch) {
    constexpr size_t kOverheadRows = 32;
    const size_t steps = batch.ends_round() && batch.timeline ? batch.timeline->size() : 0;
    return kOverheadRows + std::max(batch.size(), steps);
  }

 private:
  struct Entry {
    Batch batch;
    size_t bytes;
  };

  Scheduler& scheduler_;
  Task& producer_;
  Task& consumer_;
  size_t capacity_batches_;
  bool is_first_output_;
  std::atomic<size_t> load_ = 0;
  std::deque<Entry> entries_;
  std::optional<SqlError> error_;
  QueueStats stats_;
  mutable std::atomic<bool> producer_waits_ = false;
};

}  // namespace weir
