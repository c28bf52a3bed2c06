#pragma once

#include <set>
#include <vector>

#include "executor/state/counted_rows.h"

namespace weir {

// Rows with signed counts, in the order in which they came, and the times at which they are to be given out.
class HeldChanges final : public Synopsis {
 public:
  explicit HeldChanges(const std::vector<Type>& types) : rows_(types, true) {}

  // The slots of a round's rows, which hold until `finish_round`.
  const std::vector<Slot>& stage(const Rows& rows);
  void apply(Slot row, int8_t diff);
  // Appends each row as often as its count says, removals first. With `keep` false, the counts start afresh.
  void give_out(StepIndex step, bool keep, Changes& changes);
  Rows read(std::span<const Slot> rows) const { return rows_.store().read(rows); }
  void finish_round();
  Time next_due() const { return due_times.empty() ? kEndOfTime : *due_times.begin(); }

  size_t bytes() const override;
  // "rows" has each row and its count, in the order in which they came. "due times" and "steps" have a
  // BIGINT.
  StateTables tables();

  std::set<Time> due_times;
  ValueSynopsis<int64_t> steps_seen{0};

 private:
  void add_count(Slot row, int64_t diff);
  void unlist_cancelled();

  CountedRows rows_;
  std::vector<Slot> in_order_;  // all the rows whose count is not zero, and some whose count is
  int64_t live_ = 0;            // the number of rows whose count is not zero
  std::vector<uint8_t> is_listed_;
  std::vector<Slot> staged_;
  std::vector<Slot> unlisted_;
};

}  // namespace weir
