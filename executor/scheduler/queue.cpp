#include "executor/scheduler/queue.h"

#include <algorithm>

#include "executor/scheduler/scheduler.h"

namespace weir {

Queue::Queue(Task& producer, Task& consumer, size_t capacity_batches)
    : scheduler_(producer.group_.scheduler()),
      producer_(producer),
      consumer_(consumer),
      capacity_batches_(capacity_batches),
      is_first_output_(!producer.profile_.consumer) {
  if (is_first_output_) producer.profile_.consumer = &consumer.profile_;
}

// The capacity may change at any time, so it is the refusal that is remembered.
bool Queue::has_room() const {
  const size_t capacity = capacity_batches_ * scheduler_.batch_rows();
  if (load_ < capacity) return true;
  producer_waits_ = true;
  return load_ < capacity;
}

void Queue::push(Batch batch) {
  const size_t bytes = batch.bytes();
  const Scheduler::Lock lock(scheduler_.mutex_);
  load_ += load_of(batch);
  ++stats_.batches;
  stats_.rows += batch.size();
  stats_.bytes += bytes;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.bytes);

  TaskProfile& profile = producer_.profile_;
  profile.rows_out += batch.size();
  profile.bytes_out += bytes;
  if (batch.ends_round() && is_first_output_) ++profile.rounds_done;

  entries_.push_back({std::move(batch), bytes});
  scheduler_.make_ready(consumer_);
  scheduler_.call_for_help();
}

std::optional<Batch> Queue::pop() {
  const Scheduler::Lock lock(scheduler_.mutex_);
  if (entries_.empty()) {
    if (error_) throw SqlError(*error_);
    return std::nullopt;
  }
  auto [batch, bytes] = std::move(entries_.front());
  entries_.pop_front();
  load_ -= load_of(batch);
  --stats_.batches;
  stats_.rows -= batch.size();
  stats_.bytes -= bytes;

  TaskProfile& profile = consumer_.profile_;
  profile.rows_in += batch.size();
  profile.bytes_in += bytes;
  if (batch.ends_round() && !profile.consumer) ++profile.rounds_done;

  if (producer_waits_.exchange(false)) {
    scheduler_.make_ready(producer_);
    scheduler_.call_for_help();
  }
  return std::move(batch);
}

void Queue::fail(const SqlError& error) {
  const Scheduler::Lock lock(scheduler_.mutex_);
  error_ = error;
  scheduler_.make_ready(consumer_);
}

QueueStats Queue::stats() const {
  const Scheduler::Lock lock(scheduler_.mutex_);
  return stats_;
}

}  // namespace weir
