#pragma once

#include <span>
#include <vector>

#include "executor/state/saved_tables.h"
#include "executor/state/state_table.h"

// Moves a query's state between its operators' lanes and the saved tables, which know nothing of lanes.
namespace weir {

struct OperatorState {
  OperatorId id = 0;
  std::vector<StateTables> lanes;
  // The number of its plan::independent_keys; 0 if it has none.
  size_t key_size = 0;
  // The places, among those keys, of the ones by which its rows were spread over its lanes. They are not all
  // of them if it runs in the lanes of an operator below it.
  std::vector<size_t> lane_key;
  // The order of its rows matters above it, so its tables are not cut into shards, which would reorder them.
  bool keeps_order = false;
};

void save_state(std::span<const OperatorState> operators, ByteWriter& out);
// Throws XX001 if a table is missing, unknown, of another version or of another schema.
void restore_state(std::span<const OperatorState> operators, ByteReader& in);

}  // namespace weir
