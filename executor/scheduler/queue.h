#pragma once

#include <deque>
#include <optional>

#include "common/batch.h"
#include "executor/scheduler/scheduler.h"

namespace weir {

// Carries batches from one operator to the next, and wakes each when the other has made it possible to go on.
// A producer asks for room before a piece of work, and may then add all that the piece yields.
class Queue {
 public:
  Queue(Task& producer, Task& consumer, size_t capacity_rows)
      : producer_(producer), consumer_(consumer), capacity_rows_(capacity_rows) {}

  bool has_room() const { return load_ < capacity_rows_; }

  void push(Batch batch) {
    load_ += load_of(batch);
    batches_.push_back(std::move(batch));
    consumer_.wake();
  }

  std::optional<Batch> pop() {
    if (batches_.empty()) return std::nullopt;
    if (!has_room()) producer_.wake();
    Batch batch = std::move(batches_.front());
    batches_.pop_front();
    load_ -= load_of(batch);
    return batch;
  }

  // What a batch costs to hold or to work through, in rows: steps count, and so does the batch itself.
  static size_t load_of(const Batch& batch) {
    constexpr size_t kOverheadRows = 32;
    return kOverheadRows + std::max(batch.size(), batch.ends_round() ? batch.timeline->size() : 0);
  }

 private:
  Task& producer_;
  Task& consumer_;
  size_t capacity_rows_;
  size_t load_ = 0;
  std::deque<Batch> batches_;
};

}  // namespace weir
