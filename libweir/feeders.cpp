#include "libweir/feeders.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "libweir/runtime/first_rows.h"

namespace weir::embedded {
namespace {

// `newest` has the greatest credible time up to each row.
std::string first_rows_of(const ObjectInfo& stream, const Column& times, std::span<const Time> newest) {
  std::vector<RowOrder> rows;
  for (size_t place = 0; place < newest.size(); ++place) {
    const Time time = stream.time_column ? times.values<Time>()[place] : newest[place];
    const bool is_late = time < saturating_add(newest[place], -stream.watermark_delay);
    if (!is_late && (rows.empty() || rows.back().time != time)) rows.push_back({time, place});
  }
  keep_first_of_each_time(rows);
  return pack_row_orders(rows);
}

}  // namespace

Feeders::Feeders(const Job& job, TaskRuntime& runtime, OutputQueue& outputs)
    : job_(job), runtime_(runtime), outputs_(outputs) {
  for (uint32_t index = 0; index < job.distribution.feeders.size(); ++index) {
    if (!job.distribution.feeders[index].is_fixed) start(index);
  }
}

void Feeders::start(uint32_t index) {
  const plan::Feeder& feeder = job_.distribution.feeders[index];
  Running& running = running_.emplace_back(index, feeder, ShardKey(feeder, runtime_.functions));
  const auto take = [this, &running](Batch batch) {
    job_.shards() == 0 ? outputs_.add_result(batch) : running.output.push_back(std::move(batch));
  };
  running.flow.emplace(
      feeder.plan, runtime_,
      PushDataflow::Listener{.take = take,
                             .on_row_error = std::bind_front(&OutputQueue::add_failed, &outputs_)});
  running.flow->start(job_.tables_of(feeder.plan));
  if (feeder.first_stage_of) running.first_stage.emplace(*feeder.first_stage_of);
}

void Feeders::run(uint32_t stream, const TimedRows& input) {
  const size_t count = input.rows.count;
  if (count == 0) return;
  // No feeder looks at the watermark, which is not known here.
  Timeline steps(count);
  for (size_t row = 0; row < count; ++row, ++next_position_)
    steps[row] = {Arrival::logged(next_position_), input.times->values<Time>()[row], kNoTime, next_position_,
                  StepKind::Row};
  const Batch batch{input.rows, share(std::move(steps)),
                    std::make_shared<const std::vector<StepIndex>>(row_range(0, count))};

  for (Running& running : running_) {
    const std::vector<plan::Input>& inputs = running.feeder.plan.inputs;
    const auto found = std::ranges::find(inputs, job_.streams[stream].source->info->id,
                                         [](const plan::Input& read) { return read.object->id; });
    if (found == inputs.end()) continue;
    InputRound round{.inputs = std::vector<std::optional<Batch>>(inputs.size())};
    round.inputs[found - inputs.begin()] = batch;
    running.flow->push(std::move(round));
  }
}

Parcel Feeders::make_parcel(uint32_t stream, uint32_t partition, const TimedRows& input, int64_t now) {
  Parcel parcel{.stream = stream, .partition = partition, .input_rows = input.rows.count};
  if (input.rows.count == 0) return parcel;
  const Position first = next_position_;
  run(stream, input);

  const ObjectInfo& info = *job_.streams[stream].source->info;
  const bool has_timestamps = info.time_column && info.time.type.is_timestamp();
  const ColumnPtr credible =
      has_timestamps ? credible_[{stream, partition}].take(*input.times, now) : nullptr;
  const Time* times = (credible ? credible : input.times)->values<Time>();
  std::vector<Time> newest(input.rows.count);
  std::partial_sum(times, times + newest.size(), newest.begin(),
                   [](Time a, Time b) { return std::max(a, b); });
  const int64_t delay = info.watermark_delay;
  parcel.newest =
      credible ? std::ranges::max(std::span(input.times->values<Time>(), newest.size())) : newest.back();
  parcel.watermark = saturating_add(newest.back(), -delay);
  if (job_.needs_first_rows) parcel.first_rows = first_rows_of(info, *input.times, newest);

  for (Running& running : running_) {
    while (running.flow->is_busy()) WEIR_ASSERT(runtime_.work());
    if (running.output.empty()) continue;
    FeederBatch batch = take_batch(running, first, *input.times, newest);
    parcel.batches.push_back(running.first_stage ? running.first_stage->aggregate(batch, delay)
                                                 : std::move(batch));
  }
  return parcel;
}

FeederBatch Feeders::take_batch(Running& running, Position first, const Column& times,
                                std::span<const Time> newest) {
  const Batch output = concatenate(std::exchange(running.output, {}));
  const size_t count = output.size();
  const std::vector<Shard> shard_of_row = running.key.shards_for(output.rows);
  Column places(TypeId::BigInt, count);
  Column own_times(TypeId::BigInt, count);
  Column lags(TypeId::BigInt, count);
  Column shards(TypeId::BigInt, count);
  for (size_t row = 0; row < count; ++row) {
    const size_t place = (*output.timeline)[output.step_of(row)].row - first;
    const Time time = times.values<Time>()[place];
    places.values<int64_t>()[row] = static_cast<int64_t>(place);
    own_times.values<Time>()[row] = time;
    // The lag is negative for a row that is ahead of the clock. The receiver subtracts the watermark's delay.
    lags.values<int64_t>()[row] = std::max(saturating_add(newest[place], -time), kNoTime / 2);
    shards.values<int64_t>()[row] = shard_of_row[row];
  }
  return {running.index,
          output.rows,
          share(std::move(places)),
          share(std::move(own_times)),
          share(std::move(lags)),
          share(std::move(shards))};
}

}  // namespace weir::embedded
