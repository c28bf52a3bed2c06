#pragma once

#include <optional>
#include <vector>

#include "common/columns/batch.h"
#include "common/memory.h"

namespace weir {

// What a query's inputs did in one round. The first has just the rows that relations hold, with no timeline.
struct InputRound {
  // For each of the plan's inputs: its steps, with all its columns or just those needed; or nothing.
  std::vector<std::optional<Batch>> inputs;
  bool is_last = false;  // the end of input of a one-shot query; it has no steps, unless it is also the first
};

struct LateRow {
  Rows rows;
  RowIndex row;
  size_t columns;  // how many of the first ones are worth showing
  Time time;
  Time watermark;
};

// The world as a running query sees it. The executor itself has no I/O, and calls it on the host's thread
// only.
class QueryHost {
 public:
  virtual ~QueryHost() = default;

  // The account to which operators charge their state, from any thread.
  virtual MemoryAccount& memory() = 0;

  // After giving nothing, the host calls Dataflow::has_input when there is more.
  virtual std::optional<InputRound> next_round() = 0;

  // After saying no, the host calls Dataflow::has_room when it has room.
  virtual bool has_room() const = 0;
  // The result: a batch that ends a round for each round of input. Its steps are net, removals first.
  virtual void take(Batch batch) = 0;

  // A row is left out. The host hears of it before the end of that round.
  virtual void on_late_row(const LateRow& late) = 0;
  virtual void on_row_error(const SqlError& error, const Rows& rows, RowIndex row) = 0;
  // A table's row that fails has also come, or with a `diff` of -1 gone, in the round that is about to end.
  virtual void on_table_error(const SqlError& /*error*/, int /*diff*/) {}

  // The query has stopped for good.
  virtual void on_failure(const SqlError& error) = 0;
};

}  // namespace weir
