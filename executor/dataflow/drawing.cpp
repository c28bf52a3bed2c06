#include "executor/dataflow/drawing.h"

#include "common/types/json_object.h"

namespace weir {
namespace {

// Names and constants in it are the users', and must stay text.
std::string label_of(std::string_view text) {
  std::string label = "\"";
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("; ") || text[i] == '\n') {
      label += "\\n";
      i += text[i] == ';' ? 1 : 0;
    } else if (text[i] == '&') {
      label += "&amp;";
    } else {
      if (text[i] == '"' || text[i] == '\\') label += '\\';
      label += text[i];
    }
  }
  return label + '"';
}

double milliseconds(const OperatorReport& report) {
  return static_cast<double>(report.profile.busy_nanos) / 1e6;
}

}  // namespace

std::string draw_as_dot(const std::vector<OperatorReport>& operators, bool with_counters) {
  std::string dot = "digraph plan {\n  node [shape=box];\n";
  size_t id = 0;
  for (const OperatorReport& report : operators) {
    const std::string counters =
        fmt::format("\nrows in: {}, out: {}, time: {:.3f} ms", report.profile.rows_in,
                    report.profile.rows_out, milliseconds(report));
    dot += fmt::format("  n{} [label={}];\n", ++id,
                       label_of(report.description + (with_counters ? counters : "")));
    for (const OperatorReport::Input& input : report.inputs)
      dot += fmt::format("  n{} -> n{} [label={}];\n", input.producer, id, label_of(input.scanned));
    size_t place = 0;
    for (const auto& [name, bytes] : report.synopses) {
      dot += fmt::format(
          "  n{0}s{1} [shape=cylinder, label={2}];\n  n{0} -> n{0}s{1} [style=dashed, arrowhead=none];\n", id,
          ++place, label_of(with_counters ? fmt::format("{}\n{} bytes", name, bytes) : std::string(name)));
    }
  }
  return dot + "}";
}

std::string counters_as_json(const std::vector<OperatorReport>& operators) {
  const auto producer = [](const OperatorReport::Input& input) { return std::to_string(input.producer); };
  const auto synopsis = [](const OperatorReport::State& state) {
    return JsonObject().text("name", state.name).number("bytes", state.bytes).finish();
  };
  size_t id = 0;
  return json_array(operators, [&](const OperatorReport& report) {
    return "\n  " + JsonObject()
                        .number("id", ++id)
                        .text("operator", report.description)
                        .add("inputs", json_array(report.inputs, producer))
                        .number("rows_in", report.profile.rows_in)
                        .number("rows_out", report.profile.rows_out)
                        .number("milliseconds", milliseconds(report))
                        .add("synopses", json_array(report.synopses, synopsis))
                        .finish();
  });
}

}  // namespace weir
