#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "engine/runtime/filter_index.h"
#include "engine/runtime/outlet.h"
#include "executor/query_host.h"
#include "executor/scheduler/queue.h"
#include "planner/plan.h"

namespace weir {

// The rounds of the log that wait for a query. They leave in order, each once all its inputs have done it.
class Inbox {
 public:
  struct Taken {
    RoundId id;
    InputRound round;
  };

  explicit Inbox(const plan::Plan& plan);

  // One more input will deliver the round. Returns whether the round is new.
  bool expect(RoundId round);
  // Returns whether the round is complete.
  bool deliver(RoundId round, size_t input, const Batch& batch);
  // A whole round, for a query that needs only these rows of it. Such rounds leave together, as the first.
  void add_matches(RoundId round, FilterIndex::Matches matches);

  std::optional<Taken> take(size_t batch_rows);
  void clear();

  bool empty() const { return rounds_.empty(); }
  RoundId first() const { return rounds_.front().id; }
  const QueueStats& stats() const { return stats_; }

 private:
  struct Round {
    RoundId id;
    std::vector<std::optional<Batch>> inputs;
    FilterIndex::Matches matches;  // in place of `inputs`
    size_t missing = 0;
    size_t rows = 0;
    size_t bytes = 0;
  };

  void count(Round& round, size_t rows, size_t bytes);
  Round pop();

  size_t inputs_;
  std::vector<size_t> columns_;  // that the query needs of its first input
  bool uses_time_;
  std::deque<Round> rounds_;
  QueueStats stats_;
};

}  // namespace weir
