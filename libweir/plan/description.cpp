// How a job shows itself: to programs as JSON, and to people as text.

#include <algorithm>
#include <sstream>

#include "common/encoding/base64.h"
#include "common/types/json_object.h"
#include "libweir/plan/job.h"

namespace weir::embedded {
namespace {

using Kind = plan::Distribution::Kind;

JsonObject describe_end(const std::string& name, const Connection& connection,
                        const std::vector<Option>& written) {
  JsonObject options;
  for (const auto& [option, value] : connection.settings) options.add(option, json_string(value));
  JsonObject variables;
  std::vector<std::string> unset;
  for (const Option& option : written) {
    if (option.variable.empty()) continue;
    variables.text(option.name, option.variable);
    if (option.value == value_as_written(option)) unset.push_back(option.variable);
  }
  return JsonObject()
      .text("name", name)
      .text("connector", connection.connector)
      .add("options", options.finish())
      .add("variables", variables.finish())
      .add("unset_variables", json_array(unset, json_string));
}

std::string describe_source(const Source& source) {
  return describe_end(source.info->name, source.connection, source.written_options)
      .text("format", source.is_json() ? "json" : "csv")
      .finish();
}

std::string describe_job_result(const Job& job) {
  const Target& target = job.target;
  std::string header;
  if (target.make_encoder) target.make_encoder(target.schema)->header(header);
  const auto describe_column = [](const Field& field) {
    return JsonObject().text("name", field.name).text("type", field.type.name()).finish();
  };
  return describe_end(job.name(), target.connection, with_variables(job.query.definition.options))
      .text("format", target.is_json ? "json" : "csv")
      .text("header_base64", to_base64(header))
      .add("columns", json_array(target.schema, describe_column))
      .finish();
}

void add_tree(const plan::Node& node, const plan::Plan& plan, const std::string& indent, std::string& text) {
  std::istringstream own(plan::describe(node, plan));
  for (std::string line; std::getline(own, line);) text += indent + line + '\n';
  for (const plan::Node& input : node.inputs) add_tree(input, plan, indent + "  ", text);
}

std::string route_of(const plan::Feeder& feeder) {
  if (feeder.first_stage_of) return "aggregated by slice of time where it is read";
  std::vector<std::string> names;
  for (const plan::Expr& part : feeder.key.value_or(std::vector<plan::Expr>()))
    names.push_back(plan::to_string(part));
  if (!names.empty()) return "hashed by " + join(names, ", ");
  return feeder.is_fixed && !feeder.key ? "whole in every shard" : "sent to one shard";
}

}  // namespace

std::string describe(const Job& job) {
  constexpr const char* kKinds[] = {"stateless", "keyed", "two_stage", "whole"};
  std::vector<std::string> tables;
  for (const plan::Input& input : job.plan.inputs) {
    if (!input.object->is_stream) tables.push_back(describe_source(job.script.source(input.object->name)));
  }
  JsonObject json;
  json.number("queries", job.script.queries().size())
      .text("distribution", kKinds[static_cast<size_t>(job.distribution.kind)])
      .number("shards", job.shards())
      .add("streams",
           json_array(job.streams, [](const Job::Stream& stream) { return describe_source(*stream.source); }))
      .add("tables", json_array(tables, std::identity()))
      .add("result", describe_job_result(job))
      .add("notices", json_array(plan::unbounded_state_notices(job.plan),
                                 [](const Notice& notice) { return json_string(notice.message); }));
  if (job.memory_limit != SIZE_MAX) json.number("memory_limit", job.memory_limit);
  return json.finish();
}

std::string explain(const Job& job) {
  const plan::Distribution& parts = job.distribution;
  std::string text = job.name() + ": ";
  if (parts.kind == Kind::Stateless || parts.kind == Kind::Whole) {
    text += parts.kind == Kind::Whole ? "whole, in one shard\n" : "stateless, with no shuffle\n";
    add_tree(job.plan.root, job.plan, "  ", text);
  } else {
    text += parts.kind == Kind::Keyed ? fmt::format("keyed, in {} shards\n", job.shards())
                                      : "in two stages, of which one task runs the second\n";
    add_tree(parts.body.root, parts.body, "  ", text);
    for (size_t i = 0; i < parts.feeders.size(); ++i) {
      text += fmt::format("{}: {}\n", parts.body.inputs[i].object->name, route_of(parts.feeders[i]));
      add_tree(parts.feeders[i].plan.root, parts.feeders[i].plan, "  ", text);
    }
  }
  for (const plan::Input& input : job.plan.inputs) {
    if (!input.object->is_stream)
      text += fmt::format("table {}: broadcast at the start\n", input.object->name);
  }
  return text;
}

}  // namespace weir::embedded
