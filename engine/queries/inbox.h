#pragma once

#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "engine/channels/filter_index.h"
#include "engine/channels/layouts.h"
#include "engine/channels/outlet.h"
#include "executor/operators/query_host.h"
#include "executor/scheduler/queue.h"
#include "planner/logical/plan.h"
#include "storage/history.h"

namespace weir {

// The rounds of the log that wait for a query, in a line for each of its inputs.
class Inbox {
 public:
  explicit Inbox(const plan::Plan& plan);

  // With a store, the round moves to the disk, once enough have come to make a block.
  void add(RoundId round, size_t input, const Batch& batch, BlockStore* store);
  // For a query of one input that needs only these rows. Such rounds leave together, as the first.
  void add_matches(RoundId round, FilterIndex::Matches matches);

  // The first round, with as many more up to `last` as leave with it. All its inputs have delivered it.
  InputRound take(RoundId last, size_t batch_rows, const BlockStore* store);
  void clear();

  // While a line is closed, `first` and `take` pass over it.
  void set_closed(size_t input, bool is_closed) { lines_[input].is_closed = is_closed; }
  bool is_closed(size_t input) const { return lines_[input].is_closed; }

  bool empty() const { return stats_.batches == 0; }
  // kNever if no open line has one.
  RoundId first() const;
  const QueueStats& stats() const { return stats_; }
  size_t memory_bytes() const { return stats_.bytes - stored_bytes_; }

  // Of the rounds up to `last`.
  std::vector<saved::WaitingRounds> save(RoundId last, NamedFiles& named) const;
  void restore(const std::vector<saved::WaitingRounds>& saved, BlockStore* store, NamedFiles& named);

 private:
  // Several rounds in one block.
  struct Stored {
    BlockPtr block;
    std::vector<std::pair<RoundId, uint64_t>> ends;  // of each round's steps
    std::optional<RowLayout> layout;                 // as in saved::WaitingRounds
  };

  struct Entry {
    RoundId id;
    size_t rows;
    size_t bytes;
    std::variant<Batch, FilterIndex::Matches, Stored> content;
  };

  struct Line {
    std::shared_ptr<const RelationInfo> input;
    std::deque<Entry> entries;
    size_t to_store = 0;  // so many of the last
    size_t to_store_bytes = 0;
    bool is_closed = false;
  };

  void count(const Entry& entry, int64_t sign);
  Entry pop(Line& line);
  void store_tail(Line& line, BlockStore& store);
  void load_first(Line& line, const BlockStore& store);

  std::vector<size_t> columns_;  // that the query needs of its first input
  bool uses_time_;
  std::vector<Line> lines_;
  BlockStore::OpenFile open_file_;
  QueueStats stats_;
  size_t stored_bytes_ = 0;
};

}  // namespace weir
