#include "executor/scheduler/scheduler.h"

#include <algorithm>
#include <utility>

namespace weir {
namespace {

constexpr auto kHost = static_cast<size_t>(Placement::Host);
constexpr auto kAnyThread = static_cast<size_t>(Placement::AnyThread);

// Less work than this is done sooner than another thread could wake up for it.
constexpr size_t kRowsWorthHelp = 2048;
constexpr auto kLongestAbsence = std::chrono::milliseconds(100);

size_t rows_in(Quantum quantum, const TaskProfile& task) {
  if (quantum.unit == Quantum::Unit::Rows) return quantum.amount;
  constexpr double kFewestRows = 64;
  const double rows_per_nano = static_cast<double>(task.rows_in) / static_cast<double>(task.busy_nanos + 1);
  return static_cast<size_t>(std::max(kFewestRows, rows_per_nano * static_cast<double>(quantum.amount)));
}

}  // namespace

void TaskGroup::stop() {
  Scheduler::Lock lock(scheduler_.mutex_);
  is_stopped_ = true;
  for (const Placement placement : {Placement::Host, Placement::AnyThread}) {
    ready_[static_cast<size_t>(placement)].tasks.clear();
    scheduler_.send_to_back(*this, placement);
  }
  scheduler_.task_has_returned_.wait(lock, [&] { return running_ == 0; });
}

void Task::wake() {
  const Scheduler::Lock lock(group_.scheduler().mutex_);
  group_.scheduler().make_ready(*this);
  // The caller may be a connector's thread, after which nobody would look.
  if (placement_ == Placement::Host) group_.scheduler().call_for_help();
}

TaskProfile Task::profile() const {
  const Scheduler::Lock lock(group_.scheduler().mutex_);
  return profile_;
}

Scheduler::Scheduler(Options options)
    : clock_(std::move(options.clock)),
      wake_host_(std::move(options.wake_host)),
      stand_in_(std::move(options.stand_in)) {
  tune(options.tuning);
  try {
    for (size_t i = 1; i < options.threads; ++i) workers_.emplace_back([this] { serve(); });
    if (stand_in_) watcher_ = std::jthread([this] { watch_host(); });
  } catch (...) {
    stop_workers();
    throw;
  }
}

Scheduler::~Scheduler() { stop_workers(); }

void Scheduler::stop_workers() {
  Lock lock(mutex_);
  is_closing_ = true;
  work_is_ready_.notify_all();
  watch_has_changed_.notify_all();
  lock.unlock();
  workers_.clear();
  watcher_ = {};
}

void Scheduler::tune(const Tuning& tuning) {
  const Lock lock(mutex_);
  policy_ = tuning.policy;
  quantum_ = tuning.quantum;
  batch_rows_ = tuning.batch_rows;
}

bool Scheduler::has_work() {
  const Lock lock(mutex_);
  host_sleeps_ = turns_[kHost].empty() && (has_stand_in_ || turns_[kAnyThread].empty());
  if (host_sleeps_ && running_ == 0) rows_since_idle_ = 0;
  return !host_sleeps_;
}

void Scheduler::run_quantum() {
  Lock lock(mutex_);
  host_sleeps_ = false;
  const Role role = has_stand_in_ ? Role::StandIn : Role::Host;
  for (int64_t used = 0; used < quantum_.amount;) {
    TaskGroup* next = longest_waiting();
    if (!next) return;
    used += 1 + give_turn(*next, role, lock);
    if (role == Role::Host && has_stand_in_) return relieve_stand_in(lock);
  }
}

void Scheduler::note_absence(bool has_begun) {
  ++absences_;
  if (has_begun && std::exchange(watcher_sleeps_, false)) watch_has_changed_.notify_all();
}

void Scheduler::watch_host() {
  Lock lock(mutex_);
  while (!is_closing_) {
    const uint64_t seen = absences_;
    if (watch_has_changed_.wait_for(lock, kLongestAbsence, [&] { return is_closing_; }) || absences_ != seen)
      continue;
    if (seen % 2 == 0) {
      watcher_sleeps_ = true;
      watch_has_changed_.wait(lock, [&] { return !watcher_sleeps_ || is_closing_; });
      continue;
    }
    has_stand_in_ = true;
    host_is_back_ = false;
    rows_since_idle_ += kRowsWorthHelp;
    call_for_help();
    lock.unlock();
    wake_host_();
    stand_in_([this] { return host_is_back_.load(); });
    lock.lock();
    has_stand_in_ = false;
    watch_has_changed_.notify_all();
  }
}

void Scheduler::relieve_stand_in(Lock& lock) {
  host_is_back_ = true;
  wake_host_();
  watch_has_changed_.wait(lock, [&] { return !has_stand_in_; });
}

TaskGroup* Scheduler::longest_waiting() const {
  TaskGroup* next = nullptr;
  uint64_t least_ticket = UINT64_MAX;
  for (const size_t placement : {kHost, kAnyThread}) {
    if (turns_[placement].empty() || (placement == kAnyThread && has_stand_in_)) continue;
    TaskGroup* first = turns_[placement].front();
    if (first->ready_[placement].ticket > least_ticket) continue;
    least_ticket = first->ready_[placement].ticket;
    next = first;
  }
  return next;
}

void Scheduler::serve() {
  Lock lock(mutex_);
  while (!is_closing_) {
    if (!turns_[kAnyThread].empty()) {
      give_turn(*turns_[kAnyThread].front(), Role::Worker, lock);
      continue;
    }
    ++sleeping_workers_;
    work_is_ready_.wait(lock, [&] { return called_workers_ > 0 || is_closing_; });
    if (called_workers_ > 0) --called_workers_;
  }
}

int64_t Scheduler::give_turn(TaskGroup& group, Role role, Lock& lock) {
  const Quantum quantum = quantum_;
  int64_t used = 0;
  while (used < quantum.amount) {
    Task* task = take_task(group, role);
    if (!task) break;
    const bool is_absence = role == Role::Host && task->placement_ == Placement::AnyThread;
    if (is_absence) note_absence(true);
    used += run(*task, {quantum.unit, quantum.amount - used}, lock);
    if (is_absence) note_absence(false);
    if (is_absence && has_stand_in_) break;
  }
  if (role != Role::Worker) send_to_back(group, Placement::Host);
  send_to_back(group, Placement::AnyThread);
  if (used >= quantum.amount && ++group.turns_in_a_row_ <= group.priority_) {
    bring_to_front(group);
  } else {
    group.turns_in_a_row_ = 0;
  }
  call_for_help();
  return used;
}

void Scheduler::bring_to_front(TaskGroup& group) {
  for (const size_t placement : {kHost, kAnyThread}) {
    TaskGroup::Ready& ready = group.ready_[placement];
    if (!ready.turn) continue;
    ready.ticket = 0;
    turns_[placement].splice(turns_[placement].begin(), turns_[placement], *ready.turn);
  }
}

Task* Scheduler::take_task(TaskGroup& group, Role role) {
  std::vector<Task*>* chosen_from = nullptr;
  Task* chosen = nullptr;
  double greatest = 0;
  const size_t last = role == Role::StandIn ? kHost : kAnyThread;
  for (size_t placement = role == Role::Worker ? kAnyThread : kHost; placement <= last; ++placement) {
    // What only the host can do comes first if others are there to do the rest.
    if (chosen && running_ > 0) break;
    for (Task* task : group.ready_[placement].tasks) {
      const double urgency = policy_->urgency(task->profile_);
      if (chosen && std::pair(urgency, chosen->ticket_) <= std::pair(greatest, task->ticket_)) continue;
      chosen_from = &group.ready_[placement].tasks;
      chosen = task;
      greatest = urgency;
    }
  }
  if (!chosen) return nullptr;
  std::erase(*chosen_from, chosen);
  send_to_back(group, chosen->placement_);
  return chosen;
}

// Returns what it used, in the quantum's unit.
int64_t Scheduler::run(Task& task, Quantum allowed, Lock& lock) {
  task.state_ = Task::State::Running;
  task.rows_in_quantum_ = rows_in(quantum_, task.profile_);
  ++task.group_.running_;
  ++running_;
  call_for_help();
  lock.unlock();

  const bool counts_rows = allowed.unit == Quantum::Unit::Rows;
  const int64_t start = clock_();
  size_t rows = 0;
  size_t cost = 0;
  do {
    cost = task.work();
    rows += cost;
  } while (cost > 0 && !task.group_.is_stopped() &&
           (counts_rows ? static_cast<int64_t>(rows) : clock_() - start) < allowed.amount);
  const int64_t nanos = clock_() - start;

  lock.lock();
  --running_;
  if (--task.group_.running_ == 0 && task.group_.is_stopped_) task_has_returned_.notify_all();
  rows_since_idle_ += rows;
  task.profile_.runs += static_cast<uint64_t>(rows > 0);
  task.profile_.busy_nanos += nanos;
  if (std::exchange(task.state_, Task::State::Asleep) == Task::State::RunningAndWoken || cost > 0)
    make_ready(task);
  return counts_rows ? static_cast<int64_t>(rows) : nanos;
}

void Scheduler::make_ready(Task& task) {
  if (task.state_ == Task::State::Running) task.state_ = Task::State::RunningAndWoken;
  if (task.state_ != Task::State::Asleep || task.group_.is_stopped_) return;
  task.state_ = Task::State::Ready;
  task.ticket_ = ++tickets_;
  TaskGroup::Ready& ready = task.group_.ready_[static_cast<size_t>(task.placement_)];
  ready.tasks.push_back(&task);
  if (!ready.turn) send_to_back(task.group_, task.placement_);
}

// Or out of the line, if it has no such task ready.
void Scheduler::send_to_back(TaskGroup& group, Placement placement) {
  std::list<TaskGroup*>& turns = turns_[static_cast<size_t>(placement)];
  TaskGroup::Ready& ready = group.ready_[static_cast<size_t>(placement)];
  ready.ticket = ++tickets_;
  if (ready.tasks.empty()) {
    if (ready.turn) turns.erase(*std::exchange(ready.turn, std::nullopt));
  } else if (ready.turn) {
    turns.splice(turns.end(), turns, *ready.turn);
  } else {
    ready.turn = turns.insert(turns.end(), &group);
  }
}

// Called by a thread that is at work, so if the host sleeps this is another.
void Scheduler::call_for_help() {
  const bool has_spare_work = !turns_[kAnyThread].empty() && rows_since_idle_ >= kRowsWorthHelp;
  if (has_spare_work && sleeping_workers_ > 0 && called_workers_ == 0) {
    --sleeping_workers_;
    ++called_workers_;
    work_is_ready_.notify_one();
  }
  if (host_sleeps_ &&
      (!turns_[kHost].empty() || (has_spare_work && called_workers_ == 0 && !has_stand_in_))) {
    host_sleeps_ = false;
    wake_host_();
  }
}

}  // namespace weir
