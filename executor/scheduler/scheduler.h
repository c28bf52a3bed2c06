#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "executor/scheduler/task.h"

namespace weir {

// How much work a query gets before the next has its turn.
struct Quantum {
  enum class Unit : uint8_t { Rows, Nanos };

  Unit unit = Unit::Rows;
  int64_t amount = 16384;
};

// What may change while queries run. None of it changes an answer.
struct Tuning {
  const Policy* policy = policies().data();
  Quantum quantum;
  size_t batch_rows = 4096;
};

// Shares the threads among all tasks. Groups take turns of one quantum, so that no policy can starve a query;
// within a turn the policy chooses.
//
// One of the threads is the host's, which calls `run_quantum`. The others sleep until there is a good deal to
// do, so an idle server carries a row through on one thread.
//
// A task cannot be put aside in the middle of a step. If one keeps the host for long, another thread *stands
// in* for the host until it is back, so that cancels, time-outs and limits on memory still act.
class Scheduler {
 public:
  struct Options {
    size_t threads = 1;
    Tuning tuning;
    // Any thread calls these. The first gives nanoseconds; the second is for after `has_work` has said no.
    std::function<int64_t()> clock;
    std::function<void()> wake_host;
    // Does what the host would, until `is_over`, which `wake_host` has it ask again. It may be left out.
    std::function<void(const std::function<bool()>& is_over)> stand_in;
  };

  explicit Scheduler(Options options);
  // Every group has been stopped.
  ~Scheduler();

  size_t threads() const { return workers_.size() + 1; }
  size_t batch_rows() const { return batch_rows_.load(std::memory_order_relaxed); }
  void tune(const Tuning& tuning);

  bool has_work();
  // Gives groups their turns until they have used a quantum between them, or have run out of work.
  void run_quantum();
  // Waits for the other threads to end. After that only the host runs tasks.
  void stop_workers();

 private:
  friend class Queue;
  friend class Task;
  friend class TaskGroup;

  using Lock = std::unique_lock<std::mutex>;

  // Which tasks a thread runs: all, those of the host, or the others.
  enum class Role : uint8_t { Host, StandIn, Worker };

  void serve();
  void watch_host();
  // All these need the lock.
  TaskGroup* longest_waiting() const;
  int64_t give_turn(TaskGroup& group, Role role, Lock& lock);
  Task* take_task(TaskGroup& group, Role role);
  int64_t run(Task& task, Quantum allowed, Lock& lock);
  void make_ready(Task& task);
  void send_to_back(TaskGroup& group, Placement placement);
  void bring_to_front(TaskGroup& group);
  void call_for_help();
  void note_absence(bool has_begun);
  void relieve_stand_in(Lock& lock);

  std::function<int64_t()> clock_;
  std::function<void()> wake_host_;
  std::function<void(const std::function<bool()>&)> stand_in_;
  std::atomic<size_t> batch_rows_;
  std::atomic<bool> host_is_back_ = false;

  // The mutex guards the members after it, and every group, task and queue.
  std::mutex mutex_;
  const Policy* policy_;
  Quantum quantum_;
  std::array<std::list<TaskGroup*>, 2> turns_;  // the groups that have ready tasks, by placement
  uint64_t tickets_ = 0;
  size_t running_ = 0;
  size_t rows_since_idle_ = 0;
  size_t sleeping_workers_ = 0;
  size_t called_workers_ = 0;
  bool host_sleeps_ = false;
  bool is_closing_ = false;
  uint64_t absences_ =
      0;  // their beginnings and ends, so it is odd while the host is in a task for any thread
  bool has_stand_in_ = false;
  bool watcher_sleeps_ = false;
  std::condition_variable watch_has_changed_;
  std::condition_variable work_is_ready_;
  std::condition_variable task_has_returned_;
  std::vector<std::jthread> workers_;
  std::jthread watcher_;
};

}  // namespace weir
