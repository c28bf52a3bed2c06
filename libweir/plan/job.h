#pragma once

#include <string>
#include <vector>

#include "engine/output/sink_steps.h"
#include "libweir/plan/script.h"
#include "libweir/runtime/first_row_need.h"
#include "planner/physical/distribution.h"

namespace weir::embedded {

// Where a query's rows go, and in what form.
struct Target {
  // Reads the connector's and the format's options from `options`.
  Target(const ObjectInfo& result, const TimeZone& zone, OptionReader& options);

  Connection connection;
  SinkShape shape;
  Schema schema;  // with weir_diff, if its rows have that
  bool is_json = false;
  EncoderMaker make_encoder;      // none for a blackhole
  EncoderMaker make_key_encoder;  // only if the sink has a `key`
};

// One query of a script, planned and cut into what its tasks run.
class Job {
 public:
  // A stream that the query reads.
  struct Stream {
    const Source* source;
    std::vector<size_t> ordinals;  // the columns that the query needs
  };

  Job(std::string_view sql, size_t query, bool splits, int64_t now);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const std::string& name() const { return query.definition.name.name; }
  FunctionContext functions() const { return {query.zone, static_cast<uint64_t>(script.now())}; }
  size_t shards() const;
  // The index in `streams` of the stream with that name. Throws if the query does not read it.
  uint32_t stream_named(const std::string& name) const;
  // The rows of the tables that `part` reads, with an entry for each of its inputs.
  std::vector<std::optional<Rows>> tables_of(const plan::Plan& part) const;
  // For each feeder, the rows that it gives if it is fixed.
  std::vector<std::optional<Rows>> fixed_rows(const plan::Distribution& parts) const;

  // These two also take another plan of the same query.
  plan::Distribution cut(const plan::Plan& whole) const;
  uint64_t fingerprint_of(const plan::Plan& whole, const plan::Distribution& parts) const;

  Script script;
  const ScriptQuery& query;

 private:
  OptionReader options_;
  bool splits_;

 public:
  plan::Plan plan;
  Target target;
  size_t memory_limit;
  plan::Distribution distribution;
  std::optional<FirstRowNeed> needs_first_rows;
  std::vector<Stream> streams;  // in the order in which they were declared
  uint64_t fingerprint = 0;     // equal in all tasks that may exchange parcels or saved state
};

// The texts that weir_plan_describe and weir_plan_explain return.
std::string describe(const Job& job);
std::string explain(const Job& job);

}  // namespace weir::embedded
