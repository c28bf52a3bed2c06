#include "engine/runtime/query.h"

#include <algorithm>

#include "common/limits.h"
#include "common/text_form.h"
#include "engine/runtime/database.h"
#include "engine/runtime/snapshots.h"
#include "planner/equality_filter.h"

namespace weir {
namespace {

// With this much input waiting, a query makes its writers wait.
constexpr size_t kCongestedBytes = 4 * limits::kMiB;
// Writers do not wait for a backfill until this, and never for a subscriber that does not read.
constexpr size_t kMostLagBytes = 256 * limits::kMiB;

// Every lane sees every step, so more of them cost more than they gain.
constexpr size_t kMostLanes = 8;

}  // namespace

// Follows one of the query's inputs.
class Query::Input final : public Follower {
 public:
  Input(Query& query, size_t index, ObjectPtr followed, bool reads_history)
      : object(std::move(followed)), query_(query), index_(index), reads_history_(reads_history) {
    if (object->channel) object->channel->join(*this);
    if (object->query) object->query->add_reader();
    if (query.follows_log_ && !object->is_read_on_demand()) filter_ = plan::find_equality_filter(query.plan_);
    if (filter_) ticket_ = object->channel->filters().add(filter_->ordinal, filter_->value);
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() override {
    if (object->channel) object->channel->leave(*this);
    if (object->query) --object->query->readers_;
    if (filter_) object->channel->filters().remove(ticket_);
  }

  // A view that is behind is asked again after each of its rounds, so it is caught at just that position.
  void try_snapshot(Transaction* transaction) {
    if (has_snapshot || !object->has_reached(query_.start_)) return;
    snapshot =
        take_snapshot(query_.database_, object,
                      {query_.plan_.inputs[index_], query_.start_, query_.plan_.is_one_shot, reads_history_,
                       transaction, query_.notices_, [this] { query_.wake(); }, query_.meter_});
    has_snapshot = true;
  }

  bool has_finished() const {
    return object->is_read_on_demand() || (object->channel && object->channel->is_finished());
  }

  void expect(RoundId round) override {
    if (is_live() && !takes_matches_only()) query_.expect(round);
  }
  bool is_congested() const override { return is_live() && query_.is_congested(); }
  void deliver(const Segment& segment, RoundId round) override {
    if (!is_live() || round <= query_.start_) return;
    const Batch& batch = segment.batch;
    query_.counters_.rows_in += static_cast<int64_t>(batch.size());
    if (takes_matches_only() && !needs_whole(batch)) {
      query_.deliver_matches(round, batch, object->channel->filters(), ticket_);
      return;
    }
    if (takes_matches_only()) query_.expect(round);
    query_.deliver(round, index_, batch);
  }

  void on_progress() override {
    if (query_.start_ == 0 || query_.failure_ || (has_snapshot && !is_live())) return;
    if (object->channel->failure()) {
      query_.on_failure(*object->channel->failure());
    } else if (!has_snapshot) {
      try_snapshot(nullptr);
      query_.wake();
    } else {
      query_.finish_if_inputs_have();
    }
  }

  ObjectPtr object;
  Snapshot snapshot;
  bool has_snapshot = false;

 private:
  bool is_live() const {
    return query_.start_ > 0 && query_.follows_log_ && !query_.failure_ && !query_.is_finished_;
  }
  bool takes_matches_only() const { return filter_ && query_.readers_ == 0; }
  bool needs_whole(const Batch& round) const {
    return round.timeline->back().kind == StepKind::End ||
           (filter_->needs_nulls && round.rows.columns[filter_->ordinal]->nulls());
  }

  Query& query_;
  size_t index_;
  bool reads_history_;
  std::optional<plan::EqualityFilter> filter_;
  FilterIndex::Ticket ticket_{};
};

Query::Query(Database& database, plan::Plan plan, const Options& options, Outlet& outlet)
    : database_(database),
      plan_(std::move(plan)),
      name_(options.name),
      zone_(options.zone),
      follows_log_(options.follows_log && !plan_.is_one_shot),
      outlet_(outlet),
      meter_(options.meter),
      inbox_(plan_),
      alarm_(database.alarms(), [this] { tick(); }) {
  for (const plan::Input& input : plan_.inputs) {
    ObjectPtr object = database.object_of(*input.object);
    if (object->channel && object->channel->failure()) throw SqlError(*object->channel->failure());
    reads_rejections_ |= object->query ? object->query->reads_rejections_ : object->info->is_system;
    inputs_.push_back(
        std::make_unique<Input>(*this, inputs_.size(), std::move(object), options.reads_history));
  }
  find_clock_sources();
  dataflow_ = std::make_unique<Dataflow>(
      plan_, database.scheduler(), static_cast<QueryHost&>(*this),
      Dataflow::Options{.functions = {zone_, database.new_seed()},
                        .lanes = std::min(database.scheduler().threads(), kMostLanes),
                        // A query that reads weir.rejected would feed on its own rejections for ever.
                        .fails_on_row_error = plan_.is_one_shot || reads_rejections_});

  // Its windows are to be as of now, even if no other query has had the clock logged lately.
  if (plan_.uses_time) log_clocks();
  start_ = database.mark();
  for (const auto& input : inputs_) input->try_snapshot(options.transaction);
  wake();
}

Query::~Query() {
  // Writers may have been waiting for it.
  database_.progress().notify();
}

void Query::wake() {
  if (!dataflow_) return;
  dataflow_->has_input();
  dataflow_->has_room();
}

void Query::release_if_failed() {
  if (!failure_) return;
  dataflow_.reset();
  backfill_.reset();
}

void Query::expect(RoundId round) {
  skipped_.reset();
  if (inbox_.expect(round)) outlet_.expect(round);
}

void Query::deliver(RoundId round, size_t input, const Batch& batch) {
  if (inbox_.deliver(round, input, batch)) dataflow_->has_input();
  check_lag();
}

void Query::deliver_matches(RoundId round, const Batch& batch, const FilterIndex& filters,
                            FilterIndex::Ticket ticket) {
  const Step& last = batch.timeline->back();
  // What will fall due is not known until the rounds before this one have been worked through.
  const bool may_be_due =
      plan_.uses_time && (!has_reached(round) || dataflow_->next_due() <= saturating_add(last.watermark, 1));
  if (!may_be_due && !filters.has_matches(ticket)) {
    skipped_ = {round, last};
    return;
  }
  skipped_.reset();
  if (inbox_.empty()) dataflow_->has_input();
  inbox_.add_matches(round, filters.matches(ticket));
  check_lag();
}

// The reader's snapshot is to say how far time has come.
void Query::add_reader() {
  ++readers_;
  if (!skipped_ || failure_ || is_finished_) return;
  auto [round, step] = *std::exchange(skipped_, std::nullopt);
  step.kind = StepKind::Other;
  inbox_.expect(round);
  deliver(round, 0, rowless_round(*inputs_[0]->object->info, step));
}

void Query::check_lag() {
  if (inbox_.stats().bytes > kMostLagBytes && !outlet_.has_room()) {
    on_failure(SqlError(sqlstate::kLimitExceeded, "the subscriber is more than {} MiB of input behind",
                        kMostLagBytes / limits::kMiB)
                   .with_hint("Read faster, or subscribe to a materialized view that has a retention."));
  }
}

bool Query::is_congested() const {
  if (!outlet_.has_room()) return false;
  return inbox_.stats().bytes > (has_caught_up_ ? kCongestedBytes : kMostLagBytes) || outlet_.is_congested();
}

std::optional<InputRound> Query::next_round() {
  if (failure_ || is_finished_) return std::nullopt;
  if (backfill_ && backfill_->is_done()) {
    std::optional<Inbox::Taken> taken = inbox_.take(database_.batch_rows());
    if (!taken) return std::nullopt;
    in_flight_.push_back(taken->id);
    return std::move(taken->round);
  }
  std::optional<InputRound> round = next_backfill_round();
  if (!round) return std::nullopt;
  in_flight_.push_back(kBackfill);
  for (const std::optional<Batch>& batch : round->inputs)
    counters_.rows_in += batch ? static_cast<int64_t>(batch->size()) : 0;
  return round;
}

std::optional<InputRound> Query::next_backfill_round() {
  if (!backfill_) {
    if (!std::ranges::all_of(inputs_, [](const auto& input) { return input->has_snapshot; }))
      return std::nullopt;
    std::vector<Snapshot> snapshots;
    for (const auto& input : inputs_) snapshots.push_back(std::move(input->snapshot));
    backfill_.emplace(std::move(snapshots), plan_.is_one_shot);
  }
  return backfill_->next();
}

void Query::take(Batch batch) {
  if (failure_ || is_finished_) return;
  const Boundary boundary = batch.boundary;
  counters_.rows_out += static_cast<int64_t>(batch.size());
  outlet_.take(std::move(batch), in_flight_.front());
  if (boundary != Boundary::None) finish_round(boundary);
}

void Query::finish_round(Boundary boundary) {
  in_flight_.pop_front();
  if (boundary == Boundary::Query) {
    is_finished_ = true;
    outlet_.finish();
  }
  if (plan_.is_one_shot || !backfill_->is_done() || (!in_flight_.empty() && in_flight_.front() == kBackfill))
    return;

  has_caught_up_ = true;
  outlet_.on_progress();
  finish_if_inputs_have();
  set_alarm();
  database_.progress().notify();
}

void Query::finish_if_inputs_have() {
  if (!has_caught_up_ || is_finished_ || !in_flight_.empty() || !inbox_.empty()) return;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (follows_log_ && plan_.inputs[i].drives_output && !inputs_[i]->has_finished()) return;
  }
  is_finished_ = true;
  outlet_.finish();
}

bool Query::has_reached(Position position) const {
  if (failure_ || is_finished_) return true;
  return has_caught_up_ &&
         (in_flight_.empty() ? inbox_.empty() || inbox_.first() > position : in_flight_.front() > position);
}

bool Query::will_finish() const {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Object& input = *inputs_[i]->object;
    const bool ends = input.query ? input.query->will_finish() : input.source && input.source->is_finite();
    if (plan_.inputs[i].drives_output && !ends) return false;
  }
  return true;
}

std::optional<std::string> Query::waiting_for() const {
  const std::optional<size_t> input = dataflow_ ? dataflow_->waiting_for() : std::nullopt;
  return input ? std::optional(plan_.inputs[*input].object->name) : std::nullopt;
}

void Query::on_late_row(const LateRow& late) {
  ++counters_.late_rows;
  if (plan_.is_one_shot || reads_rejections_) return;
  const auto text = [&](Time time) { return format_value({plan_.time.type, time}, zone_); };
  database_.rejections().add(
      name_, RejectReason::Late,
      fmt::format("its time is {}, and the watermark was at {}", text(late.time), text(late.watermark)),
      row_text(late.rows, late.row, zone_, late.columns));
}

void Query::on_row_error(const SqlError& error, const Rows& rows, RowIndex row) {
  database_.rejections().add(name_, RejectReason::Error, error.message, row_text(rows, row, zone_));
}

void Query::on_failure(const SqlError& error) {
  if (failure_) return;
  failure_ = error;
  inbox_.clear();
  alarm_.clear();
  database_.note_failure();
  SqlError passed_on = error;
  if (!plan_.is_one_shot && passed_on.context.empty())
    passed_on.context = fmt::format("in continuous query \"{}\"", name_);
  outlet_.fail(passed_on);
  database_.progress().notify();
}

void Query::find_clock_sources() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const ObjectPtr& object = inputs_[i]->object;
    if (!plan_.inputs[i].sets_time) continue;
    std::vector<ClockSource> found;
    if (object->query) {
      found = object->query->clock_sources_;
      const auto* retime = object->query->plan_.root.as<plan::Retime>();
      if (retime && retime->clock_input) {
        const ObjectPtr& stream = object->query->inputs_[*retime->clock_input]->object;
        if (!stream->is_read_on_demand()) found = {{stream, 0, true}};
      }
      for (ClockSource& source : found)
        source.delay = saturating_add(source.delay, object->info->watermark_delay);
    } else if (object->channel && !object->is_read_on_demand() &&
               (!object->time || object->time->is_moved_by_clock())) {
      found.push_back({object, 0});
    }
    for (ClockSource& source : found) {
      if (std::ranges::find(clock_sources_, source) == clock_sources_.end())
        clock_sources_.push_back(std::move(source));
    }
  }
}

// The clock is logged only when something is due.
void Query::set_alarm() {
  if (clock_sources_.empty() || !follows_log_) return;
  const Time due = dataflow_->next_due();
  int64_t when = kEndOfTime;
  for (const auto& [object, delay, by_arrival] : clock_sources_) {
    const Time needed = saturating_add(due, delay);
    const Time reached = by_arrival ? object->clock_logged_at : object->channel->watermark();
    if (needed == kEndOfTime || reached >= needed || object->channel->is_finished()) continue;
    when = std::min(when, object->time && !by_arrival ? object->time->when_clock_reaches(needed) : needed);
  }
  if (when == kEndOfTime) {
    alarm_.clear();
  } else {
    alarm_.set(when);
  }
}

void Query::tick() {
  log_clocks();
  set_alarm();
}

void Query::log_clocks() {
  for (const ClockSource& source : clock_sources_) {
    if (source.by_arrival) {
      database_.log_clock(*source.object);
    } else {
      database_.tick(*source.object);
    }
  }
}

}  // namespace weir
