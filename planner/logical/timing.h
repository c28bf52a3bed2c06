#pragma once

#include <functional>
#include <vector>

#include "planner/logical/plan.h"

// Where a query's time comes from, and which nodes depend on it.
namespace weir::plan {

// Is given a scan, and whether its changes can make the query emit.
using ScanVisitor = std::function<void(const Scan& scan, bool drives_output)>;
void for_each_scan(const Node& node, const ScanVisitor& visit);

// The inputs below the node whose times are the node's.
std::vector<size_t> timing_inputs(const Node& node, const std::vector<Input>& inputs);
// The time of the node's steps. With `must_agree`, throws if its inputs' times cannot be compared.
TimeDomain time_of(const Node& node, const std::vector<Input>& inputs, bool must_agree);

// Whether the node itself needs its rows in the order of their times.
bool needs_time_order(const Node& node);
// Whether the node itself emits rows when a time is reached.
bool waits_for_time(const Node& node);

}  // namespace weir::plan
