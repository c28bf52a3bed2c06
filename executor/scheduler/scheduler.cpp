#include "executor/scheduler/scheduler.h"

namespace weir {

Task::~Task() {
  if (!is_ready_) return;
  scheduler_.policy_->remove(*this);
  --scheduler_.ready_count_;
}

void Task::wake() {
  if (is_ready_) return;
  scheduler_.policy_->add(*this);
  is_ready_ = true;
  ++scheduler_.ready_count_;
}

Task& RoundRobin::take_next() {
  Task& next = *ready_.front();
  ready_.pop_front();
  return next;
}

void Scheduler::run_next() {
  Task& task = policy_->take_next();
  task.is_ready_ = false;
  --ready_count_;
  if (task.run(quantum_rows_)) task.wake();
}

}  // namespace weir
