#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <vector>

#include "executor/scheduler/policy.h"

namespace weir {

class Scheduler;
class Task;

// Only a task on the host's thread may touch the engine.
enum class Placement : uint8_t { Host, AnyThread };

// Tasks that take their turn together, as the operators of one query do.
class TaskGroup {
 public:
  explicit TaskGroup(Scheduler& scheduler) : scheduler_(scheduler) {}
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;

  // Waits for those that are running, and runs none again. Its owner calls it before any is destroyed, and
  // not from inside one of them.
  void stop();
  // A task that may run for long asks this now and then, and gives up if it is so.
  bool is_stopped() const { return is_stopped_.load(std::memory_order_relaxed); }
  // While it has work, it gets so many turns more in a row.
  void set_priority(int turns) { priority_ = turns; }
  Scheduler& scheduler() const { return scheduler_; }

 private:
  friend class Scheduler;

  struct Ready {
    std::vector<Task*> tasks;
    std::optional<std::list<TaskGroup*>::iterator> turn;  // if there are any
    uint64_t ticket = 0;
  };

  Scheduler& scheduler_;
  std::array<Ready, 2> ready_;  // by placement
  size_t running_ = 0;
  std::atomic<int> priority_ = 0;
  int turns_in_a_row_ = 0;
  std::atomic<bool> is_stopped_ = false;
};

// Something that the scheduler runs, on one thread at a time. It never blocks.
class Task {
 public:
  Task(TaskGroup& group, Placement placement) : group_(group), placement_(placement) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  // Says that the task may be able to go on. Any thread may call `wake` and `profile`.
  void wake();
  TaskProfile profile() const;

 protected:
  // Does one piece of work, of about a batch. Returns its cost in rows, or 0 to sleep until it is woken.
  virtual size_t work() noexcept = 0;
  // About how many rows it can work through in a quantum.
  size_t rows_in_quantum() const { return rows_in_quantum_; }

 private:
  friend class Queue;
  friend class Scheduler;

  enum class State : uint8_t { Asleep, Ready, Running, RunningAndWoken };

  TaskGroup& group_;
  Placement placement_;
  State state_ = State::Asleep;
  uint64_t ticket_ = 0;  // tells which became ready first
  TaskProfile profile_;
  size_t rows_in_quantum_ = SIZE_MAX;
};

// A task that calls a function, and is no part of a query. Destroying it waits for `work` to return.
class FunctionTask final : public Task {
 public:
  // `work` does not throw.
  FunctionTask(Scheduler& scheduler, Placement placement, std::function<size_t()> work)
      : Task(alone_, placement), alone_(scheduler), work_(std::move(work)) {}
  ~FunctionTask() override { alone_.stop(); }

 private:
  size_t work() noexcept override { return work_(); }

  TaskGroup alone_;
  std::function<size_t()> work_;
};

}  // namespace weir
