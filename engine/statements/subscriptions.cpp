#include "engine/statements/subscriptions.h"

#include <algorithm>

#include "common/limits.h"
#include "engine/channels/layouts.h"
#include "engine/queries/query.h"
#include "engine/queries/snapshots.h"
#include "engine/statements/read_access.h"

namespace weir {
namespace {

// The rows of a segment's steps in (after, until], with weir_position, weir_time and weir_diff in front.
Rows change_rows(const Segment& segment, StepNumber after, StepNumber until, size_t columns, Type time_type,
                 StepNumber first_position = 0) {
  const Batch& batch = segment.batch;
  const bool is_contents = batch.timeline->front().kind == StepKind::Initial;
  Column positions(TypeId::BigInt, batch.size());
  Column times(time_type, batch.size());
  Column diffs(TypeId::Integer, batch.size());
  size_t first_wanted = 0;
  size_t row = 0;
  for (StepNumber number = segment.steps_before + (is_contents ? 0 : 1);
       row < batch.size() && number <= until; ++number) {
    const Time time = (*batch.timeline)[batch.step_of(row)].time;
    for (const size_t end = batch.end_of_step(row); row < end; ++row) {
      positions.values<int64_t>()[row] = first_position + number;
      times.values<int64_t>()[row] = time;
      diffs.values<int64_t>()[row] = batch.diff_of(row);
      if (row + 1 < end) positions.set_null(row);
      if (time == kNoTime) times.set_null(row);
    }
    if (number <= after && !is_contents) first_wanted = row;
  }
  Rows values = batch.rows;
  values.columns.resize(columns);
  const Rows marks{{share(std::move(positions)), share(std::move(times)), share(std::move(diffs))},
                   batch.size()};
  return side_by_side(marks, values).slice(first_wanted, row - first_wanted);
}

Segment contents_at(Rows rows, StepNumber position) {
  return {Batch::in_step(std::move(rows), share(Timeline{Step::initial()})), position, position};
}

// A relation as it was before its oldest retained step: its contents now, with those steps taken back.
Rows earliest_contents(const ObjectInfo& info, Channel& channel) {
  const History& history = channel.history();
  if (history.trimmed_steps() == channel.steps()) return channel.contents().all();
  CountedRows bag(all_types(info), true);
  bag.apply(Batch{.rows = channel.contents().all()});
  const std::unique_ptr<HistoryReader> reader = channel.read_history(info.columns);
  while (const std::optional<Batch> steps = reader->next()) bag.apply(*steps, -1);
  return bag.contents();
}

class ObjectSubscription final : public RowStream, private Follower {
 public:
  ObjectSubscription(SessionState& session, ObjectPtr object, std::shared_ptr<const ObjectInfo> known,
                     const SubscriptionRange& range)
      : RowStream(session.database.runtime),
        session_(session),
        object_(std::move(object)),
        access_(session, {known}),
        channel_(*object_->channel),
        known_(std::move(known)),
        columns_(known_->schema().size()) {
    const ObjectInfo& info = *object_->info;
    const History& history = channel_.history();
    // The contents of a materialized view that yields a stream are its retained steps.
    const bool replays = range.from_start || (info.is_stream && info.kind == ObjectKind::MaterializedView);
    sent_ = range.after ? step_at(*range.after) : replays ? history.trimmed_steps() : channel_.steps();
    if (range.from_start && info.is_stream && sent_ > 0)
      session.notify(trimmed_history_notice(info, history));
    if (!info.is_stream && !range.after) {
      contents_ = contents_at(
          range.from_start ? earliest_contents(info, channel_) : channel_.contents().all(), sent_);
      contents_->layout = channel_.layout_number();
    }
    if (range.until_now) until_ = channel_.steps();
    channel_.join(*this);
  }
  ObjectSubscription(const ObjectSubscription&) = delete;
  ObjectSubscription& operator=(const ObjectSubscription&) = delete;
  ~ObjectSubscription() override { channel_.leave(*this); }

  std::optional<Rows> pull() override {
    access_.check();
    std::optional<Segment> segment = std::exchange(contents_, std::nullopt);
    if (!segment || segment->batch.size() == 0) segment = next_segment();
    if (!segment) {
      if (last_error_) throw SqlError(*last_error_);
      if (channel_.failure() && sent_ < until_) throw SqlError(*channel_.failure());
      return std::nullopt;
    }
    note_cause(segment->batch);
    segment->batch.rows = reshaped(segment->batch.rows, channel_.layout_of(*segment), known_->columns);
    const StepNumber after = std::exchange(sent_, std::min(segment->last_step, until_));
    return change_rows(*segment, after, until_, columns_, object_->info->time.type,
                       channel_.first_position());
  }

  bool has_ended() const override { return sent_ >= until_ || channel_.is_finished(); }

  std::optional<int64_t> resume_position() const override {
    if (contents_ && contents_->batch.size() > 0) return std::nullopt;
    return channel_.first_position() + sent_;
  }

 private:
  StepNumber step_at(int64_t position) const {
    const std::string& name = object_->info->name;
    const StepNumber latest = channel_.first_position() + channel_.steps();
    if (position < 0 || position > latest) {
      throw SqlError(sqlstate::kInvalidParameter, "\"{}\" has no position {}", name, position)
          .with_hint(
              fmt::format("Its latest is {}. Give a weir_position that a subscription to it sent.", latest));
    }
    if (position < channel_.first_position()) {
      throw SqlError(sqlstate::kLimitExceeded, "\"{}\" has been built anew since position {}", name, position)
          .with_hint("Subscribe again without AFTER.");
    }
    return position - channel_.first_position();
  }

  std::optional<Segment> next_segment() {
    if (sent_ >= std::min(until_, channel_.steps())) return std::nullopt;
    while (!buffer_.empty() && buffer_.front().steps_before <= sent_) {
      Segment first = std::move(buffer_.front());
      buffer_.pop_front();
      buffered_bytes_ -= first.batch.bytes();
      if (first.last_step > sent_) return first;
    }
    if (std::optional<Segment> retained = channel_.history().segment_with(sent_ + 1)) return retained;
    throw SqlError(sqlstate::kLimitExceeded, "the steps of \"{}\" after position {} are not retained",
                   object_->info->name, channel_.first_position() + sent_)
        .with_detail(fmt::format(
            "A subscriber that is more than {} MiB behind, or that resumes, reads from retained history.",
            limits::kSubscriberBytes / limits::kMiB))
        .with_hint("Subscribe again without AFTER, or give the object a longer retention.");
  }

  void deliver(const Segment& segment, RoundId /*round*/) override {
    if (channel_.failing_row() && segment.steps_before < until_) {
      end_with(*channel_.failing_row(), segment.steps_before);
    }
    if (segment.batch.size() == 0) return;
    if (buffered_bytes_ < limits::kSubscriberBytes && segment.steps_before < until_) {
      buffer_.push_back(segment);
      buffered_bytes_ += segment.batch.bytes();
    }
    (*session_.waker)();
  }

  void on_new_layout(const RowLayout& before) override {
    for (const ColumnInfo& column : visible_columns(*known_)) {
      if (channel_.steps() < until_ && is_lost(column, before, channel_.layout()))
        end_with(column_has_changed(*known_, column), channel_.steps());
    }
  }

  void end_with(const SqlError& error, StepNumber last_step) {
    last_error_ = error;
    until_ = last_step;
    (*session_.waker)();
  }

  void on_progress() override {
    if (channel_.failure() || channel_.is_finished()) (*session_.waker)();
  }

  SessionState& session_;
  ObjectPtr object_;
  ReadAccess access_;
  Channel& channel_;
  std::shared_ptr<const ObjectInfo> known_;
  size_t columns_;
  StepNumber sent_ = 0;
  StepNumber until_ = INT64_MAX;
  std::optional<SqlError> last_error_;  // which ends it after step `until_`
  std::optional<Segment> contents_;
  std::deque<Segment> buffer_;
  size_t buffered_bytes_ = 0;
};

class QuerySubscription final : public RowStream, private Outlet {
 public:
  QuerySubscription(Execution& execution, plan::Plan plan, const std::vector<ObjectPtr>& inputs,
                    const SubscriptionRange& range)
      : RowStream(execution.runtime),
        session_(execution.session),
        access_(session_, execution.reads),
        sends_backfill_(range.from_start),
        contents_(range.from_start || plan.root.properties.is_stream
                      ? nullptr
                      : std::make_unique<CountedRows>(plan::types_of(plan.root.columns), true)),
        query_(execution.runtime, std::move(plan), inputs,
               {.name = "subscription",
                .zone = execution.zone(),
                .follows_log = !range.until_now,
                .meter = execution.meter},
               *this) {}

  std::optional<Rows> pull() override {
    access_.check();
    access_.check_views();
    for (Notice& notice : query_.take_notices()) session_.notify(std::move(notice));
    if (buffer_.empty()) {
      if (!query_.failure()) return std::nullopt;
      throw SqlError(*query_.failure())
          .with_context(fmt::format("after position {} of the subscription", steps_));
    }
    if (!has_room()) query_.wake();
    Rows rows = std::move(buffer_.front());
    buffer_.pop_front();
    buffered_rows_ -= rows.count;
    return rows;
  }

  bool has_ended() const override { return query_.is_finished(); }

 private:
  bool has_room() const override { return buffered_rows_ < 4 * session_.database.runtime.batch_rows(); }

  bool keeps_rounds() const override { return true; }

  void take(Batch batch, RoundId round) override {
    parts_.push_back(std::move(batch));
    if (!parts_.back().ends_round()) return;
    const Segment segment = number_steps(concatenate(std::exchange(parts_, {})), steps_);
    steps_ = segment.last_step;
    if (segment.batch.size() > 0) note_cause(segment.batch);
    if (round != kBackfill || sends_backfill_) {
      send(segment);
    } else if (contents_) {
      contents_->apply(segment.batch);
    }
  }

  size_t bytes() const override { return contents_ ? contents_->bytes() : 0; }

  void on_progress() override {
    if (contents_) send(contents_at(std::exchange(contents_, nullptr)->contents(), steps_));
  }

  void send(const Segment& segment) {
    if (segment.batch.size() == 0) return;
    const plan::Plan& plan = query_.plan();
    buffer_.push_back(
        change_rows(segment, segment.steps_before, INT64_MAX, plan.root.columns.size(), plan.time.type));
    buffered_rows_ += segment.batch.size();
    (*session_.waker)();
  }

  void finish() override { (*session_.waker)(); }
  void fail(const SqlError& /*error*/) override { (*session_.waker)(); }

  SessionState& session_;
  ReadAccess access_;
  bool sends_backfill_;
  std::unique_ptr<CountedRows> contents_;  // of a relation, until it has caught up
  std::vector<Batch> parts_;
  StepNumber steps_ = 0;
  std::deque<Rows> buffer_;
  size_t buffered_rows_ = 0;
  Query query_;
};

}  // namespace

Schema subscription_columns(const Schema& result, const TimeDomain& time) {
  Schema columns = {
      {"weir_position", TypeId::BigInt}, {"weir_time", time.type}, {"weir_diff", TypeId::Integer}};
  columns.insert(columns.end(), result.begin(), result.end());
  return columns;
}

RowStreamPtr subscribe_to_object(SessionState& session, ObjectPtr object,
                                 std::shared_ptr<const ObjectInfo> known, const SubscriptionRange& range) {
  return std::make_unique<ObjectSubscription>(session, std::move(object), std::move(known), range);
}

RowStreamPtr subscribe_to_query(Execution& execution, plan::Plan plan, const SubscriptionRange& range) {
  const std::vector<ObjectPtr> inputs = execution.session.transaction.inputs_of(plan);
  return std::make_unique<QuerySubscription>(execution, std::move(plan), inputs, range);
}

}  // namespace weir
