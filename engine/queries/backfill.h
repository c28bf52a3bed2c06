#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "executor/operators/query_host.h"
#include "storage/history.h"

namespace weir {

// What a query's input held when the query started.
struct Snapshot {
  std::optional<Rows> contents;            // of a relation
  std::unique_ptr<HistoryReader> history;  // of a stream, unless the query skips it
  std::deque<Batch> tail;                  // after that: a transaction's own rows, and where time stands
  // For a history that may keep its reader waiting, as a pipe does. After saying no, it wakes the query.
  std::function<bool()> is_history_ready;
};

// The rounds that bring a new query up to the position at which it started: the contents of its relations,
// then its streams' histories in their order of arrival. It reads the input that is least advanced.
class Backfill {
 public:
  // With `ends_input`, a last round says that the input has ended.
  Backfill(std::vector<Snapshot> snapshots, bool ends_input);

  // Nothing while it waits for a history.
  std::optional<InputRound> next();
  bool is_done() const { return is_done_; }

 private:
  struct Cursor {
    // Whether there is a batch with steps left.
    bool fill();
    bool must_wait() const {
      return !batch && snapshot.history && snapshot.is_history_ready && !snapshot.is_history_ready();
    }
    bool is_exhausted() const { return !batch && !snapshot.history && snapshot.tail.empty(); }
    Batch take_through(Arrival cause);

    Snapshot snapshot;
    std::optional<Batch> batch;
    StepIndex next_step = 0;
  };

  std::vector<Cursor> cursors_;
  bool ends_input_;
  bool has_started_ = false;
  bool is_done_ = false;
};

}  // namespace weir
