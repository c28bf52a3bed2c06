#pragma once

#include <map>
#include <string>
#include <vector>

#include "executor/functions/kernel.h"
#include "planner/logical/plan.h"
#include "upgrade/operators/table_set.h"

// Today's operators, run outside any query.
namespace weir::format1 {

struct OperatorRun {
  Rows output;
  TableSet tables;                              // its state afterwards
  std::map<std::string, int64_t> failing_rows;  // counted by SQLSTATE followed by message
};

// Gives one node's operator these rows as the initial contents of its inputs. Throws if the operator fails.
OperatorRun run_operator(const plan::Node& node, const std::vector<Rows>& inputs,
                         const FunctionContext& functions);

// The state of a query that has had no round yet.
TableSet initial_tables(const plan::Plan& plan, const FunctionContext& functions);

}  // namespace weir::format1
