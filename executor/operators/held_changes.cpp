#include "executor/operators/held_changes.h"

#include <utility>

namespace weir {

const std::vector<Slot>& HeldChanges::stage(const Rows& rows) {
  staged_ = rows_.find_or_add(rows);
  is_listed_.resize(rows_.slot_end());
  return staged_;
}

void HeldChanges::apply(Slot row, int8_t diff) {
  rows_.count(row) += diff;
  if (!std::exchange(is_listed_[row], 1)) in_order_.push_back(row);
  // A row that comes and goes between two releases should not be kept for it.
  constexpr size_t kSlack = 1024;
  live_ += (rows_.count(row) != 0 ? 1 : 0) - (rows_.count(row) != diff ? 1 : 0);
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

void HeldChanges::save(ByteWriter& out) const {
  rows_.save(out);
  out.put_vector(in_order_);
  out.put_vector(is_listed_);
  out.put_vector(std::vector(due_times.begin(), due_times.end()));
  out.put(steps_seen);
  out.put(live_);
}

void HeldChanges::restore(ByteReader& in) {
  rows_.restore(in);
  in_order_ = in.get_vector<Slot>();
  is_listed_ = in.get_vector<uint8_t>();
  for (const Time time : in.get_vector<Time>()) due_times.insert(time);
  steps_seen = in.get<int64_t>();
  live_ = in.get<int64_t>();
}

}  // namespace weir
