#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "executor/operators/query_host.h"

namespace weir {

namespace plan {
struct Node;
}

// What becomes of a row that fails. In a node that is not listed here it is a stream's, and is set aside.
struct ErrorRoutes {
  // Here it fails because of what a table holds, and is taken back when the table is mended.
  std::set<const plan::Node*> of_tables;
  // The nodes of correlated subqueries, each with the id of its look-up. There the outer row fails instead.
  std::map<const plan::Node*, uint32_t> look_ups;

  // These three describe the errors of tables.
  bool follow_streams = false;      // they can also come and go in a round that changes no relation
  bool last_beyond_a_mend = false;  // what a stream's row makes of a relation is never taken back
  bool spoil_a_stream = false;      // a table's change alone can put a wrong row in a stream
};

// A row that fails in a correlated subquery has come, or with a `diff` of -1 gone.
struct SubqueryError {
  Step step;
  std::string message;
  int diff;
};

// The rows that a query's operators leave out. They report from any thread, and the host hears on its own.
class Reports {
 public:
  void add_error(const SqlError& error, const Rows& rows, RowIndex row);
  void add_table_error(const SqlError& error, int diff, uint64_t round);
  void add_subquery_error(uint32_t look_up, uint64_t round, SubqueryError error);
  // In no order.
  std::vector<SubqueryError> subquery_errors(uint32_t look_up, uint64_t round);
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
  std::multimap<uint64_t, TableError> table_errors_;                             // by round
  std::multimap<std::pair<uint64_t, uint32_t>, SubqueryError> subquery_errors_;  // by round and look-up
  std::vector<LateRow> late_;
  std::unordered_map<Position, Remembered> remembered_;
  std::deque<std::pair<uint64_t, Position>> remembered_by_round_;
};

}  // namespace weir
