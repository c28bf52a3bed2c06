#include "libweir/runtime/shard.h"

#include <algorithm>
#include <utility>

#include "libweir/runtime/first_row_input.h"

namespace weir::embedded {
namespace {

constexpr size_t kUsualRows = 2048;

// With its node in the map, and the bookkeeping of its columns.
size_t bytes_when_held(const Rows& row) { return 128 * (1 + row.columns.size()) + row.bytes(); }

}  // namespace

// One round as it is put together. All its inputs share a timeline.
class ShardRunner::Round {
 public:
  Round(ShardRunner& shard, std::span<const FeederBatch> batches)
      : shard_(shard), inputs_(shard.body_.inputs.size()), places_in_input_(batches.size()) {
    steps_.reserve(shard.arrived_.size() + 1);
    for (size_t part = 0; part < batches.size(); ++part) {
      Input& input = inputs_[batches[part].feeder];
      places_in_input_[part] = input.parts.size();
      input.parts.push_back(&batches[part].rows);
    }
  }

  void add(const ArrivedRow& row, uint32_t feeder) {
    add(feeder, {places_in_input_[row.place.part], row.place.row}, row.position, row.time, row.watermark);
  }

  void add(HeldRow row, Position position, Time watermark) {
    std::vector<const Rows*>& parts = inputs_[row.feeder].parts;
    parts.push_back(&released_.emplace_back(std::move(row.values)));
    add(row.feeder, {static_cast<uint32_t>(parts.size() - 1), 0}, position, row.time, watermark);
  }

  void add_step_of(RowOrder first_row) {
    add(inputs_.size() - 1, {}, first_row.position, first_row.time, shard_.watermark_);
  }

  void pass_to(Time watermark) {
    if (steps_.empty() || steps_.back().watermark < watermark)
      steps_.push_back(Step::progress(next_cause(), watermark));
  }

  void end(Time watermark, bool has_row_there) {
    if (has_row_there) steps_.push_back({next_cause(), watermark, watermark, 0, StepKind::Row});
    steps_.push_back(Step::end(next_cause(), watermark));
  }

  InputRound finish() && {
    const TimelinePtr timeline = share(std::move(steps_));
    InputRound round{.inputs = std::vector<std::optional<Batch>>(inputs_.size())};
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const plan::Input& wanted = shard_.body_.inputs[i];
      // An input that does not set the time need not be given steps in which it has no rows.
      if (!wanted.sets_time && inputs_[i].places.empty()) continue;
      round.inputs[i] = Batch{rows_of(inputs_[i], wanted), timeline,
                              std::make_shared<const std::vector<StepIndex>>(std::move(inputs_[i].steps))};
    }
    return round;
  }

 private:
  struct Input {
    std::vector<const Rows*> parts;
    std::vector<RowPlace> places;
    std::vector<StepIndex> steps;
  };

  Arrival next_cause() { return Arrival::logged(++shard_.causes_); }

  // What one row has become, in any of the feeders, is one step.
  void add(uint32_t feeder, RowPlace place, Position position, Time time, Time watermark) {
    if (steps_.empty() || steps_.back().row != position) {
      // Otherwise the merge of several inputs would put a late row before its watermark.
      if (time < watermark && inputs_.size() > 1) steps_.push_back(Step::progress(next_cause(), watermark));
      steps_.push_back({next_cause(), time, watermark, position, StepKind::Row});
    }
    inputs_[feeder].places.push_back(place);
    inputs_[feeder].steps.push_back(steps_.size() - 1);
  }

  static Rows rows_of(const Input& input, const plan::Input& wanted) {
    if (input.places.empty()) return Rows::empty(wanted.types());
    Rows rows{.count = input.places.size()};
    std::vector<const Column*> columns(input.parts.size());
    for (size_t c = 0; c < wanted.ordinals.size(); ++c) {
      std::ranges::transform(input.parts, columns.begin(),
                             [c](const Rows* part) { return part->columns[c].get(); });
      rows.columns.push_back(share(gather(columns, input.places)));
    }
    return rows;
  }

  ShardRunner& shard_;
  Timeline steps_;
  std::vector<Input> inputs_;
  std::vector<uint32_t> places_in_input_;  // for each batch
  std::deque<Rows> released_;
};

ShardRunner::ShardRunner(const plan::Plan& body, const std::optional<FirstRowNeed>& need,
                         TaskRuntime& runtime, PushDataflow::Listener listener)
    : body_(body),
      need_(need),
      flow_(body, runtime, std::move(listener)),
      held_charge_(runtime.memory),
      own_first_rows_(runtime.memory) {}

void ShardRunner::start(std::vector<std::optional<Rows>> tables) {
  has_started_ = true;
  tables.resize(body_.inputs.size());
  flow_.start(tables);
}

void ShardRunner::hold(const ArrivedRow& row, const FeederBatch& batch) {
  keep(row.watermark, row.position, {batch.feeder, row.time, batch.rows.slice(row.place.row, 1).detached()});
}

void ShardRunner::keep(Time watermark, Position position, HeldRow row) {
  held_bytes_ += bytes_when_held(row.values);
  held_.emplace(std::pair(watermark, position), std::move(row));
  held_charge_.set(held_bytes_);
}

void ShardRunner::release_held(Time watermark, Round& round) {
  while (!held_.empty() && held_.begin()->first.first <= watermark) {
    auto held = held_.extract(held_.begin());
    held_charge_.set(held_bytes_ -= bytes_when_held(held.mapped().values));
    round.add(std::move(held.mapped()), held.key().second, held.key().first);
  }
}

// The steps come first in the round. The query puts each in its place, and takes all before the round ends.
void ShardRunner::add_first_row_steps(std::span<const RowOrder> first_rows, Time watermark, Round& round) {
  std::vector<RowOrder> arrived;
  arrived.reserve(arrived_.size());
  for (const ArrivedRow& row : arrived_) arrived.push_back({row.time, row.position});
  own_first_rows_.add(std::move(arrived));
  const std::span<const RowOrder> own = own_first_rows_.up_to(watermark);

  const auto first_from = [&](Time time) {
    return std::ranges::lower_bound(first_rows, std::max(time, watermark_), {}, &RowOrder::time);
  };
  for (const RowOrder& row : own) {
    const auto first = first_from(row.time);
    if (first != first_rows.end() && *first < row) round.add_step_of(*first);
  }
  for (const PeriodicTimes& times : need_->also_at) {
    for (auto first = first_from(kNoTime); first != first_rows.end();) {
      if (const Time wanted = times.first_from(first->time); wanted > first->time) {
        first = first_from(wanted);
        continue;
      }
      if (!std::ranges::binary_search(own, first->time, {}, &RowOrder::time)) round.add_step_of(*first);
      ++first;
    }
  }
  own_first_rows_.forget_before(watermark);
}

bool ShardRunner::take_round(std::span<const FeederBatch> batches, std::span<const RowOrder> first_rows,
                             Time watermark) {
  const Time due =
      std::min(flow_.dataflow().next_due(), held_.empty() ? kEndOfTime : held_.begin()->first.first);
  const bool may_be_due = watermark > watermark_ && due <= saturating_add(watermark, 1);
  if (has_ended_ || (arrived_.empty() && !may_be_due)) return false;

  // A parcel lists its rows feeder by feeder.
  if (!std::ranges::is_sorted(arrived_, {}, &ArrivedRow::order))
    std::ranges::stable_sort(arrived_, {}, &ArrivedRow::order);
  Round round(*this, batches);
  if (need_) add_first_row_steps(first_rows, watermark, round);
  for (const ArrivedRow& row : arrived_) {
    if (!held_.empty()) release_held(row.watermark, round);
    round.add(row, batches[row.place.part].feeder);
  }
  release_held(watermark, round);
  round.pass_to(watermark_ = watermark);
  arrived_.clear();
  // A hot key moves from shard to shard, and would leave a long vector in each.
  if (arrived_.capacity() > kUsualRows) arrived_.shrink_to_fit();
  flow_.push(std::move(round).finish());
  return true;
}

bool ShardRunner::end(Time watermark, bool has_row_there) {
  if (std::exchange(has_ended_, true)) return false;
  Round round(*this, {});
  round.end(watermark, has_row_there);
  flow_.push(std::move(round).finish());
  return true;
}

void ShardRunner::save(ShardRecord& record) {
  record.watermark = watermark_;
  record.causes = causes_;
  record.has_ended = has_ended_;
  for (const auto& [key, row] : held_)
    record.held.push_back({key.first, key.second, row.feeder, row.time, row.values});
  if (record.first_rows) record.first_rows->of_shard = own_first_rows_.save();
}

void ShardRunner::restore(const ShardRecord& record, ByteReader& operators) {
  has_started_ = true;
  watermark_ = record.watermark;
  causes_ = record.causes;
  has_ended_ = record.has_ended;
  for (const SavedHeldRow& row : record.held)
    keep(row.watermark, row.position, {row.feeder, row.time, row.values});
  if (record.first_rows) own_first_rows_.restore(record.first_rows->of_shard);
  if (record.first_rows || !need_) return flow_.dataflow().restore(operators);
  const std::string completed = state_with_first_row_input(operators, body_);
  ByteReader in(completed);
  flow_.dataflow().restore(in);
}

}  // namespace weir::embedded
