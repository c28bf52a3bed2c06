#pragma once

#include <cstddef>
#include <deque>
#include <memory>

namespace weir {

class Scheduler;

// Something that the scheduler runs. It never blocks: it works until its quantum is used or it is stuck.
class Task {
 public:
  explicit Task(Scheduler& scheduler) : scheduler_(scheduler) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task();

  // Says that it may be able to go on.
  void wake();

 protected:
  // Works on about `quantum_rows` rows. Returns whether it can go on; if not, it sleeps until woken.
  virtual bool run(size_t quantum_rows) noexcept = 0;

 private:
  friend class Scheduler;

  Scheduler& scheduler_;
  bool is_ready_ = false;
};

// Chooses which ready task runs next.
class Policy {
 public:
  virtual ~Policy() = default;

  virtual void add(Task& task) = 0;
  virtual void remove(Task& task) = 0;
  // Called only when some task is ready.
  virtual Task& take_next() = 0;
};

class RoundRobin final : public Policy {
 public:
  void add(Task& task) override { ready_.push_back(&task); }
  void remove(Task& task) override { std::erase(ready_, &task); }
  Task& take_next() override;

 private:
  std::deque<Task*> ready_;
};

// Shares one worker among all tasks. The worker is whoever calls `run_next`.
class Scheduler {
 public:
  Scheduler(std::unique_ptr<Policy> policy, size_t quantum_rows)
      : policy_(std::move(policy)), quantum_rows_(quantum_rows) {}

  bool has_work() const { return ready_count_ > 0; }
  // Gives one task one quantum.
  void run_next();

 private:
  friend class Task;

  std::unique_ptr<Policy> policy_;
  size_t quantum_rows_;
  size_t ready_count_ = 0;
};

}  // namespace weir
