#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "planner/logical/functions.h"
#include "planner/logical/plan.h"

// A plan cut in two at its one shuffle, so that it can run in tasks that share no memory.
namespace weir::plan {

// What comes before the shuffle. It keeps nothing, so it can run wherever its input is read.
struct Feeder {
  Plan plan;
  bool is_fixed = false;  // it reads no stream, so all its rows are there at the start
  // Over its columns. With none, a fixed feeder's rows go to every shard, and any other's to the only
  // one.
  std::optional<std::vector<Expr>> key;
  // The ClosingWindow for which it aggregates its rows as a first stage. What it then sends is a saved state
  // for each call, and the number of rows.
  std::optional<Node> first_stage_of;
};

struct Distribution {
  enum class Kind : uint8_t {
    Stateless,  // its one feeder is all of it
    Keyed,      // each shard runs the body on its own keys
    TwoStage,   // one shard merges what the feeders have aggregated
    Whole,      // one shard runs all of it, as a server would
  };

  Kind kind = Kind::Whole;
  std::vector<Feeder> feeders;
  Plan body;  // its inputs are the feeders, in order
};

Distribution keep_whole(const Plan& plan);

// `together` is as for find_shard_keys.
// Throws, naming the operator, if the plan can be neither split by a key nor run in two stages.
Distribution distribute(Plan plan, const std::vector<ColumnId>& together, const Functions& functions);

}  // namespace weir::plan
