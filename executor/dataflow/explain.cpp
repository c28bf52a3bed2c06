// How a dataflow shows itself: to EXPLAIN as a tree, and to the system tables as a list.

#include <algorithm>
#include <set>
#include <sstream>

#include "common/strings.h"
#include "executor/dataflow/dataflow.h"

namespace weir {
namespace {

std::string rounded_size(size_t bytes) {
  if (bytes < 10'000) return fmt::format("{} B", bytes);
  return bytes < 10'000'000 ? fmt::format("{} KiB", bytes >> 10) : fmt::format("{} MiB", bytes >> 20);
}

}  // namespace

std::vector<OperatorReport> Dataflow::report() const {
  std::vector<OperatorReport> reports;
  for (const Stage& stage : stages_) {
    std::vector<std::string> parts;
    for (const plan::Node* node : stage.vertex->nodes) {
      const std::string text = plan::describe(*node, plan_);
      parts.push_back(text.substr(0, text.find('\n')));
    }
    OperatorReport& report = reports.emplace_back(OperatorReport{
        parts.empty() ? stage.vertex->label : join(parts, "; "), stage.lane, stage.op->profile()});
    for (const auto& [from, producer, queue] : stage.inputs)
      report.inputs.push_back(
          {producer + 1, queue->stats(), from->is_leaf() ? plan::describe(*from->nodes[0], plan_) : ""});
    for (const Operator::Gauge& gauge : stage.op->gauges())
      report.synopses.push_back({gauge.named.name, gauge.bytes});
  }
  return reports;
}

class Dataflow::Explainer {
 public:
  Explainer(const Dataflow& dataflow, bool with_counters)
      : dataflow_(dataflow), reports_(dataflow.report()), with_counters_(with_counters) {}

  std::vector<std::string> lines() && {
    const plan::Plan& plan = dataflow_.plan_;
    const Vertex& sink = dataflow_.vertices_.back();
    add("", "Output: a {}", plan.root.properties.is_stream ? "stream" : "relation");
    add_state(sink, "  ");
    add_tree(*sink.inputs[0], "");
    add("", "Source: rows {}",
        plan.is_ordered ? "in time order, as the watermark reaches them" : "as they arrive");
    add_state(dataflow_.vertices_[1], "  ");
    if (with_counters_) add("", "Input: {:.3f} ms", milliseconds(reports_[0].profile.busy_nanos));
    add("", "Each <- is a queue of {} rows.", dataflow_.queue_batches() * dataflow_.context_.batch_rows());
    return std::move(lines_);
  }

 private:
  static double milliseconds(int64_t nanos) { return static_cast<double>(nanos) / 1e6; }

  template <class... Args>
  void add(const std::string& indent, fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(indent + fmt::format(format, std::forward<Args>(args)...));
  }

  void add_tree(const Vertex& vertex, const std::string& indent) {
    std::string text = vertex.label;
    for (auto node = vertex.nodes.rbegin(); node != vertex.nodes.rend(); ++node)
      text += (text.empty() ? "" : "\n") + plan::describe(**node, dataflow_.plan_);
    std::istringstream own(text);
    std::string_view lead = "<- ";
    for (std::string line; std::getline(own, line); lead = "   ") add(indent, "{}{}", lead, line);
    if (vertex.is_leaf()) return;
    add_state(vertex, indent + "     ");
    for (const Vertex* input : vertex.inputs) add_tree(*input, indent + "   ");
  }

  // The sums over its lanes.
  void add_state(const Vertex& vertex, const std::string& indent) {
    TaskProfile total;
    size_t queued = 0;
    std::vector<OperatorReport::State> synopses = reports_[vertex.lanes[0]].synopses;
    for (const size_t stage : std::set(vertex.lanes.begin(), vertex.lanes.end())) {
      const OperatorReport& report = reports_[stage];
      total.rows_in += report.profile.rows_in;
      total.rows_out += report.profile.rows_out;
      total.busy_nanos += report.profile.busy_nanos;
      for (const OperatorReport::Input& input : report.inputs) queued += input.queue.peak_bytes;
      for (size_t i = 0; stage != vertex.lanes[0] && i < synopses.size(); ++i)
        synopses[i].bytes += report.synopses[i].bytes;
    }
    if (with_counters_) {
      const bool is_sink = &vertex == &dataflow_.vertices_.back();
      add(indent, "rows in: {}{}, time: {:.3f} ms, most queued: {}", total.rows_in,
          is_sink ? "" : fmt::format(", out: {}", total.rows_out), milliseconds(total.busy_nanos),
          rounded_size(queued));
    }
    for (const auto& [name, bytes] : synopses)
      add(indent, "synopsis: {}{}", name, with_counters_ ? ", " + rounded_size(bytes) : "");
  }

  const Dataflow& dataflow_;
  std::vector<OperatorReport> reports_;
  bool with_counters_;
  std::vector<std::string> lines_;
};

std::vector<std::string> Dataflow::explain(bool with_counters) const {
  return Explainer(*this, with_counters).lines();
}

}  // namespace weir
