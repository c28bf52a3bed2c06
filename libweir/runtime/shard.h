#pragma once

#include <map>
#include <optional>
#include <vector>

#include "libweir/runtime/parcel.h"
#include "libweir/runtime/push_dataflow.h"
#include "libweir/saved/shard_record.h"

namespace weir::embedded {

// A row that has come for a shard.
struct ArrivedRow {
  uint64_t order;  // of arrival in the task
  Position position;
  Time time;
  Time watermark;
  RowPlace place;  // among the task's batches
};

// Runs the body of a plan on the rows of one shard. It has operators of its own, so it can be saved by itself
// and restored in any task.
class ShardRunner {
 public:
  ShardRunner(const plan::Plan& body, TaskRuntime& runtime, PushDataflow::Listener listener);

  bool has_started() const { return has_started_; }
  void start(const std::vector<std::optional<Rows>>& tables);

  void add(const ArrivedRow& row) { arrived_.push_back(row); }
  // Keeps a row that is late in its own partition until the query's watermark is where that partition's was.
  // So which windows it finds closed does not depend on how far other partitions had been read.
  void hold(const ArrivedRow& row, const FeederBatch& batch);

  // Makes a round of the rows so far, and moves time on. Returns false if nothing could come of that.
  bool take_round(std::span<const FeederBatch> batches, Time watermark);
  // The round that ends its input, unless it has had that. If any shard has taken a row at the final
  // watermark, what is due just then happens in all.
  bool end(Time watermark, bool has_row_there);

  // Between rounds.
  void save(ShardRecord& record) const;
  void save_operators(ByteWriter& out) { flow_.dataflow().save(out); }
  void restore(const ShardRecord& record, ByteReader& operators);

 private:
  struct HeldRow {
    uint32_t feeder;
    Time time;
    Rows values;
  };
  class Round;

  void keep(Time watermark, Position position, HeldRow row);
  void release_held(Time watermark, Round& round);

  const plan::Plan& body_;
  PushDataflow flow_;
  std::vector<ArrivedRow> arrived_;
  std::multimap<std::pair<Time, Position>, HeldRow> held_;  // by the watermark that each waits for
  size_t held_bytes_ = 0;
  MemoryCharge held_charge_;
  Time watermark_ = kNoTime;
  Position causes_ = 0;
  bool has_started_ = false;
  bool has_ended_ = false;
};

}  // namespace weir::embedded
