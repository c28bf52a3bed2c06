#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/columns/rows.h"
#include "common/columns/timeline.h"

// What a saved shard holds: a ShardRecord, and then the tables that Dataflow::save writes.
namespace weir::embedded {

struct PartitionProgress {
  static void fields(auto& self, auto&& field) {
    field(1, self.name_hash), field(2, self.rows), field(3, self.newest), field(4, self.watermark);
    field(5, self.has_ended);
  }

  uint64_t name_hash = 0;
  uint64_t rows = 0;
  Time newest = kNoTime;
  Time watermark = kNoTime;
  bool has_ended = false;
};

// By stream, and then by partition.
using StreamProgress = std::vector<std::vector<PartitionProgress>>;

// A late row that waits until the query's watermark is where its own partition's was.
struct SavedHeldRow {
  static void fields(auto& self, auto&& field) {
    field(1, self.watermark), field(2, self.position), field(3, self.feeder), field(4, self.time);
    field(5, self.values);
  }

  Time watermark = kNoTime;
  Position position = 0;
  uint32_t feeder = 0;
  Time time = kNoTime;
  Rows values;
};

// Changes to the shard's part of the result that it has yet to emit. They come before all others.
struct OwedChanges {
  static void fields(auto& self, auto&& field) { field(1, self.rows), field(2, self.copies); }

  Rows rows;
  std::vector<int64_t> copies;  // negative for a row that is removed
};

// The first row of each time that the watermark has not passed, as FirstRows saves them.
struct SavedFirstRows {
  static void fields(auto& self, auto&& field) { field(1, self.of_input), field(2, self.of_shard); }

  std::string of_input;  // the same in all shards
  std::string of_shard;
};

struct ShardRecord {
  static void fields(auto& self, auto&& field) {
    field(1, self.task_watermark), field(2, self.arrivals), field(3, self.progress), field(4, self.watermark);
    field(5, self.causes), field(6, self.has_ended), field(7, self.held), field(8, self.owed);
    field(9, self.sink_key), field(10, self.result_keys), field(11, self.first_rows);
  }

  // The first three are the task's, and so the same in all its shards.
  Time task_watermark = kNoTime;
  uint64_t arrivals = 0;
  StreamProgress progress;

  Time watermark = kNoTime;
  Position causes = 0;
  bool has_ended = false;
  std::vector<SavedHeldRow> held;
  OwedChanges owed;

  std::vector<size_t> sink_key;  // the sink's option `key`, if the result's keys are checked
  Rows result_keys;

  std::optional<SavedFirstRows> first_rows;  // if the shard had an input for their steps
};

}  // namespace weir::embedded
