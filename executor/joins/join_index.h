#pragma once

#include <span>
#include <vector>

#include "common/columns/batch.h"
#include "executor/state/key_table.h"
#include "executor/state/row_log.h"
#include "executor/state/row_store.h"

namespace weir {

// One side of a join: its rows, chained by key in the order in which they came. A chain is named by its key's
// slot in a table that both sides share.
// A round's rows are staged together, then applied one by one as their steps come.
class JoinIndex final : public Synopsis {
 public:
  struct Shape {
    std::vector<Type> types;
    std::vector<size_t> read_columns;  // no others need be kept
    bool retracts = false;
    bool is_outer = false;
  };

  explicit JoinIndex(Shape shape);

  // `chains` has one for each row, and all that there are lie below `chain_end`.
  void stage(const Batch& round, std::span<const Slot> chains, size_t chain_end);
  // Adds or removes a staged row, and returns its slot. A removed row can be read until `finish_round`.
  Slot apply(size_t row, int8_t diff, Slot chain) {
    if (shape_.retracts) return diff > 0 ? add_removable(row, chain) : remove(row, chain);
    const auto slot = static_cast<Slot>(first_staged_ + row);
    link(slot, chain);
    return slot;
  }
  // Appends the chains that may have become empty.
  void finish_round(std::vector<Slot>& emptied);

  Slot first(Slot chain) const { return chain == kNoSlot ? kNoSlot : chains_[chain].first; }
  Slot next(Slot row) const { return next_[row]; }
  // How many rows of the other side a row of an outer side is joined to.
  uint32_t& partners(Slot row) { return partners_[row]; }
  // kNoSlot gives a row of NULLs.
  Rows read(std::span<const Slot> slots, std::span<const size_t> columns);

  size_t bytes() const override;
  // Columns: the input's, with NULL in any that is neither read nor a key; and on an outer side the number of
  // partners. Each key's oldest row is first. `chain_keys` names the chains.
  StateTable table(std::string role, KeyTable& chain_keys, const KeyLayout& key);

 private:
  struct Chain {
    Slot first = kNoSlot;
    Slot last = kNoSlot;
  };

  struct BackLinks {
    Slot previous = kNoSlot;
    Slot older_twin = kNoSlot;  // an identical row
  };

  void link(Slot row, Slot chain) {
    Chain& ends = chains_[chain];
    (ends.last == kNoSlot ? ends.first : next_[ends.last]) = row;
    ends.last = row;
  }
  void save(const KeyTable& chain_keys, const KeyLayout& key, const StateTable::Write& write);
  // For each row of a side that retracts, its slot in `identities_`.
  std::vector<Slot> identity_of_each_row() const;
  void stage_removable(const Batch& round);
  Slot add_removable(size_t row, Slot chain);
  Slot remove(size_t row, Slot chain);

  Shape shape_;
  std::vector<Chain> chains_;
  std::vector<Slot> next_;
  std::vector<uint32_t> partners_;

  // A side that only adds rows leaves them in the columns in which they came.
  RowLog added_;
  size_t first_staged_ = 0;

  // A side that retracts keeps copies. Whole rows are indexed too, so that a removal need not search a chain.
  RowPool removable_;
  std::vector<BackLinks> back_links_;
  KeyTable identities_;
  std::vector<Slot> newest_twin_;

  std::vector<Slot> staged_identities_;
  std::vector<Slot> staged_rows_;
  std::vector<Slot> removed_;
  std::vector<Slot> emptied_;
};

}  // namespace weir
