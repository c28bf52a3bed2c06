#include "executor/scheduler/policy.h"

#include <algorithm>
#include <limits>

namespace weir {
namespace {

double round_robin(const TaskProfile& /*task*/) { return 0; }

// The oldest round goes all the way through before the next is started.
double fifo(const TaskProfile& task) { return -static_cast<double>(task.rounds_done); }

// Follows one byte of input through some operators in a row.
struct Progress {
  void pass(const TaskProfile& task) {
    if (task.bytes_in == 0) return;
    const auto bytes_in = static_cast<double>(task.bytes_in);
    nanos += size * static_cast<double>(task.busy_nanos) / bytes_in;
    size *= static_cast<double>(task.bytes_out) / bytes_in;
  }
  double bytes_freed_per_nano() const { return (1 - size) / std::max(nanos, 1e-6); }

  double size = 1;
  double nanos = 0;
};

// Whatever frees queue memory fastest by itself.
double greedy(const TaskProfile& task) {
  Progress progress;
  progress.pass(task);
  return progress.bytes_freed_per_nano();
}

// Like `greedy`, but an operator that frees little has credit for those it feeds: its urgency is the steepest
// slope from it on the progress chart (Babcock, Babu, Datar and Motwani, SIGMOD 2003).
double chain(const TaskProfile& task) {
  Progress progress;
  double steepest = std::numeric_limits<double>::lowest();
  for (const TaskProfile* next = &task; next; next = next->consumer) {
    progress.pass(*next);
    steepest = std::max(steepest, progress.bytes_freed_per_nano());
  }
  return steepest;
}

constexpr Policy kPolicies[] = {
    {"greedy", greedy}, {"chain", chain}, {"fifo", fifo}, {"round_robin", round_robin}};

}  // namespace

std::span<const Policy> policies() { return kPolicies; }

}  // namespace weir
