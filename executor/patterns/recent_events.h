#pragma once

#include <memory>
#include <vector>

#include "executor/state/due_queue.h"
#include "executor/state/key_table.h"
#include "executor/state/row_store.h"

namespace weir {

// A round's rows, and after them those of their keys that are kept from earlier rounds.
struct Neighbours {
  // The row of the same key that came so many before.
  RowIndex before(RowIndex row, size_t distance) const {
    for (; distance > 0; --distance) row = previous[row];
    return row;
  }

  Rows rows;
  std::vector<RowIndex> previous;  // kNoRow if it is not there
  std::vector<Time> times;
  std::vector<uint64_t> filled;  // bit s: a partial match has this row as its step s
};

// For each key of a fixed sequence, the latest events, as far back as its longest partial match.
class RecentEvents final : public Synopsis {
 public:
  RecentEvents(std::vector<Type> types, size_t steps, std::optional<int64_t> within);

  // Links a round's rows to those before them. `times` has a time for each row.
  Neighbours link(const Rows& rows, const Keys& keys, std::vector<Time> times);
  // Keeps what later rounds need of those that `link` has just given, and frees what the watermark has
  // expired.
  void keep(const Neighbours& neighbours, Time watermark);
  Time next_expiry() const { return state_->expiries.next_due(); }

  size_t bytes() const override;
  // "events" has an event's columns, and then how many of its key's events came after it, its time, and
  // whether a partial match starts with it.
  StateTable table(const KeyLayout& key);

 private:
  struct State {
    explicit State(const std::vector<Type>& types) : events(types) {}

    KeyTable keys;
    DueQueue expiries;
    std::vector<uint64_t> filled;  // for each key, that of its latest event
    // Each key has `depth_` slots in these, for its events from the latest back.
    RowStore events;
    std::vector<Time> times;
    std::vector<RowIndex> latest;  // for each key, kNoRow between rounds
  };

  size_t kept_for(Slot key) const;
  void drop_events(Slot key);
  void save(const StateTable::Write& write) const;
  void restore(const Rows& part, const KeyLayout& key);

  std::vector<Type> types_;
  size_t depth_;
  std::optional<int64_t> within_;
  std::unique_ptr<State> state_;
  std::vector<Slot> round_keys_;
};

}  // namespace weir
