#include "libweir/shards.h"

#include <algorithm>

#include "common/encoding/tagged.h"
#include "libweir/runtime/first_row_input.h"
#include "libweir/runtime/saved_shard.h"
#include "libweir/runtime/shard_key.h"

namespace weir::embedded {
namespace {

using Kind = plan::Distribution::Kind;

// One step, whose removals come first.
Batch as_step(const OwedChanges& owed, Time watermark) {
  Changes changes;
  for (const int8_t diff : {int8_t{-1}, int8_t{1}}) {
    for (RowIndex row = 0; row < owed.rows.count; ++row) {
      for (int64_t left = owed.copies.at(row) * diff; left > 0; --left) changes.add(row, diff, 0);
    }
  }
  const Step step{Arrival::logged(0), watermark, watermark, Step::kTableRow, StepKind::Other};
  Rows rows = owed.rows.gather(changes.rows);
  return changes.finish(std::move(rows), share(Timeline{step}), Boundary::Round);
}

}  // namespace

Shards::Shards(const Job& job, size_t first, size_t end, TaskRuntime& runtime, OutputQueue& outputs)
    : job_(job),
      body_(job.needs_first_rows ? with_first_row_input(job.distribution.body) : job.distribution.body),
      is_split_(job.distribution.kind != Kind::Whole),
      first_(first),
      outputs_(outputs),
      tables_(job.fixed_rows(job.distribution)),
      fingerprint_(shard_fingerprint(job.fingerprint, tables_)),
      progress_(job.streams.size()),
      first_rows_(runtime.memory),
      waiting_charge_(runtime.memory) {
  for (const plan::Feeder& feeder : job.distribution.feeders) {
    const std::optional<Rows>& rows = tables_[rows_by_shard_.size()];
    std::vector<Selection>& by_shard = rows_by_shard_.emplace_back();
    if (!rows || !feeder.key) continue;
    by_shard.resize(kShards);
    for (RowIndex row = 0; const Shard shard : ShardKey(feeder, runtime.functions).shards_for(*rows))
      by_shard[shard].push_back(row++);
  }
  const bool checks_keys = ResultKeys::are_needed(job);
  for (size_t shard = first; shard < end; ++shard) {
    if (checks_keys) result_keys_.emplace_back(job, runtime.memory);
    runners_.emplace_back(
        body_, job.needs_first_rows, runtime,
        PushDataflow::Listener{.take = std::bind_front(&Shards::on_result, this, shard),
                               .on_late_row = std::bind_front(&Shards::on_late_row, this),
                               .on_row_error = std::bind_front(&OutputQueue::add_failed, &outputs),
                               .takes_whole_rounds = checks_keys});
  }
}

ShardRunner& Shards::runner_of(size_t shard) {
  if (shard - first_ < runners_.size()) return runners_[shard - first_];
  throw SqlError(sqlstate::kInvalidParameter, "shard {} is not one of this task's", shard)
      .with_hint(fmt::format("It has shards {} to {}.", first_, first_ + runners_.size() - 1));
}

void Shards::expect(uint32_t stream, uint32_t partition, std::string_view name, Time watermark) {
  PartitionProgress& progress = progress_.partition(stream, partition);
  progress.name_hash = name.empty() ? 0 : stable_hash(name);
  progress.watermark = std::max(progress.watermark, watermark);
}

// Rows of equal time are taken in order of position, so none may be taken while another partition could still
// give one.
int64_t Shards::ticks_held_back() const {
  return is_split_ && body_.is_ordered && progress_.has_several_partitions() ? 1 : 0;
}

void Shards::check(const Parcel& parcel) const {
  const auto layout_of = [](const ColumnPtr& column) { return column->type().layout(); };
  for (const FeederBatch& batch : parcel.batches) {
    if (batch.feeder >= job_.distribution.feeders.size() ||
        !std::ranges::equal(batch.rows.columns, body_.inputs[batch.feeder].types(), {}, layout_of,
                            &Type::layout))
      throw SqlError(sqlstate::kDataCorrupted, "the parcel's columns are not this query's");
  }
}

void Shards::receive(Parcel parcel) {
  check(parcel);
  has_begun_ = true;
  PartitionProgress& partition = progress_.partition(parcel.stream, parcel.partition);
  if (partition.has_ended || progress_.least_watermark() == kEndOfTime) {
    throw SqlError(sqlstate::kNotInPrerequisiteState, "partition {} of \"{}\" has input after its end",
                   parcel.partition, job_.streams[parcel.stream].source->info->name);
  }
  for (FeederBatch& batch : parcel.batches) {
    waiting_rows_ += static_cast<int64_t>(batch.rows.count);
    waiting_bytes_ += batch.rows.bytes() + batch.rows.count * sizeof(ArrivedRow);
    batches_.push_back(std::move(batch));
    sort_into_shards(parcel, batches_.size() - 1, partition);
  }
  note_first_rows(parcel, partition);
  arrivals_ += parcel.input_rows;
  partition.rows += parcel.input_rows;
  partition.newest = std::max(partition.newest, parcel.newest);
  partition.watermark = std::max(partition.watermark, std::min(parcel.watermark, kEndOfTime - 1));
  partition.has_ended = parcel.ends_partition;

  const Time least = progress_.least_watermark();
  watermark_ = std::max(watermark_, least == kEndOfTime ? progress_.final_watermark()
                                                        : saturating_add(least, -ticks_held_back()));
  next_runner_ = 0;
  waiting_charge_.set(waiting_bytes_);
}

void Shards::note_first_rows(const Parcel& parcel, const PartitionProgress& before) {
  const bool has_event_time = job_.streams[parcel.stream].source->info->time_column.has_value();
  std::vector<RowOrder> rows = unpack_row_orders(parcel.first_rows);
  for (RowOrder& row : rows) {
    if (!has_event_time) row.time = std::max(row.time, before.watermark);
    row.position = Progress::position(parcel.stream, parcel.partition, before.rows + row.position);
  }
  // A late row has no step.
  std::erase_if(rows, [&](const RowOrder& row) { return row.time < std::max(before.watermark, watermark_); });
  first_rows_.add(std::move(rows));
}

void Shards::sort_into_shards(const Parcel& parcel, uint32_t part, const PartitionProgress& before) {
  FeederBatch& batch = batches_[part];
  const ObjectInfo& stream = *job_.streams[parcel.stream].source->info;
  const Time others = progress_.least_watermark(&before);
  const int64_t held_back = ticks_held_back();
  for (RowIndex row = 0; row < batch.rows.count; ++row) {
    const auto place = static_cast<uint64_t>(batch.places->values<int64_t>()[row]);
    Time time = batch.times->values<Time>()[row];
    const Time own = std::max(
        before.watermark, saturating_add(time, batch.lags->values<int64_t>()[row] - stream.watermark_delay));
    // Arrival time never goes back, whatever the clocks of the tasks do.
    if (!stream.time_column) time = own;
    ArrivedRow arrived{arrivals_ + place,
                       is_split_ ? Progress::position(parcel.stream, parcel.partition, before.rows + place)
                                 : arrivals_ + place,
                       time,
                       std::max(watermark_, saturating_add(std::min(own, others), -held_back)),
                       {part, row}};
    ShardRunner& runner = runner_of(batch.shards->values<int64_t>()[row]);
    if (time < own && body_.is_ordered) {
      on_late_row({batch.rows, row, SIZE_MAX, time, own});
    } else if (time < own && arrived.watermark < own && body_.uses_time && is_split_) {
      arrived.watermark = own;
      runner.hold(arrived, batch);
    } else {
      runner.add(arrived);
    }
  }
  batch = {batch.feeder, std::move(batch.rows)};
}

void Shards::on_result(size_t shard, const Batch& batch) {
  if (!result_keys_.empty()) result_keys_[shard - first_].check(batch);
  outputs_.add_result(batch);
}

void Shards::on_late_row(LateRow late) {
  if (job_.distribution.kind != Kind::TwoStage) return outputs_.add_late(late, 1);
  // A row from a first stage holds states and a count of rows, but no values to show.
  late.columns = 0;
  outputs_.add_late(late, late.rows.columns.back()->values<int64_t>()[late.row]);
}

std::vector<std::optional<Rows>> Shards::tables_of(size_t shard) const {
  std::vector<std::optional<Rows>> tables = tables_;
  for (size_t i = 0; i < tables.size(); ++i) {
    if (!rows_by_shard_[i].empty()) tables[i] = tables[i]->gather(rows_by_shard_[i][shard]);
  }
  return tables;
}

void Shards::emit_owed_changes() {
  for (const auto& [shard, owed] : std::exchange(owed_, {})) on_result(shard, as_step(owed, watermark_));
}

bool Shards::feed_next() {
  has_begun_ = true;
  emit_owed_changes();
  const bool ends = progress_.least_watermark() == kEndOfTime;
  const bool ends_at_row = ends && is_split_ && body_.is_ordered && progress_.newest_row() == watermark_;
  const std::span<const RowOrder> first_rows = first_rows_.up_to(watermark_);
  for (; next_runner_ < runners_.size(); ++next_runner_) {
    ShardRunner& runner = runners_[next_runner_];
    if (!runner.has_started()) {
      runner.start(tables_of(first_ + next_runner_));
      return true;
    }
    if (runner.take_round(batches_, first_rows, watermark_) || (ends && runner.end(watermark_, ends_at_row)))
      return true;
  }
  first_rows_.forget_before(watermark_);
  batches_.clear();
  waiting_rows_ = 0;
  waiting_charge_.set(waiting_bytes_ = 0);
  return false;
}

void Shards::save(size_t shard, ByteWriter& out) {
  ShardRunner& runner = runner_of(shard);
  ShardRecord record{.task_watermark = watermark_, .arrivals = arrivals_, .progress = progress_.save()};
  if (job_.needs_first_rows) record.first_rows = {.of_input = first_rows_.save()};
  runner.save(record);
  WEIR_ASSERT(owed_.empty());
  if (!result_keys_.empty()) result_keys_[shard - first_].save(record);
  begin_saved_shard(fingerprint_, shard, out);
  encode(out, record);
  runner.save_operators(out);
  end_saved_shard(out);
}

void Shards::restore(std::string_view bytes) {
  const SavedShard saved = open_saved_shard(bytes);
  if (saved.is_older && !older_) older_.emplace(job_);
  saved.check_fingerprint(saved.is_older ? older_->fingerprint() : fingerprint_);
  ShardRunner& runner = runner_of(saved.shard);
  if (has_begun_ || runner.has_started()) {
    throw SqlError(sqlstate::kNotInPrerequisiteState, "shard {} has begun to work", saved.shard)
        .with_hint("Restore each shard once, into a new task.");
  }
  const std::string converted = saved.is_older ? older_->convert(saved.state, tables_of(saved.shard)) : "";
  ByteReader in(saved.is_older ? std::string_view(converted) : saved.state);
  auto record = decode<ShardRecord>(in);
  watermark_ = record.task_watermark;
  arrivals_ = std::max(arrivals_, record.arrivals);
  progress_.restore(std::move(record.progress));
  if (record.first_rows && !std::exchange(has_restored_first_rows_, true))
    first_rows_.restore(record.first_rows->of_input);
  runner.restore(record, in);
  if (!result_keys_.empty()) result_keys_[saved.shard - first_].restore(record);
  if (!record.owed.copies.empty()) owed_[saved.shard] = std::move(record.owed);
}

}  // namespace weir::embedded
