#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "engine/intake/credible_times.h"
#include "libweir/first_stage.h"
#include "libweir/flow.h"
#include "libweir/shard_key.h"
#include "libweir/stream_reader.h"

namespace weir::embedded {

// The part of a task that comes before the shuffle. It runs the plan's feeders on the rows that the task
// reads.
class Feeders {
 public:
  Feeders(const Job& job, Workshop& workshop, Outbox& outbox);

  // For a plan that has no shards. Its result reaches the outbox as the workshop works.
  void run(uint32_t stream, const TimedRows& input);
  // For any other. The parcel is for all shards.
  Parcel make_parcel(uint32_t stream, uint32_t partition, const TimedRows& input, int64_t now);

 private:
  struct Running {
    uint32_t index;
    const plan::Feeder& feeder;
    ShardKey key;
    std::optional<Flow> flow;
    std::optional<FirstStage> first_stage;
    std::vector<Batch> output;
  };

  void start(uint32_t index);
  FeederBatch take_batch(Running& running, Position first, const Column& times, std::span<const Time> newest);

  const Job& job_;
  Workshop& workshop_;
  Outbox& outbox_;
  std::deque<Running> running_;
  Position next_position_ = 0;
  // By stream and partition. They are not saved: after a restore, a row that is ahead needs another to bear
  // it out.
  std::map<std::pair<uint32_t, uint32_t>, CredibleTimes> credible_;
};

}  // namespace weir::embedded
