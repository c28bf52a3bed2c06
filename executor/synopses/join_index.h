#pragma once

#include <algorithm>
#include <vector>

#include "common/batch.h"
#include "executor/synopses/key_table.h"
#include "executor/synopses/ring.h"
#include "executor/synopses/row_store.h"

namespace weir {

// One side of a join: its rows, chained by key in the order in which they came.
// A round's rows are staged together, then applied one by one as their steps come.
class JoinIndex final : public Synopsis {
 public:
  struct Key {
    KeyLayout columns;
    std::vector<size_t> strict_columns;  // a NULL in one of these matches nothing
  };

  JoinIndex(const std::vector<Type>& types, Key key, bool retracts);

  void stage(const Batch& round);
  // The chain of each of another side's rows, or kNoSlot. It holds until `finish_round`.
  std::vector<Slot> find_chains(const Rows& rows, const Key& key) const;
  // Adds or removes a staged row, and returns its slot. A removed row can be read until `finish_round`.
  Slot apply(size_t row, int8_t diff);
  void finish_round();

  // Of an interval join. A staged row is due to leave at this time, or with the row before it if that is
  // later.
  void schedule(size_t row, Time due) {
    expiries_.push_back({expiries_.empty() ? due : std::max(due, expiries_.back().due), staged_rows_[row]});
  }
  Time next_due() const { return expiries_.empty() ? kEndOfTime : expiries_.front().due; }
  bool has_due_rows() const { return !expiries_.empty(); }
  Slot pop_due() {
    const auto row = static_cast<Slot>(expiries_.front().row);
    expiries_.pop_front();
    __builtin_prefetch(&chains_[entries_[row].chain]);
    return row;
  }
  void remove(Slot row);

  Slot first(Slot chain) const { return chain == kNoSlot ? kNoSlot : chains_[chain].first; }
  Slot next(Slot row) const { return entries_[row].next; }
  // How many rows of the other side a row is joined to, for an outer join to keep up.
  uint32_t& partners(Slot row) { return entries_[row].partners; }
  const RowStore& store() const { return rows_.store(); }

  size_t bytes() const override;
  void save(ByteWriter& out) const override;
  void restore(ByteReader& in) override;

 private:
  struct Chain {
    Slot first = kNoSlot;
    Slot last = kNoSlot;
  };

  struct Entry {
    Slot chain = kNoSlot;
    Slot previous = kNoSlot;
    Slot next = kNoSlot;
    Slot older_twin = kNoSlot;  // an identical row
    uint32_t partners = 0;
  };

  struct Expiry {
    Time due;
    uint64_t row;
  };

  void link(Slot row);

  Key key_;
  KeyTable keys_;
  std::vector<Chain> chains_;
  RowPool rows_;
  std::vector<Entry> entries_;
  Ring<Expiry> expiries_;

  // If the side retracts, whole rows are indexed too, so that a removal need not search a chain.
  bool retracts_;
  KeyTable identities_;
  std::vector<Slot> newest_twin_;

  std::vector<Slot> staged_identities_;
  std::vector<Slot> staged_rows_;
  std::vector<Slot> removed_;
};

}  // namespace weir
