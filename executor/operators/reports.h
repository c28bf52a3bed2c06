#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "executor/operators/query_host.h"

namespace weir {

// The rows that a query's operators leave out. They report from any thread, and the host hears on its own.
class Reports {
 public:
  void add_error(const SqlError& error, const Rows& rows, RowIndex row);
  void add_table_error(const SqlError& error, int diff, uint64_t round);
  void add_late(LateRow late);

  // An unordered query takes late rows. A window that then leaves one out has only a few of its columns, and
  // may not be the only one that does; so the source has them remembered, to be reported whole, and once.
  void remember_late(const Batch& input, uint64_t round, size_t columns);
  void add_late(const Batch& round, RowIndex row);

  // Rounds before `first_unfinished` have left the query.
  void deliver(QueryHost& host, uint64_t first_unfinished);

 private:
  struct FailedRow {
    SqlError error;
    Rows rows;
    RowIndex row;
  };

  struct TableError {
    SqlError error;
    int diff;
  };

  struct Remembered {
    std::shared_ptr<const Rows> rows;
    RowIndex row;
    size_t columns;
    bool is_reported = false;
  };

  std::mutex mutex_;
  std::vector<FailedRow> failed_;
  std::multimap<uint64_t, TableError> table_errors_;  // by round
  std::vector<LateRow> late_;
  std::unordered_map<Position, Remembered> remembered_;
  std::deque<std::pair<uint64_t, Position>> remembered_by_round_;
};

}  // namespace weir
