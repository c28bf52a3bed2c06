#include "libweir/plan/job.h"

#include <algorithm>

#include "connectors/formats/extensions.h"
#include "executor/expressions/function_library.h"
#include "executor/state/shards.h"
#include "libweir/runtime/progress.h"
#include "libweir/runtime/push_dataflow.h"
#include "libweir/runtime/saved_shard.h"
#include "planner/result.h"

namespace weir::embedded {
namespace {

const ScriptQuery& query_at(const Script& script, size_t place) {
  if (place < script.queries().size()) return script.queries()[place];
  throw SqlError(sqlstate::kUndefinedObject, "the script has {} query", place == 0 ? "no" : "no such")
      .with_hint("End it with CREATE SINK name WITH (...) AS SELECT ...");
}

plan::Distribution split(const plan::Plan& plan, const Target& target) {
  std::vector<plan::ColumnId> together;
  for (const size_t place : target.shape.key) together.push_back(plan.root.columns[place].id);
  // A stream's rows are never retracted, so rows with one key need not come from one task.
  if (plan.root.properties.is_stream) together.clear();
  return plan::distribute(plan, together, FunctionLibrary(FunctionContext()));
}

// Describes how rows are routed to shards, for the fingerprint: state that was split one way cannot be
// restored into another.
std::string routes_of(const plan::Distribution& distribution) {
  std::string text = std::to_string(static_cast<int>(distribution.kind));
  for (const plan::Feeder& feeder : distribution.feeders) {
    for (const plan::Expr& part : feeder.key.value_or(std::vector<plan::Expr>())) {
      const bool is_column = part.kind == plan::ExprKind::Column;
      text += is_column ? fmt::format(" {}", plan::index_of(feeder.plan.root.columns, part.id)) : " computed";
    }
    text += ';';
  }
  return text;
}

void refuse_clock_time(const Source& stream) {
  if (stream.info->time_column || !stream.has_messages()) return;
  throw SqlError(sqlstate::kNotSupported, "stream \"{}\" has arrival time, which a replay would not repeat",
                 stream.info->name)
      .with_hint("Give it a column ts TIMESTAMPTZ METADATA FROM 'timestamp', and WATERMARK FOR ts AS ts.");
}

}  // namespace

Target::Target(const ObjectInfo& result, const TimeZone& zone, OptionReader& options)
    : connection(options, {"file", "kafka", "blackhole"}), schema(result.schema()) {
  const bool has_messages = connection.connector == "kafka";
  if (has_messages) shape.key = read_key_option(options, schema);
  shape.has_diffs = !result.is_stream && shape.key.empty();
  // A bare query's lines of CSV are read by position, as a client reads a result.
  const bool is_bare_csv =
      connection.connector.empty() && options.choice("format", {"csv", "json"}).value_or("csv") == "csv";
  if (connection.connector != "blackhole" && !is_bare_csv) require_distinct_names(schema, shape.has_diffs);
  if (shape.has_diffs) schema.insert(schema.begin(), {"weir_diff", TypeId::Integer});
  if (connection.connector == "blackhole") return;
  if (connection.connector == "file" && is_packed(connection.settings[0].second))
    throw options.invalid("path", "A sink does not compress what it writes.");
  Encoding(options).require_plain_line_breaks(options);
  const std::string extension = connection.extension();
  is_json = options.choice("format", {"csv", "json"})
                .value_or(has_messages || is_json_extension(extension) ? "json" : "csv") == "json";
  make_encoder = output_format(
      options, zone,
      {.is_json = is_json, .delimiter = extension == ".tsv" ? '\t' : ',', .may_have_header = !has_messages});
  if (!shape.key.empty())
    make_key_encoder = output_format(options, TimeZone(), {.is_json = is_json, .may_have_header = false});
}

Job::Job(std::string_view sql, size_t query_place, bool splits, int64_t now)
    : script(sql, now),
      query(query_at(script, query_place)),
      options_(with_variables(query.definition.options)),
      splits_(splits),
      plan(script.plan(query, options_)),
      target(describe_result(query.definition, plan), query.zone, options_),
      memory_limit(options_.byte_size("memory_limit").value_or(SIZE_MAX)) {
  options_.refuse_unknown();
  for (const plan::Input& input : plan.inputs) {
    if (input.object->is_stream) streams.push_back({&script.source(input.object->name), input.ordinals});
  }
  std::ranges::sort(streams, {}, [](const Stream& stream) { return stream.source->info->id; });
  try {
    if (streams.size() > kMostStreams)
      throw SqlError(sqlstate::kLimitExceeded, "the query reads more than {} streams", kMostStreams);
    distribution = cut(plan);
    for (const Stream& stream : streams) {
      if (splits && plan.uses_time) refuse_clock_time(*stream.source);
    }
  } catch (SqlError& error) {
    throw std::move(error).at(query.definition.name.offset);
  }
  fingerprint = fingerprint_of(plan, distribution);
  if (distribution.kind == plan::Distribution::Kind::Keyed)
    needs_first_rows = first_row_need(distribution.body);
}

plan::Distribution Job::cut(const plan::Plan& whole) const {
  return splits_ ? split(whole, target) : plan::keep_whole(whole);
}

uint64_t Job::fingerprint_of(const plan::Plan& whole, const plan::Distribution& parts) const {
  return stable_hash(script.essence(query, whole) + routes_of(parts));
}

std::vector<std::optional<Rows>> Job::fixed_rows(const plan::Distribution& parts) const {
  std::vector<std::optional<Rows>> rows(parts.feeders.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const plan::Feeder& feeder = parts.feeders[i];
    if (feeder.is_fixed) rows[i] = evaluate(feeder.plan, tables_of(feeder.plan), functions());
  }
  return rows;
}

size_t Job::shards() const {
  using enum plan::Distribution::Kind;
  return distribution.kind == Keyed ? kShards : distribution.kind == Stateless ? 0 : 1;
}

uint32_t Job::stream_named(const std::string& stream) const {
  std::vector<std::string> names;
  for (const Stream& read : streams) {
    if (read.source->info->name == stream) return names.size();
    names.push_back(read.source->info->name);
  }
  throw SqlError(sqlstate::kUndefinedTable, "the query reads no stream \"{}\"", stream)
      .with_hint(suggest(stream, names));
}

std::vector<std::optional<Rows>> Job::tables_of(const plan::Plan& part) const {
  std::vector<std::optional<Rows>> tables(part.inputs.size());
  for (size_t i = 0; i < tables.size(); ++i) {
    const plan::Input& input = part.inputs[i];
    if (input.object->is_stream) continue;
    std::vector<Rows> parts = {Rows::empty(input.types())};
    for (const Rows& rows : script.source(input.object->name).contents)
      parts.push_back(rows.pick_columns(input.ordinals));
    tables[i] = concatenate(parts);
  }
  return tables;
}

}  // namespace weir::embedded
