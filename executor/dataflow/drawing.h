#pragma once

#include <string>
#include <vector>

#include "executor/dataflow/dataflow.h"

// A dataflow for programs to read.
namespace weir {

// For Graphviz: a box for each operator, a cylinder for each synopsis, and an arrow for each queue.
std::string draw_as_dot(const std::vector<OperatorReport>& operators, bool with_counters);
std::string counters_as_json(const std::vector<OperatorReport>& operators);

}  // namespace weir
