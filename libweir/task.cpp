#include "libweir/task.h"

#include <algorithm>

#include "executor/state/shards.h"

namespace weir::embedded {
namespace {

size_t first_shard_of(size_t task, size_t tasks) { return (task * kShards + tasks - 1) / tasks; }

TimedRows joined(const std::vector<TimedRows>& batches) {
  if (batches.size() == 1) return batches[0];
  std::vector<Rows> rows;
  std::vector<Rows> times;
  for (const TimedRows& batch : batches) {
    rows.push_back(batch.rows);
    times.push_back({{batch.times}, batch.rows.count});
  }
  return {concatenate(rows), concatenate(times).columns[0]};
}

}  // namespace

JobTask::JobTask(std::shared_ptr<const Job> job, int index, int count)
    : job_(std::move(job)),
      index_(index),
      count_(count),
      now_(job_->script.now()),
      runtime_(job_->functions()),
      outputs_(*job_) {
  if (count < 1 || count > WEIR_SHARDS || index < WEIR_NO_SHARDS || index >= count) {
    throw SqlError(sqlstate::kInvalidParameter, "there can be no task {} of {}", index, count)
        .with_hint(fmt::format("There are from 1 to {} tasks, numbered from 0.", WEIR_SHARDS));
  }
  limit_memory(job_->memory_limit);
  for (const Job::Stream& stream : job_->streams) readers_.emplace_back(stream, now_);
  if (index == WEIR_NO_SHARDS) return;
  const size_t first = first_shard_of(index, count);
  if (first < job_->shards())
    shards_.emplace(*job_, first, std::min(first_shard_of(index + 1, count), job_->shards()), runtime_,
                    outputs_);
}

Shards& JobTask::shards() {
  if (!shards_) throw SqlError(sqlstate::kInvalidParameter, "the task has no shards");
  return *shards_;
}

void JobTask::or_fail_for_good(const std::function<void()>& work) {
  try {
    if (!failure_) work();
    peak_bytes_ = std::max(peak_bytes_, runtime_.memory.used());
  } catch (...) {
    failure_ = current_error();
  }
  if (failure_) throw SqlError(*failure_);
}

void JobTask::expect(const std::string& stream, uint32_t partition, std::string_view name, Time watermark) {
  const uint32_t place = job_->stream_named(stream);
  if (shards_) shards_->expect(place, partition, name, watermark);
}

void JobTask::push(const std::string& stream, uint32_t partition, const FilePart& part) {
  const uint32_t place = job_->stream_named(stream);
  take(place, partition, readers_[place].read(part, now_, outputs_));
}

void JobTask::push(const std::string& stream, uint32_t partition, std::span<const Envelope> messages) {
  const uint32_t place = job_->stream_named(stream);
  Progress::check_number(partition);
  if (!messages.empty()) take(place, partition, {readers_[place].read(messages, now_, outputs_)});
}

void JobTask::take(uint32_t stream, uint32_t partition, const std::vector<TimedRows>& batches) {
  if (batches.empty()) return;
  or_fail_for_good([&] {
    is_drained_ = false;
    if (!feeders_) feeders_.emplace(*job_, runtime_, outputs_);
    for (const TimedRows& batch : batches) {
      rows_in_ += static_cast<int64_t>(batch.rows.count);
      if (job_->shards() == 0) feeders_->run(stream, batch);
    }
    if (job_->shards() == 0) return;
    send(feeders_->make_parcel(stream, partition, joined(batches), now_));
  });
}

void JobTask::advance(const std::string& stream, uint32_t partition, Time watermark) {
  const Parcel parcel{.stream = job_->stream_named(stream), .partition = partition, .watermark = watermark};
  or_fail_for_good([&] { send(parcel); });
}

void JobTask::end(const std::string& stream, uint32_t partition) {
  const Parcel parcel{.stream = job_->stream_named(stream), .partition = partition, .ends_partition = true};
  or_fail_for_good([&] { send(parcel); });
}

void JobTask::send(const Parcel& parcel) {
  is_drained_ = false;
  const size_t receivers = std::min<size_t>(count_, job_->shards());
  std::vector<Parcel> shares(receivers, parcel);
  for (size_t c = 0; receivers > 1 && c < parcel.batches.size(); ++c) {
    const FeederBatch& whole = parcel.batches[c];
    std::vector<Selection> rows(receivers);
    for (RowIndex row = 0; row < whole.rows.count; ++row)
      rows[whole.shards->values<uint64_t>()[row] * receivers / kShards].push_back(row);
    for (size_t receiver = 0; receiver < receivers; ++receiver)
      shares[receiver].batches[c] = whole.gather(rows[receiver]);
  }
  for (int receiver = 0; Parcel & share : shares) {
    std::erase_if(share.batches, [](const FeederBatch& batch) { return batch.rows.count == 0; });
    if (receiver == index_) {
      shards_->receive(std::move(share));
    } else {
      ByteWriter out;
      share.pack(job_->fingerprint, out);
      outputs_.add_parcel(receiver, out.bytes());
    }
    ++receiver;
  }
}

void JobTask::receive(std::string_view bytes) {
  Shards& receiver = shards();
  Parcel parcel = Parcel::unpack(job_->fingerprint, bytes);
  is_drained_ = false;
  or_fail_for_good([&] { receiver.receive(std::move(parcel)); });
}

const weir_output* JobTask::drain() {
  saved_ = {};
  or_fail_for_good([&] {
    while (!(output_ = outputs_.take(false))) {
      if (runtime_.work()) continue;
      peak_bytes_ = std::max(peak_bytes_, runtime_.memory.used());
      if (shards_ && shards_->feed_next()) continue;
      output_ = outputs_.take(true);
      is_drained_ = !output_;
      return;
    }
  });
  if (!output_) return nullptr;
  view_ = output_->view();
  return &view_;
}

int64_t JobTask::counter(int which) const {
  const OutputQueue::Counters& counters = outputs_.counters();
  switch (which) {
    case WEIR_ROWS_IN: return rows_in_;
    case WEIR_ROWS_OUT: return counters.rows_out;
    case WEIR_LATE_ROWS: return counters.late_rows;
    case WEIR_MALFORMED_ROWS: return counters.malformed_rows;
    case WEIR_FAILED_ROWS: return counters.failed_rows;
    case WEIR_PARCEL_BYTES: return counters.parcel_bytes;
    case WEIR_MEMORY_BYTES: return static_cast<int64_t>(runtime_.memory.used());
    case WEIR_PEAK_MEMORY_BYTES: return static_cast<int64_t>(peak_bytes_);
    case WEIR_WAITING_ROWS: return shards_ ? shards_->waiting_rows() : 0;
    default: return -1;
  }
}

std::string_view JobTask::save(int shard) {
  if (failure_) throw SqlError(*failure_);
  if (!is_drained_) {
    throw SqlError(sqlstate::kNotInPrerequisiteState, "the task has work in hand")
        .with_hint("Drain it until it gives no more, and then save it.");
  }
  saved_ = {};
  shards().save(shard, saved_);
  return saved_.bytes();
}

void JobTask::restore(std::string_view bytes) {
  or_fail_for_good([&] { shards().restore(bytes); });
}

}  // namespace weir::embedded
