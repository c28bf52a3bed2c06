#include "planner/logical/timing.h"

#include <algorithm>
#include <set>

#include "planner/logical/type_rules.h"

namespace weir::plan {
namespace {

// A query's time is that of its streams; with none, of its views over streams; with none, the server's clock.
int claim_on_time(const RelationInfo& object) {
  if (object.is_stream) return 2;
  return object.time.origin == TimeDomain::Origin::Commits ? 0 : 1;
}

void visit_scans(const Node& node, bool drives_output, const ScanVisitor& visit) {
  if (const auto* scan = node.as<Scan>()) visit(*scan, drives_output);
  const auto* join = node.as<Join>();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const bool is_looked_up = join && join->method != Join::Method::Symmetric && i == 1;
    visit_scans(node.inputs[i], drives_output && !is_looked_up, visit);
  }
}

}  // namespace

void for_each_scan(const Node& node, const ScanVisitor& visit) { visit_scans(node, true, visit); }

std::vector<size_t> timing_inputs(const Node& node, const std::vector<Input>& inputs) {
  std::set<size_t> read;
  int strongest = 0;
  for_each_scan(node, [&](const Scan& scan, bool /*drives_output*/) {
    read.insert(scan.input);
    strongest = std::max(strongest, claim_on_time(*inputs[scan.input].object));
  });
  std::erase_if(read, [&](size_t input) { return claim_on_time(*inputs[input].object) < strongest; });
  return {read.begin(), read.end()};
}

TimeDomain time_of(const Node& node, const std::vector<Input>& inputs, bool must_agree) {
  const std::vector<size_t> timing = timing_inputs(node, inputs);
  if (timing.empty()) return {};
  const RelationInfo& first = *inputs[timing[0]].object;
  TimeDomain time = first.time;
  for (const size_t input : timing) {
    const RelationInfo& other = *inputs[input].object;
    time.origin = std::max(time.origin, other.time.origin);
    if (const std::optional<Type> common = common_type(time.type, other.time.type)) {
      time.type = *common;
    } else if (must_agree) {
      throw SqlError(sqlstate::kDatatypeMismatch,
                     "the times of \"{}\" ({}) and \"{}\" ({}) cannot be compared", first.name,
                     first.time.type.name(), other.name, other.time.type.name())
          .with_hint("Give both a WATERMARK on a timestamp column, or both on a BIGINT column.");
    } else {
      time.type = TypeId::BigInt;
    }
  }
  return time;
}

bool needs_time_order(const Node& node) {
  using Sliding = Window::Kind;
  using Closing = ClosingWindow::Kind;
  if (const auto* window = node.as<Window>())
    return window->kind == Sliding::Range || (window->kind == Sliding::Rows && !window->by_arrival);
  if (const auto* window = node.as<ClosingWindow>())
    return window->kind != Closing::Time && !window->trigger.lateness;
  if (const auto* over = node.as<Over>()) return over->method == Over::Method::InTimeOrder;
  const auto* join = node.as<Join>();
  return node.as<Pattern>() || (join && join->interval && !node.properties.in_windows);
}

bool waits_for_time(const Node& node) {
  return node.as<ClosingWindow>() || node.as<Hold>() || node.as<Snapshots>();
}

}  // namespace weir::plan
