#include "engine/queries/query.h"

#include <algorithm>

#include "common/limits.h"
#include "engine/queries/log_requests.h"
#include "engine/queries/query_graph.h"
#include "engine/queries/query_input.h"

namespace weir {
namespace {

// With this much input waiting, a query makes its writers wait.
constexpr size_t kCongestedBytes = 4 * limits::kMiB;
// The most that a subscription may be behind, and with no disk to spill to, a backfill before writers wait.
constexpr size_t kMostLagBytes = 256 * limits::kMiB;

// A charge keeps whole pages. Unless the inbox's part is whole pages too, a round that waits would change the
// query's own bytes, and a shedder could ask for rounds for ever and decide nothing in any of them.
size_t charged_bytes(const Inbox& inbox) {
  constexpr size_t kPageBytes = 4 * limits::kKiB;
  return inbox.memory_bytes() / kPageBytes * kPageBytes;
}

}  // namespace

Query::Query(Runtime& runtime, Loaded loaded, const std::vector<ObjectPtr>& inputs, const Options& options,
             Outlet& outlet)
    : runtime_(runtime),
      plan_(std::move(loaded.plan)),
      name_(options.name),
      zone_(options.zone),
      created_at_(options.created_at),
      follows_log_(options.follows_log && !plan_.is_one_shot),
      accepts_cut_history_(options.accepts_cut_history),
      id_(options.id),
      outlet_(&outlet),
      meter_(options.meter),
      memory_(&runtime.memory),
      inbox_(plan_),
      clock_(runtime, [this] { set_alarm(); }),
      shedder_(runtime, *this, permits_),
      failing_rows_(id_ != 0 ? name_ : ""),
      restore_error_(std::move(loaded.error)) {
  for (const ObjectPtr& object : inputs) {
    reads_rejections_ |= object->query ? object->query->reads_rejections_ : object->info->is_system;
    inputs_.push_back(std::make_unique<QueryInput>(*this, inputs_.size(), object, options.reads_history));
  }
  clock_.find_sources(plan_, inputs);
}

void Query::make_dataflow() {
  dataflow_ = std::make_unique<Dataflow>(
      plan_, runtime_.scheduler, static_cast<QueryHost&>(*this),
      Dataflow::Options{.functions = {zone_, runtime_.new_seed(), created_at_},
                        .lanes = runtime_.lanes(),
                        // A query that reads weir.rejected would feed on its own rejections for ever.
                        .fails_on_row_error = plan_.is_one_shot || reads_rejections_});
}

Query::Query(Runtime& runtime, plan::Plan plan, const std::vector<ObjectPtr>& inputs, const Options& options,
             Outlet& outlet)
    : Query(runtime, Loaded{std::move(plan)}, inputs, options, outlet) {
  for (const ObjectPtr& object : inputs) check_is_readable(*object, follows_log_, notices_);
  make_dataflow();
  // Its windows are to be as of now, even if no other query has had the clock logged lately.
  start_ = kNever;
  if (plan_.uses_time || clock_.holds_newest_rows()) clock_.log_now();
  start_ = runtime.writer->catch_up();
  state_ = State::Backfilling;
  take_snapshots(options.statement);
  wake();
}

// The cheapest goes first, since its rows may say which rows of the others they join.
void Query::take_snapshots(StatementView* statement) {
  std::vector<QueryInput*> left;
  for (const auto& input : inputs_) left.push_back(input.get());
  while (!left.empty()) {
    std::vector<size_t> costs(left.size());
    if (plan_.is_one_shot && left.size() > 1)
      std::ranges::transform(left, costs.begin(), &QueryInput::snapshot_rows);
    const auto next = left.begin() + (std::ranges::min_element(costs) - costs.begin());
    (*next)->try_snapshot(statement);
    left.erase(next);
  }
}

// Writers may have been waiting for it.
Query::~Query() { runtime_.progress.notify(); }

std::vector<ObjectPtr> Query::inputs() const {
  std::vector<ObjectPtr> objects;
  for (const auto& input : inputs_) objects.push_back(input->object);
  return objects;
}

void Query::wake() {
  if (!dataflow_) return;
  dataflow_->has_input();
  dataflow_->has_room();
}

void Query::release() {
  counters_ = counters();
  dataflow_.reset();
  backfill_.reset();
  unrestored_operators_ = {};
  charge_.set(0);
  state_ = State::Released;
}

void Query::redirect(Outlet& outlet) {
  outlet_ = &outlet;
  if (failure_) outlet.fail(*failure_);
  if (is_finished()) outlet.finish();
}

void Query::move_input(const Object& from, const ObjectPtr& to) {
  for (const auto& input : inputs_) {
    if (input->object.get() == &from) input->follow(to);
  }
}

void Query::follow(const ObjectInfo& object) {
  failing_rows_.rename(name_ = object.name);
  const Position paused_at = object.as<QueryInfo>()->paused_at.value_or(kNever);
  if (is_paused() && paused_at == kNever) decided_at_ = runtime_.last_position;
  paused_at_ = paused_at;
  if (is_paused()) take_skipped_round();
  on_change();
}

void Query::tune(const Tuning& tuning) {
  if (tuning.may_shed) {
    take_skipped_round();
    permits_.require_after(runtime_.last_position);
  }
  shedder_.set_enabled(tuning.may_shed);
  memory_.set_limit(tuning.memory_limit);
  if (dataflow_) dataflow_->set_priority(tuning.priority);
  if (std::exchange(ignores_failing_rows_, tuning.ignores_failing_rows) == tuning.ignores_failing_rows)
    return;
  failing_rows_.set_ignored(has_caught_up() ? runtime_.last_position : kBackfill, ignores_failing_rows_);
}

void Query::permit(const entry::Permit& permit) {
  permits_.add(permit);
  if (permit.decision) decided_at_ = runtime_.last_position;
  wake();
}

void Query::hold(Position position, bool may_stop_early) {
  take_skipped_round();
  hold_ = {position, may_stop_early && excused_bytes_ > kCongestedBytes};
}

void Query::let_go() {
  hold_.reset();
  on_change();
}

void Query::set_draining(bool is_draining) {
  if (std::exchange(is_draining_, is_draining) && !is_draining) runtime_.progress.notify();
}

bool Query::settle() {
  take_skipped_round();
  return has_reached(runtime_.last_position);
}

void Query::on_change() {
  refresh();
  if (const Channel* own = channel()) refresh_downstream_of(*own);
}

void Query::refresh() {
  if (state_ == State::Restoring) return;
  busy_since_ = runtime_.now();
  obstacle_ = restore_error_;
  stalled_at_ = obstacle_ ? 0 : std::min(paused_at_, mend_wait_ ? mend_wait_->round : kNever);
  awaits_mend_ = mend_wait_.has_value();
  readable_through_ = 0;
  for (const auto& input : inputs_) {
    input->follow_name();
    if (const Query* upstream = input->object->query.get()) {
      stalled_at_ = std::min(stalled_at_, upstream->stalled_at_);
      awaits_mend_ |= upstream->awaits_mend_;
      if (!obstacle_) obstacle_ = upstream->obstacle_;
      if (upstream->failure_ && is_live()) on_failure(*upstream->failure_);
    }
  }
  clock_.find_sources(plan_, inputs());
  if (failure_) return;
  set_alarm();
  wake();
  if (has_caught_up()) outlet_->on_progress();
  runtime_.progress.notify();
}

void Query::count_input(RoundId round, size_t rows) {
  if (is_idle()) busy_since_ = runtime_.last_reading_of_clock();
  counters_.rows_in += static_cast<int64_t>(rows);
  if (hold_ && round > hold_->at) hold_->later_rows += static_cast<int64_t>(rows);
}

void Query::deliver(RoundId round, size_t input, const Batch& batch) {
  skipped_.reset();
  shedder_.note_arrival(round);
  if (dataflow_ && (inbox_.empty() || inputs_.size() > 1)) dataflow_->has_input();
  inbox_.add(round, input, batch, excused_bytes_ > kCongestedBytes ? runtime_.storage->blocks() : nullptr);
  note_lag();
}

void Query::deliver_matches(RoundId round, const Batch& batch, const FilterIndex& filters,
                            FilterIndex::Ticket ticket) {
  const Step& last = batch.timeline->back();
  // What will fall due is not known until the rounds before this one have been worked through.
  const bool may_be_due = plan_.uses_time && (!has_reached(round - 1) ||
                                              dataflow_->next_due() <= saturating_add(last.watermark, 1));
  if (!may_be_due && !filters.has_matches(ticket)) {
    skipped_ = {round, last};
    return;
  }
  skipped_.reset();
  if (inbox_.empty()) dataflow_->has_input();
  inbox_.add_matches(round, filters.matches(ticket));
  note_lag();
}

bool Query::needs_whole_rounds() const {
  return (channel() && channel()->is_read_by_queries()) || is_draining_ || !dataflow_ ||
         excused_bytes_ > kCongestedBytes || permits_.are_needed();
}

void Query::take_skipped_round() {
  if (!skipped_ || state_ >= State::Finished) return;
  auto [round, step] = *skipped_;
  step.kind = StepKind::Other;
  reached_ = std::min(reached_, round - 1);
  deliver(round, 0, rowless_round(*plan_.inputs[0].object, step));
}

// Writers wait for a query that is slow, but not for one that is kept from going on.
size_t Query::excusable_bytes() const {
  const size_t bytes = inbox_.stats().bytes;
  if (stalled_at_ != kNever || !outlet_->has_room()) return bytes;
  if (has_caught_up() && (can_take_round() || (hold_ && !in_flight_.empty()))) return excused_bytes_;
  return runtime_.storage->blocks() ? bytes : std::min(bytes, kMostLagBytes);
}

void Query::note_lag() {
  const size_t bytes = inbox_.stats().bytes;
  update_charge();
  if (bytes >= kCongestedBytes) excused_bytes_ = excusable_bytes();
  const bool is_stalled = stalled_at_ != kNever;
  if (id_ == 0 && bytes > kMostLagBytes && (is_stalled || !outlet_->has_room())) {
    on_failure(SqlError(sqlstate::kLimitExceeded, "the subscriber is more than {} MiB of input behind",
                        kMostLagBytes / limits::kMiB)
                   .with_hint("Read faster, or subscribe to a materialized view that has a retention."));
  } else if (bytes > runtime_.limits().max_lag_bytes && bytes <= excusable_bytes()) {
    on_failure(SqlError(sqlstate::kLimitExceeded, "\"{}\" is further behind than max_lag_bytes, {}", name_,
                        size_text(runtime_.limits().max_lag_bytes))
                   .with_hint("CREATE OR REPLACE rebuilds it from history."));
  }
}

bool Query::is_congested() const {
  if (is_draining_) return true;
  const size_t bytes = inbox_.stats().bytes;
  const size_t allowed = shedder_.is_enabled() ? kMostLagBytes : kCongestedBytes;
  return bytes > allowed && bytes > excusable_bytes() + allowed;
}

void Query::update_charge() {
  charge_.set(charged_bytes(inbox_) + unfinished_bytes_ + unrestored_operators_.size() + outlet_->bytes() +
              failing_rows_.bytes());
}

size_t Query::own_bytes() {
  update_charge();
  const size_t used = memory_.used();
  return used - std::min(used, charged_bytes(inbox_));
}

Position Query::last_allowed_round() const {
  if (!dataflow_ || state_ == State::Restoring || runtime_.durable_through() < decided_at_) return 0;
  const Position held = !hold_ ? kNever : hold_->stops_at_once ? 0 : hold_->at;
  const Position durable = outlet_->needs_durable_input() || mend_wait_ ? runtime_.durable_through() : kNever;
  return std::min({held, paused_at_, durable, runtime_.writer || mend_wait_ ? kNever : permits_.through()});
}

RoundId Query::next_whole_round() const {
  const RoundId round = inbox_.first();
  for (size_t i = 0; round != kNever && inputs_.size() > 1 && i < inputs_.size(); ++i) {
    if (!inbox_.is_closed(i) && !inputs_[i]->object->has_reached(round)) return kNever;
  }
  return round;
}

bool Query::can_take_round() const {
  const RoundId round = next_whole_round();
  return round != kNever && round <= last_allowed_round();
}

std::optional<InputRound> Query::next_round() {
  if (state_ != State::Backfilling && state_ != State::Running) return std::nullopt;
  if (outlet_->needs_durable_input() || mend_wait_ || runtime_.durable_through() < decided_at_)
    runtime_.progress.add(waker_);
  if (!has_snapshots_left()) {
    if ((needs_verdict_ && !in_flight_.empty()) || !can_take_round()) return std::nullopt;
    if (mend_wait_) return next_round_ahead();
    if (!prepare_for(inbox_.first())) return std::nullopt;
    in_flight_.push_back(inbox_.first());
    const size_t bytes = inbox_.stats().bytes;
    InputRound round = inbox_.take(last_allowed_round(), runtime_.batch_rows(), runtime_.storage->blocks());
    // Writers get half of what it works through, and the other half goes to catching up.
    const size_t left = inbox_.stats().bytes;
    excused_bytes_ = std::min(left, excused_bytes_ - std::min(excused_bytes_, (bytes - left) / 2));
    shed_from(round);
    needs_verdict_ = may_lead_to_mend_wait(round);
    return round;
  }
  std::optional<InputRound> round =
      start_ <= last_allowed_round() && prepare_for(kBackfill) ? next_backfill_round() : std::nullopt;
  if (!round) return std::nullopt;
  in_flight_.push_back(kBackfill);
  shed_from(*round);
  for (const std::optional<Batch>& batch : round->inputs)
    counters_.rows_in += batch ? static_cast<int64_t>(batch->size()) : 0;
  return round;
}

bool Query::prepare_for(RoundId round) {
  if (!permits_.advance_to(round, in_flight_.empty())) return false;
  const bool lacks_permit = round == kBackfill ? permits_.are_needed() : round > permits_.through();
  if (lacks_permit && !(shedder_.decide(round, in_flight_.empty()) && permits_.advance_to(round, true)))
    return false;
  if (in_flight_.empty()) dataflow_->concede(permits_.current().concessions);
  if (runtime_.durable_through() >= decided_at_) return true;
  runtime_.progress.add(waker_);
  return false;
}

void Query::shed_from(InputRound& round) {
  shedder_.note_round_taken();
  counters_.shed_rows += permits_.sample(plan_, round);
}

bool Query::has_snapshots() const {
  return std::ranges::all_of(inputs_, [](const auto& input) { return input->has_snapshot; });
}

std::optional<InputRound> Query::next_backfill_round() {
  // A backfill can make history faster than the disk takes it.
  if (id_ != 0 && runtime_.storage->is_behind()) {
    runtime_.progress.add(waker_);
    return std::nullopt;
  }
  if (!backfill_) {
    if (!has_snapshots()) return std::nullopt;
    // A statement fails before it has given a row.
    if (id_ == 0 && failing_rows_.finish_round(kBackfill)) {
      on_failure(*failing_row());
      return std::nullopt;
    }
    std::vector<Snapshot> snapshots;
    for (const auto& input : inputs_) snapshots.push_back(std::move(input->snapshot));
    backfill_.emplace(std::move(snapshots), plan_.is_one_shot);
  }
  return backfill_->next();
}

void Query::take(Batch batch) {
  if (state_ >= State::Finished) return;
  const Boundary boundary = batch.boundary;
  counters_.rows_out += static_cast<int64_t>(batch.size());
  // The outlet of a continuous query keeps the parts of a round until it has them all.
  const bool is_kept = !batch.ends_round() && !plan_.is_one_shot && outlet_->keeps_rounds();
  unfinished_bytes_ =
      is_kept ? unfinished_bytes_ + batch.rows.own_bytes() + batch.size() * sizeof(StepIndex) : 0;
  const saved::MendWait place =
      mend_wait_.value_or(saved::MendWait{in_flight_.front(), batch.timeline->back().cause.position});
  if (batch.ends_round()) check_failing_row(in_flight_.front());
  outlet_->take(std::move(batch), place.round);
  update_charge();
  if (boundary == Boundary::None) return;
  const bool awaits_mend = must_await_mend();
  const bool stall_changes = awaits_mend || mend_wait_;
  if (stall_changes) set_mend_wait(awaits_mend ? std::optional(place) : std::nullopt);
  finish_round(boundary);
  if (stall_changes) on_change();
}

void Query::finish_round(Boundary boundary) {
  in_flight_.pop_front();
  if (in_flight_.empty() && (needs_verdict_ || permits_.are_needed())) dataflow_->has_input();
  if (failure_) return;
  if (boundary == Boundary::Query) {
    state_ = State::Finished;
    outlet_->finish();
  }
  if (plan_.is_one_shot || has_snapshots_left() || (!in_flight_.empty() && in_flight_.front() == kBackfill))
    return;

  if (state_ == State::Backfilling) state_ = State::Running;
  if (is_idle()) shedder_.on_idle();
  if (failure_) return;
  outlet_->on_progress();
  finish_if_inputs_have();
  set_alarm();
  runtime_.progress.notify();
}

void Query::on_input_progress() {
  if (dataflow_ && inputs_.size() > 1 && !inbox_.empty()) dataflow_->has_input();
  finish_if_inputs_have();
}

void Query::finish_if_inputs_have() {
  if (state_ != State::Running || !in_flight_.empty() || !inbox_.empty()) return;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (follows_log_ && plan_.inputs[i].drives_output && !inputs_[i]->has_finished()) return;
  }
  state_ = State::Finished;
  outlet_->finish();
  // Those further on have stopped waiting for whatever it looks up.
  if (const Channel* own = channel()) refresh_downstream_of(*own);
}

bool Query::has_reached(Position position) const {
  if (state_ >= State::Finished || position <= reached_) return true;
  if (mend_wait_) return position <= mend_wait_->round;
  if (position >= runtime_.round_in_delivery.value_or(kNever)) return false;
  if (!has_caught_up() || (in_flight_.empty() ? inbox_.first() : in_flight_.front()) <= position)
    return false;
  if (!std::ranges::all_of(inputs_, [&](const auto& input) { return input->object->has_reached(position); }))
    return false;
  reached_ = position;
  return true;
}

saved::QueryCounters Query::counters() const {
  saved::QueryCounters counters = counters_;
  if (dataflow_) counters.shed_rows += dataflow_->rows_given_up();
  return counters;
}

int64_t Query::error_rows() const {
  return reads_rejections_ ? 0 : static_cast<int64_t>(counters_.rejected_rows) - counters_.late_rows;
}

void Query::set_alarm() {
  if (clock_.has_sources() && follows_log_ && state_ == State::Running)
    clock_.set_alarm(dataflow_->next_due());
}

void Query::reject(RejectReason reason, std::string_view detail, std::string_view raw) {
  runtime_.rejections.add(name_, reason, detail, raw, {id_, ++counters_.rejected_rows});
}

void Query::on_late_row(const LateRow& late) {
  ++counters_.late_rows;
  if (plan_.is_one_shot || reads_rejections_) return;
  reject(RejectReason::Late, lateness_text(late, plan_.time.type, zone_),
         row_text(late.rows, late.row, zone_, late.columns));
}

void Query::on_row_error(const SqlError& error, const Rows& rows, RowIndex row) {
  reject(RejectReason::Error, error.message, row_text(rows, row, zone_));
}

void Query::on_failure(const SqlError& error) {
  if (failure_) return;
  failure_ = error;
  state_ = State::Failed;
  inbox_.clear();
  clock_.stop();
  runtime_.has_failed_queries = true;
  SqlError passed_on = error;
  if (!plan_.is_one_shot && passed_on.context.empty())
    passed_on.context = fmt::format("in continuous query \"{}\"", name_);
  outlet_->fail(passed_on);
  runtime_.progress.notify();
}

}  // namespace weir
