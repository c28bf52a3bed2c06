#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "common/columns/timeline.h"
#include "executor/state/ring.h"
#include "executor/state/row_chunks.h"

namespace weir {

// The rows of an ordered query's streams that the watermark has not reached, in (time, arrival) order.
class WaitingRows final : public Synopsis {
 public:
  struct Entry {
    auto order() const { return std::tie(time, row); }

    Time time;
    Position row;
    uint32_t input;
    RowChunks::Place place;
    uint32_t turn = 0;  // of a straggler: keeps the rows of one step in the order in which they came
  };

  explicit WaitingRows(const std::vector<std::vector<Type>>& input_types);

  RowChunks& rows_of(size_t input) { return *rows_[input]; }
  void push(Time time, Position row, uint32_t input, RowChunks::Place place) {
    if (in_order_.empty() || in_order_.back().order() <= std::tie(time, row)) {
      in_order_.push_back() = {time, row, input, place};
    } else {
      push_straggler({time, row, input, place});
    }
  }
  bool empty() const { return in_order_.empty() && stragglers_.empty(); }
  const Entry& earliest() const { return straggler_is_next() ? stragglers_.front() : in_order_.front(); }
  void pop() { straggler_is_next() ? pop_straggler() : in_order_.pop_front(); }

  size_t bytes() const override;
  // Columns: the input's needed ones, the row's time, and its position.
  StateTable table(uint32_t input);

 private:
  void push_straggler(Entry entry);
  void pop_straggler();
  void save(uint32_t input, const StateTable::Write& write);
  bool straggler_is_next() const {
    return !stragglers_.empty() &&
           (in_order_.empty() || stragglers_.front().order() < in_order_.front().order());
  }

  std::vector<std::unique_ptr<RowChunks>> rows_;
  // Most rows come in order, and pass through a queue; only the others pay for a heap.
  Ring<Entry> in_order_;
  std::vector<Entry> stragglers_;
  uint32_t turns_ = 0;
};

}  // namespace weir
