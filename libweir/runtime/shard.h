#pragma once

#include <map>
#include <optional>
#include <vector>

#include "libweir/runtime/first_row_need.h"
#include "libweir/runtime/first_rows.h"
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
  // If there is a `need`, `body` comes from with_first_row_input. Both must outlive the runner.
  ShardRunner(const plan::Plan& body, const std::optional<FirstRowNeed>& need, TaskRuntime& runtime,
              PushDataflow::Listener listener);

  bool has_started() const { return has_started_; }
  void start(std::vector<std::optional<Rows>> tables);

  void add(const ArrivedRow& row) { arrived_.push_back(row); }
  // Keeps a row that is late in its own partition until the query's watermark is where that partition's was.
  // So which windows it finds closed does not depend on how far other partitions had been read.
  void hold(const ArrivedRow& row, const FeederBatch& batch);

  // Makes a round of the rows so far, and moves time on. Returns false if nothing could come of that.
  // `first_rows` are those of the whole input, up to the watermark.
  bool take_round(std::span<const FeederBatch> batches, std::span<const RowOrder> first_rows, Time watermark);
  // The round that ends its input, unless it has had that. If any shard has taken a row at the final
  // watermark, what is due just then happens in all.
  bool end(Time watermark, bool has_row_there);

  // Between rounds.
  void save(ShardRecord& record);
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
  void add_first_row_steps(std::span<const RowOrder> first_rows, Time watermark, Round& round);

  const plan::Plan& body_;
  const std::optional<FirstRowNeed>& need_;
  PushDataflow flow_;
  std::vector<ArrivedRow> arrived_;
  std::multimap<std::pair<Time, Position>, HeldRow> held_;  // by the watermark that each waits for
  size_t held_bytes_ = 0;
  MemoryCharge held_charge_;
  FirstRows own_first_rows_;
  Time watermark_ = kNoTime;
  Position causes_ = 0;
  bool has_started_ = false;
  bool has_ended_ = false;
};

}  // namespace weir::embedded
