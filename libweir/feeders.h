#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "common/columns/credible_times.h"
#include "libweir/runtime/first_stage.h"
#include "libweir/runtime/push_dataflow.h"
#include "libweir/runtime/shard_key.h"
#include "libweir/stream_reader.h"

namespace weir::embedded {

// The part of a task that comes before the shuffle. It runs the plan's feeders on the rows that the task
// reads.
class Feeders {
 public:
  Feeders(const Job& job, TaskRuntime& runtime, OutputQueue& outputs);

  // Runs a plan that has no shards. The result is output as the task's scheduler works through the rows.
  void run(uint32_t stream, const TimedRows& input);
  // Runs the feeders of a plan that has shards. The parcel holds the rows for all shards.
  Parcel make_parcel(uint32_t stream, uint32_t partition, const TimedRows& input, int64_t now);

 private:
  struct Running {
    uint32_t index;
    const plan::Feeder& feeder;
    ShardKey key;
    std::optional<PushDataflow> flow;
    std::optional<FirstStage> first_stage;
    std::vector<Batch> output;
  };

  void start(uint32_t index);
  FeederBatch take_batch(Running& running, Position first, const Column& times, std::span<const Time> newest);

  const Job& job_;
  TaskRuntime& runtime_;
  OutputQueue& outputs_;
  std::deque<Running> running_;
  Position next_position_ = 0;
  // Keyed by stream and partition, and not saved: after a restore, a row that is ahead of the clock needs
  // another to confirm its time.
  std::map<std::pair<uint32_t, uint32_t>, CredibleTimes> credible_;
};

}  // namespace weir::embedded
