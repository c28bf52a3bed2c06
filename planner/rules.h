#pragma once

#include <cstdint>

namespace weir {

// Rules of the language that decide a plan's operators, or what those keep. State is stored by its place in a
// plan, so a query that was stored before one of them existed must be planned without it. The planner asks
// about a rule only where following it changes the plan.
enum class Rule : uint8_t {
  PartitionKeysGroup,    // a closing window's PARTITION BY keys count as grouping keys
  EventTimeOrder,        // first and last go by event time, and a sequence loses the very row that left
  DeclaredOrder,         // the ORDER BY of a view or subquery holds for the query that reads it
  RangePeers,            // a RANGE frame on a stream holds all rows of the same time
  CompareByValue,        // JSONB and arrays compare by what they hold, and not by their bytes
  DistinctSpelling,      // a DISTINCT value is taken back as it was spelt when it was added
  CountOfRelation,       // count(t.*) skips the rows that an outer join made up
  JoinColumnNames,       // the alias of a join can rename its columns
  BuiltInsFirst,         // a user's object never hides a built-in one
  LimitsAfterExpansion,  // depth and size are limited once views and functions are put in place
  ViewsHideRows,         // a reader's expression never fails on a row that a view leaves out
};

}  // namespace weir
