#pragma once

#include <deque>
#include <unordered_map>

#include "executor/query_host.h"

namespace weir {

// The late rows that an unordered query has taken and is still working on. A window that leaves one out
// has only a few of its columns, and may not be the only one that does: it is reported whole, and once.
class LateRows {
 public:
  void start_round() { rounds_.emplace_back(); }
  void finish_round();

  // `columns` is as in LateRow.
  void remember(const Batch& input, size_t columns);
  void report(const Batch& round, RowIndex row, QueryHost& host);

 private:
  struct Entry {
    std::shared_ptr<const Rows> rows;
    RowIndex row;
    size_t columns;
    bool is_reported = false;
  };

  std::unordered_map<Position, Entry> entries_;
  std::deque<std::vector<Position>> rounds_;
};

}  // namespace weir
