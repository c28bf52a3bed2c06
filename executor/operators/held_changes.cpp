#include "executor/operators/held_changes.h"

#include <utility>

namespace weir {

const std::vector<Slot>& HeldChanges::stage(const Rows& rows) {
  staged_ = rows_.find_or_add(rows);
  is_listed_.resize(rows_.slot_end());
  return staged_;
}

void HeldChanges::add_count(Slot row, int64_t diff) {
  rows_.count(row) += diff;
  if (!std::exchange(is_listed_[row], 1)) in_order_.push_back(row);
  live_ += (rows_.count(row) != 0 ? 1 : 0) - (rows_.count(row) != diff ? 1 : 0);
}

void HeldChanges::apply(Slot row, int8_t diff) {
  add_count(row, diff);
  // A row that comes and goes between two releases should not be kept until the second.
  constexpr size_t kSlack = 1024;
  if (in_order_.size() > 2 * static_cast<size_t>(live_) + kSlack) unlist_cancelled();
}

void HeldChanges::give_out(StepIndex step, bool keep, Changes& changes) {
  for (const int8_t diff : {int8_t{-1}, int8_t{1}}) {
    for (const Slot row : in_order_) {
      for (int64_t copy = 0; copy < diff * rows_.count(row); ++copy) changes.add(row, diff, step);
    }
  }
  if (!keep) {
    for (const Slot row : in_order_) rows_.count(row) = 0;
    live_ = 0;
  }
  unlist_cancelled();
}

void HeldChanges::unlist_cancelled() {
  std::erase_if(in_order_, [&](Slot row) {
    if (rows_.count(row) != 0) return false;
    is_listed_[row] = 0;
    unlisted_.push_back(row);
    return true;
  });
}

void HeldChanges::finish_round() {
  for (std::vector<Slot>* rows : {&staged_, &unlisted_}) {
    for (const Slot row : *rows) {
      if (!is_listed_[row]) rows_.erase(row);
    }
    rows->clear();
  }
}

size_t HeldChanges::bytes() const {
  return rows_.bytes() + bytes_of(in_order_) + bytes_of(is_listed_) + due_times.size() * kTreeNodeBytes;
}

StateTables HeldChanges::tables() {
  // Rows whose count is zero are saved too, since they keep their place if they come again.
  const auto save_rows = [this](const StateTable::Write& write) {
    in_parts(in_order_, [&](std::span<const Slot> slots) {
      write(followed_by(read(slots), {column_of_each(slots, [&](Slot row) { return rows_.count(row); })}));
    });
  };
  const auto restore_rows = [this](const Rows& part) {
    const std::vector<Slot>& slots = stage(first_columns(part, part.columns.size() - 1));
    for (size_t row = 0; row < part.count; ++row)
      add_count(slots[row], part.columns.back()->values<int64_t>()[row]);
    finish_round();
  };
  const auto save_times = [this](const StateTable::Write& write) {
    write({{column_of_each(due_times)}, due_times.size()});
  };
  const auto restore_times = [this](const Rows& part) {
    const auto* times = part.columns[0]->values<Time>();
    due_times.insert(times, times + part.count);
  };
  return {{"rows", followed_by(rows_.store().types(), {TypeId::BigInt}), {}, save_rows, restore_rows},
          {"due times", {TypeId::BigInt}, {}, save_times, restore_times},
          steps_seen.table("steps")};
}

}  // namespace weir
