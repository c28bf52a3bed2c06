#pragma once

#include <vector>

#include "common/batch.h"
#include "executor/synopses/key_table.h"
#include "executor/synopses/row_store.h"

namespace weir {

// One side of a join: its rows, chained by key in the order in which they came.
// A round's rows are staged together, then applied one by one as their steps come.
class JoinIndex final : public Synopsis {
 public:
  JoinIndex(const std::vector<Type>& types, JoinKeyLayout key, bool retracts);

  void stage(const Batch& round);
  // The chain of each of another side's rows, or kNoSlot. It holds until `finish_round`.
  std::vector<Slot> find_chains(const Rows& rows, const JoinKeyLayout& key) const;
  // Adds or removes a staged row, and returns its slot. A removed row can be read until `finish_round`.
  Slot apply(size_t row, int8_t diff);
  void finish_round();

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

  void link(Slot row);
  void remove(Slot row);

  JoinKeyLayout key_;
  KeyTable keys_;
  std::vector<Chain> chains_;
  RowPool rows_;
  std::vector<Entry> entries_;

  // If the side retracts, whole rows are indexed too, so that a removal need not search a chain.
  bool retracts_;
  KeyTable identities_;
  std::vector<Slot> newest_twin_;

  std::vector<Slot> staged_identities_;
  std::vector<Slot> staged_rows_;
  std::vector<Slot> removed_;
};

}  // namespace weir
