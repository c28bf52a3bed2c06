#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/encoding/bytes.h"
#include "executor/functions/kernel.h"
#include "planner/physical/distribution.h"

// Turns the state that Weir 0.1 saved for a query into that of the plan that today's rules give it.
namespace weir::format1 {

// What a conversion may need besides the image. The functions are called only if a rule has changed the
// query, or if it has had errors. Each gives a row once for each copy, and may be unset or give nothing.
struct Surroundings {
  FunctionContext functions;
  // All the columns of a table or view that is this input of today's plan, as the query has seen it: that is,
  // without the changes in the rounds that still wait for the query.
  std::function<std::optional<Rows>(size_t input)> input_contents;
  // The stored contents of the query's own relation. Without them, they are worked out from the old state.
  std::function<std::optional<Rows>()> own_contents;
  bool has_had_errors = false;  // it has rejected rows that were not late
};

struct Conversion {
  // The query cannot go on, and is to be stored as failed with this error. No tables have been written.
  std::optional<SqlError> failure;
  // What makes the result so far into that of today's rules. The host emits it with the query's next round,
  // as it does the changes that it has held back. `copies` is negative for a row that is to be removed.
  Rows corrections;
  std::vector<int64_t> copies;
  // The rows of tables that fail in the query, counted by SQLSTATE followed by message.
  std::map<std::string, int64_t> failing_rows;
};

// Reads exactly one image of a dataflow, also if the query then fails, and writes what Dataflow::restore
// reads for `current`. A query that no rule has changed is converted a table at a time, and any other in
// memory. Throws XX001 if the image is damaged.
Conversion convert_state(const plan::Plan& released, const plan::Plan& current, size_t lanes,
                         const Surroundings& surroundings, ByteReader& in, ByteWriter& out);

// The same for the body in one shard, which has one lane. `input_contents` is asked for a fixed feeder's rows
// in that shard.
Conversion convert_state(const plan::Distribution& released, const plan::Distribution& current,
                         const Surroundings& surroundings, ByteReader& in, ByteWriter& out);

}  // namespace weir::format1
