#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "libweir/feeders.h"
#include "libweir/shards.h"

namespace weir::embedded {

// One share of a job. It reads what it is given, and runs the shards that its index says, if any. weir.h has
// the contract of each call.
class JobTask {
 public:
  JobTask(std::shared_ptr<const Job> job, int index, int count);

  void limit_memory(size_t bytes) { runtime_.memory.set_limit(bytes); }
  void set_clock(int64_t now) { now_ = now; }
  void expect(const std::string& stream, uint32_t partition, std::string_view name, Time watermark);

  void push(const std::string& stream, uint32_t partition, const FilePart& part);
  void push(const std::string& stream, uint32_t partition, std::span<const Envelope> messages);
  void advance(const std::string& stream, uint32_t partition, Time watermark);
  void end(const std::string& stream, uint32_t partition);
  void receive(std::string_view bytes);

  const weir_output* drain();
  int64_t counter(int which) const;

  std::string_view save(int shard);
  void restore(std::string_view bytes);

 private:
  // Runs `work`. An error may leave state half changed, so after one the task only repeats that error.
  void or_fail_for_good(const std::function<void()>& work);
  void take(uint32_t stream, uint32_t partition, const std::vector<TimedRows>& batches);
  void send(const Parcel& parcel);
  Shards& shards();

  std::shared_ptr<const Job> job_;
  int index_;
  int count_;
  int64_t now_;
  TaskRuntime runtime_;
  OutputQueue outputs_;
  std::deque<StreamReader> readers_;
  // Made at the first input, so that a task that only receives parcels holds no copy of a look-up table.
  std::optional<Feeders> feeders_;
  std::optional<Shards> shards_;

  int64_t rows_in_ = 0;
  size_t peak_bytes_ = 0;
  bool is_drained_ = false;
  std::optional<SqlError> failure_;

  // The buffers behind the pointers that the program was last given.
  std::optional<Output> output_;
  weir_output view_{};
  ByteWriter saved_;
};

}  // namespace weir::embedded
