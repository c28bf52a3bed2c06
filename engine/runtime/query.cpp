#include "engine/runtime/query.h"

#include <algorithm>

#include "common/limits.h"
#include "common/text_form.h"
#include "engine/runtime/database.h"
#include "engine/runtime/snapshots.h"

namespace weir {
namespace {

// With this much input waiting, a query makes its writers wait.
constexpr size_t kCongestedBytes = 4 * limits::kMiB;
// Writers do not wait for a backfill until this, and never for a subscriber that does not read.
constexpr size_t kMostLagBytes = 256 * limits::kMiB;

}  // namespace

// Follows one of the query's inputs.
class Query::Input final : public Follower {
 public:
  Input(Query& query, size_t index, ObjectPtr followed, bool reads_history)
      : object(std::move(followed)), query_(query), index_(index), reads_history_(reads_history) {
    if (object->channel) object->channel->join(*this);
  }
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input() override {
    if (object->channel) object->channel->leave(*this);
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
    if (is_live()) query_.expect(round);
  }
  bool is_congested() const override { return is_live() && query_.is_congested(); }
  void deliver(const Segment& segment, RoundId round) override {
    if (is_live() && round > query_.start_) query_.deliver(round, index_, segment.batch);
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

  Query& query_;
  size_t index_;
  bool reads_history_;
};

Query::Query(Database& database, plan::Plan plan, const Options& options, Outlet& outlet)
    : database_(database),
      plan_(std::move(plan)),
      name_(options.name),
      zone_(options.zone),
      follows_log_(options.follows_log && !plan_.is_one_shot),
      outlet_(outlet),
      meter_(options.meter),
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
      plan_, QueryContext{database.scheduler(), *this, database.batch_rows(), {zone_, database.new_seed()}});

  // Its windows are to be as of now, even if no other query has had the clock logged lately.
  if (dataflow_->uses_time()) log_clocks();
  start_ = database.mark();
  for (const auto& input : inputs_) input->try_snapshot(options.transaction);
  wake();
}

Query::~Query() {
  // Writers may have been waiting for it.
  database_.progress().notify();
}

void Query::wake() {
  if (dataflow_) dataflow_->wake();
}

void Query::release_if_failed() {
  if (!failure_) return;
  dataflow_.reset();
  backfill_.reset();
}

void Query::expect(RoundId round) {
  if (inbox_.empty() || inbox_.back().id != round) {
    inbox_.push_back({round, {.inputs = std::vector<std::optional<Batch>>(inputs_.size())}});
    outlet_.expect(round);
  }
  ++inbox_.back().missing;
}

void Query::deliver(RoundId round, size_t input, const Batch& batch) {
  const auto pending = std::ranges::lower_bound(inbox_, round, {}, &Pending::id);
  WEIR_ASSERT(pending != inbox_.end() && pending->id == round);
  pending->round.inputs[input] = batch;
  pending->bytes += batch.bytes();
  inbox_bytes_ += batch.bytes();
  if (--pending->missing == 0) wake();
  if (inbox_bytes_ > kMostLagBytes && !outlet_.has_room()) {
    on_failure(SqlError(sqlstate::kLimitExceeded, "the subscriber is more than {} MiB of input behind",
                        kMostLagBytes / limits::kMiB)
                   .with_hint("Read faster, or subscribe to a materialized view that has a retention."));
  }
}

bool Query::is_congested() const {
  if (!outlet_.has_room()) return false;
  return inbox_bytes_ > (has_caught_up_ ? kCongestedBytes : kMostLagBytes) || outlet_.is_congested();
}

std::optional<InputRound> Query::next_round() {
  if (failure_ || is_finished_) return std::nullopt;
  std::optional<InputRound> round;
  if (!backfill_ || !backfill_->is_done()) {
    round = next_backfill_round();
    if (!round) return std::nullopt;
    in_flight_.push_back(kBackfill);
  } else {
    if (inbox_.empty() || inbox_.front().missing > 0) return std::nullopt;
    round = std::move(inbox_.front().round);
    in_flight_.push_back(inbox_.front().id);
    inbox_bytes_ -= inbox_.front().bytes;
    inbox_.pop_front();
  }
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
  return has_caught_up_ && (in_flight_.empty() ? inbox_.empty() || inbox_.front().id > position
                                               : in_flight_.front() > position);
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
  // A query that reads weir.rejected would feed on its own rejections for ever.
  if (plan_.is_one_shot || reads_rejections_) throw SqlError(error);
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
