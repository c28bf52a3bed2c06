#pragma once

#include <map>
#include <string>
#include <vector>

#include "executor/operators/reports.h"
#include "executor/state/synopsis.h"

namespace weir {

// The rows that are failing inside a look-up's correlated subquery. The subquery's answer lacks them, so an
// outer row that meets one fails, as it would in a one-shot query.
class SubqueryErrors final : public Synopsis {
 public:
  // Takes a round's changes, and gives an error for each of its outer rows that meets a failing row.
  RowErrors apply(std::vector<SubqueryError> changes, const Batch& outer_rows);

  size_t bytes() const override { return bytes_; }
  // Columns: a message, and how many rows fail with it. Every lane has the same.
  StateTable table();

 private:
  void count(const std::string& message, int64_t rows);

  std::map<std::string, int64_t> counts_;
  size_t bytes_ = 0;
};

}  // namespace weir
