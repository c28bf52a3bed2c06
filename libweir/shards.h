#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "libweir/older_shards.h"
#include "libweir/output_queue.h"
#include "libweir/result_keys.h"
#include "libweir/runtime/progress.h"
#include "libweir/runtime/shard.h"

namespace weir::embedded {

// The part of a task that comes after the shuffle: the shards from `first` up to `end`.
//
// It gathers parcels until it is asked to work, so that each shard gets a fair batch.
// Time:  the query's watermark is the least of all partitions', worked out row by row.
// Late:  a row is judged by its own partition's watermark.
// Steps: a shard has those of its own rows, and those of the first rows that its plan needs.
class Shards {
 public:
  Shards(const Job& job, size_t first, size_t end, TaskRuntime& runtime, OutputQueue& outputs);

  void expect(uint32_t stream, uint32_t partition, std::string_view name, Time watermark);
  void receive(Parcel parcel);
  // Gives the next shard that has work a round. The scheduler has no other work. Returns false if none has.
  bool feed_next();
  int64_t waiting_rows() const { return waiting_rows_; }

  void save(size_t shard, ByteWriter& out);
  void restore(std::string_view bytes);

 private:
  void check(const Parcel& parcel) const;
  void note_first_rows(const Parcel& parcel, const PartitionProgress& before);
  void sort_into_shards(const Parcel& parcel, uint32_t part, const PartitionProgress& before);
  // What the fixed feeders give to one shard.
  std::vector<std::optional<Rows>> tables_of(size_t shard) const;
  void emit_owed_changes();
  void on_result(size_t shard, const Batch& batch);
  void on_late_row(LateRow late);
  int64_t ticks_held_back() const;
  ShardRunner& runner_of(size_t shard);

  const Job& job_;
  const plan::Plan body_;
  bool is_split_;
  size_t first_;
  OutputQueue& outputs_;
  std::vector<std::optional<Rows>> tables_;            // what the fixed feeders give
  std::vector<std::vector<Selection>> rows_by_shard_;  // for each of those that has a key
  uint64_t fingerprint_;
  std::deque<ResultKeys> result_keys_;  // for each runner, if they are needed
  std::deque<ShardRunner> runners_;
  size_t next_runner_ = 0;
  std::map<size_t, OwedChanges> owed_;  // by shard
  std::optional<OlderShards> older_;

  Progress progress_;
  Time watermark_ = kNoTime;
  uint64_t arrivals_ = 0;
  bool has_begun_ = false;
  FirstRows first_rows_;  // of the whole input
  bool has_restored_first_rows_ = false;

  std::vector<FeederBatch> batches_;
  int64_t waiting_rows_ = 0;
  size_t waiting_bytes_ = 0;
  MemoryCharge waiting_charge_;
};

}  // namespace weir::embedded
