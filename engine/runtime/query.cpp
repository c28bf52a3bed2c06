#include "engine/runtime/query.h"

#include <algorithm>

#include "common/encoding/fields.h"
#include "common/limits.h"
#include "engine/runtime/database.h"
#include "engine/runtime/query_input.h"
#include "engine/runtime/snapshots.h"
#include "upgrade/operators/either_format.h"
#include "upgrade/plans/state_conversion.h"

namespace weir {
namespace {

// With this much input waiting, a query makes its writers wait.
constexpr size_t kCongestedBytes = 4 * limits::kMiB;
// The most that a subscription may be behind, and with no disk to spill to, a backfill before writers wait.
constexpr size_t kMostLagBytes = 256 * limits::kMiB;

// All that is saved of a query besides its operators and its waiting rounds.
struct SavedQuery {
  static auto fields(auto& self) {
    return std::tie(self.start, self.counters.rows_in, self.counters.rows_out, self.counters.late_rows,
                    self.counters.rejected_rows, self.is_finished, self.failure, self.fingerprints);
  }

  Position start;
  Query::Counters counters;
  bool is_finished;
  std::optional<entry::Failure> failure;
  std::vector<std::string> fingerprints;
};

}  // namespace

Query::Query(Database& database, plan::Plan plan, const Options& options, Outlet& outlet)
    : database_(database),
      plan_(std::move(plan)),
      name_(options.name),
      zone_(options.zone),
      follows_log_(options.follows_log && !plan_.is_one_shot),
      accepts_cut_history_(options.accepts_cut_history),
      planned_at_(options.definition ? options.definition->planned_at : 0),
      outlet_(&outlet),
      meter_(options.meter),
      memory_(&database.memory().account()),
      inbox_(plan_),
      clock_(database, [this] { set_alarm(); }),
      shedder_(database, *this, planned_at_),
      failing_rows_(options.definition ? name_ : "") {
  for (const plan::Input& input : plan_.inputs) {
    ObjectPtr object = database.object_of(*input.object);
    if (!options.is_restored) check_is_readable(*object, follows_log_, notices_);
    reads_rejections_ |= object->query ? object->query->reads_rejections_ : object->info->is_system;
    inputs_.push_back(
        std::make_unique<QueryInput>(*this, inputs_.size(), std::move(object), options.reads_history));
  }
  released_plan_ = options.released_plan;
  if (options.definition) image_lanes_ = options.definition->lanes;
  clock_.find_sources(plan_, inputs());
  dataflow_ = std::make_unique<Dataflow>(
      plan_, database.scheduler(), static_cast<QueryHost&>(*this),
      Dataflow::Options{.functions = {zone_, database.new_seed(),
                                      options.definition ? options.definition->created_at : INT64_MAX},
                        .lanes = database.lanes(),
                        // A query that reads weir.rejected would feed on its own rejections for ever.
                        .fails_on_row_error = plan_.is_one_shot || reads_rejections_});
  if (!options.is_restored) start(options);
  listing_ = database.queries().insert(database.queries().end(), this);
}

void Query::start(const Options& options) {
  // Its windows are to be as of now, even if no other query has had the clock logged lately.
  if (plan_.uses_time || clock_.holds_newest_rows()) clock_.log_now();
  start_ = database_.mark();
  for (const auto& input : inputs_) input->try_snapshot(options.transaction, options.reader);
  wake();
}

Query::~Query() {
  database_.queries().erase(listing_);
  // Writers may have been waiting for it.
  database_.progress().notify();
}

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
  shed_rows_ = shed_rows();
  dataflow_.reset();
  backfill_.reset();
  charge_.set(0);
}

void Query::redirect(Outlet& outlet) {
  outlet_ = &outlet;
  if (failure_) outlet.fail(*failure_);
  if (is_finished_) outlet.finish();
}

void Query::set_ignores_failing_rows(bool ignores) {
  if (std::exchange(ignores_failing_rows_, ignores) == ignores) return;
  failing_rows_.set_ignored(has_caught_up_ ? database_.last_position() : kBackfill, ignores);
}

void Query::set_pause(std::optional<Position> position) {
  paused_at_ = position.value_or(kNever);
  take_skipped_round();
  on_change();
}

void Query::hold(Position position, HoldFor purpose) {
  take_skipped_round();
  hold_ = {position, purpose == HoldFor::Replacement,
           purpose == HoldFor::Checkpoint && excused_bytes_ > kCongestedBytes};
}

void Query::let_go() {
  hold_.reset();
  on_change();
}

void Query::on_change() {
  refresh();
  if (Channel* own = channel()) own->on_change();
}

void Query::refresh() {
  if (start_ == 0) return;
  busy_since_ = database_.now();
  stalled_at_ = paused_at_;
  for (const auto& input : inputs_) {
    if (const Query* upstream = input->object->query.get()) {
      stalled_at_ = std::min(stalled_at_, upstream->stalled_at_);
      if (upstream->failure_ && is_live()) on_failure(*upstream->failure_);
    }
  }
  clock_.find_sources(plan_, inputs());
  if (failure_) return;
  set_alarm();
  wake();
  if (has_caught_up_) outlet_->on_progress();
  database_.progress().notify();
}

void Query::count_input(RoundId round, size_t rows) {
  if (is_idle()) busy_since_ = database_.last_reading_of_clock();
  counters_.rows_in += static_cast<int64_t>(rows);
  if (hold_ && round > hold_->at) hold_->later_rows += static_cast<int64_t>(rows);
}

void Query::deliver(RoundId round, size_t input, const Batch& batch) {
  skipped_.reset();
  shedder_.note_arrival(round);
  if (inbox_.empty() || inputs_.size() > 1) dataflow_->has_input();
  inbox_.add(round, input, batch, excused_bytes_ > kCongestedBytes ? database_.blocks() : nullptr);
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
  return (channel() && channel()->is_read_by_queries()) || (hold_ && hold_->fences) ||
         excused_bytes_ > kCongestedBytes || shedder_.has_been_enabled();
}

void Query::take_skipped_round() {
  if (!skipped_ || failure_ || is_finished_) return;
  auto [round, step] = *skipped_;
  step.kind = StepKind::Other;
  reached_ = std::min(reached_, round - 1);
  deliver(round, 0, rowless_round(*plan_.inputs[0].object, step));
}

// Writers wait for a query that is slow, but not for one that is kept from going on.
size_t Query::excusable_bytes() const {
  const size_t bytes = inbox_.stats().bytes;
  if (stalled_at_ != kNever || !outlet_->has_room()) return bytes;
  if (has_caught_up_ && (can_take_round() || (hold_ && !in_flight_.empty()))) return excused_bytes_;
  return database_.blocks() ? bytes : std::min(bytes, kMostLagBytes);
}

void Query::note_lag() {
  const size_t bytes = inbox_.stats().bytes;
  update_charge();
  if (bytes >= kCongestedBytes) excused_bytes_ = excusable_bytes();
  const bool is_stalled = stalled_at_ != kNever;
  if (planned_at_ == 0 && bytes > kMostLagBytes && (is_stalled || !outlet_->has_room())) {
    on_failure(SqlError(sqlstate::kLimitExceeded, "the subscriber is more than {} MiB of input behind",
                        kMostLagBytes / limits::kMiB)
                   .with_hint("Read faster, or subscribe to a materialized view that has a retention."));
  } else if (bytes > database_.limits().max_lag_bytes && bytes <= excusable_bytes()) {
    on_failure(SqlError(sqlstate::kLimitExceeded, "\"{}\" is further behind than max_lag_bytes, {}", name_,
                        size_text(database_.limits().max_lag_bytes))
                   .with_hint("CREATE OR REPLACE rebuilds it from history."));
  }
}

bool Query::is_congested() const {
  const size_t bytes = inbox_.stats().bytes;
  const size_t allowed = shedder_.is_enabled() ? kMostLagBytes : kCongestedBytes;
  return bytes > allowed && bytes > excusable_bytes() + allowed;
}

void Query::update_charge() {
  charge_.set(inbox_.memory_bytes() + unfinished_bytes_ + outlet_->bytes() + failing_rows_.bytes());
}

size_t Query::own_bytes() {
  update_charge();
  const size_t used = memory_.used();
  return used - std::min(used, inbox_.memory_bytes());
}

void Query::set_priority(int priority) {
  if (dataflow_) dataflow_->set_priority(priority);
}

Position Query::last_allowed_round() const {
  const Position held = !hold_ ? kNever : hold_->stops_at_once ? 0 : hold_->at;
  const Position durable = outlet_->needs_durable_input() ? database_.durable_through() : kNever;
  return std::min({held, paused_at_, durable < database_.barrier() ? 0 : durable});
}

bool Query::can_take_round() const {
  if (inbox_.empty()) return false;
  const RoundId round = inbox_.first();
  const auto has_done_it = [&](const auto& input) { return input->object->has_reached(round); };
  return round <= last_allowed_round() && (inputs_.size() == 1 || std::ranges::all_of(inputs_, has_done_it));
}

std::optional<InputRound> Query::next_round() {
  if (failure_ || is_finished_) return std::nullopt;
  if (outlet_->needs_durable_input()) database_.progress().add(waker_);
  if (!is_backfilling()) {
    // A decision may have to reach the disk first.
    if (!can_take_round() || !prepare_for(inbox_.first()) || !can_take_round()) return std::nullopt;
    in_flight_.push_back(inbox_.first());
    const size_t bytes = inbox_.stats().bytes;
    InputRound round = inbox_.take(last_allowed_round(), database_.batch_rows(), database_.blocks());
    // Writers get half of what it works through, and the other half goes to catching up.
    const size_t left = inbox_.stats().bytes;
    excused_bytes_ = std::min(left, excused_bytes_ - std::min(excused_bytes_, (bytes - left) / 2));
    shed_rows_ += shedder_.sample(round);
    return round;
  }
  std::optional<InputRound> round =
      start_ <= last_allowed_round() && prepare_for(kBackfill) ? next_backfill_round() : std::nullopt;
  if (!round) return std::nullopt;
  in_flight_.push_back(kBackfill);
  shed_rows_ += shedder_.sample(*round);
  for (const std::optional<Batch>& batch : round->inputs)
    counters_.rows_in += batch ? static_cast<int64_t>(batch->size()) : 0;
  return round;
}

bool Query::prepare_for(RoundId round) {
  if (!shedder_.prepare(round, in_flight_.empty())) return false;
  if (in_flight_.empty()) dataflow_->concede(shedder_.decision().concessions);
  return true;
}

bool Query::has_snapshots() const {
  return std::ranges::all_of(inputs_, [](const auto& input) { return input->has_snapshot; });
}

std::optional<InputRound> Query::next_backfill_round() {
  // A backfill can make history faster than the disk takes it.
  if (planned_at_ != 0 && database_.is_disk_behind()) {
    database_.progress().add(waker_);
    return std::nullopt;
  }
  if (!backfill_) {
    if (!has_snapshots()) return std::nullopt;
    // A statement fails before it has given a row.
    if (planned_at_ == 0 && failing_rows_.finish_round(kBackfill)) {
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
  if (failure_ || is_finished_) return;
  const Boundary boundary = batch.boundary;
  counters_.rows_out += static_cast<int64_t>(batch.size());
  // The outlet of a continuous query keeps the parts of a round until it has them all.
  const bool is_kept = !batch.ends_round() && !plan_.is_one_shot && outlet_->keeps_rounds();
  unfinished_bytes_ =
      is_kept ? unfinished_bytes_ + batch.rows.own_bytes() + batch.size() * sizeof(StepIndex) : 0;
  if (batch.ends_round()) outlet_->set_failing_row(failing_rows_.finish_round(in_flight_.front()));
  outlet_->take(std::move(batch), in_flight_.front());
  update_charge();
  if (boundary != Boundary::None) finish_round(boundary);
}

void Query::finish_round(Boundary boundary) {
  in_flight_.pop_front();
  if (in_flight_.empty() && shedder_.has_been_enabled()) dataflow_->has_input();
  if (boundary == Boundary::Query) {
    is_finished_ = true;
    outlet_->finish();
  }
  if (plan_.is_one_shot || is_backfilling() || (!in_flight_.empty() && in_flight_.front() == kBackfill))
    return;

  has_caught_up_ = true;
  if (is_idle()) shedder_.on_idle();
  if (failure_) return;
  outlet_->on_progress();
  finish_if_inputs_have();
  set_alarm();
  database_.progress().notify();
}

void Query::on_input_progress() {
  if (inputs_.size() > 1 && !inbox_.empty()) dataflow_->has_input();
  finish_if_inputs_have();
}

void Query::finish_if_inputs_have() {
  if (!has_caught_up_ || is_finished_ || !in_flight_.empty() || !inbox_.empty()) return;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (follows_log_ && plan_.inputs[i].drives_output && !inputs_[i]->has_finished()) return;
  }
  is_finished_ = true;
  outlet_->finish();
  // Those further on have stopped waiting for whatever it looks up.
  if (Channel* own = channel()) own->on_change();
}

bool Query::has_reached(Position position) const {
  if (hold_ && hold_->fences && position >= hold_->at) return false;
  if (failure_ || is_finished_ || position <= reached_) return true;
  if (position >= database_.round_in_delivery()) return false;
  if (!has_caught_up_ || (in_flight_.empty() ? inbox_.first() : in_flight_.front()) <= position) return false;
  if (!std::ranges::all_of(inputs_, [&](const auto& input) { return input->object->has_reached(position); }))
    return false;
  reached_ = position;
  return true;
}

int64_t Query::error_rows() const {
  return reads_rejections_ ? 0 : static_cast<int64_t>(counters_.rejected_rows) - counters_.late_rows;
}

void Query::set_alarm() {
  if (clock_.has_sources() && follows_log_ && has_caught_up_ && !failure_)
    clock_.set_alarm(dataflow_->next_due());
}

void Query::reject(RejectReason reason, std::string_view detail, std::string_view raw) {
  database_.rejections().add(name_, reason, detail, raw, {planned_at_, ++counters_.rejected_rows});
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
  inbox_.clear();
  clock_.stop();
  database_.note_failure();
  SqlError passed_on = error;
  if (!plan_.is_one_shot && passed_on.context.empty())
    passed_on.context = fmt::format("in continuous query \"{}\"", name_);
  outlet_->fail(passed_on);
  database_.progress().notify();
}

SaveState Query::capture() const {
  // Once it has come all the way, no earlier round is for it, whichever its inputs may replay.
  SavedQuery saved{has_reached(hold_->at - 1) ? hold_->at : start_, counters_, is_finished_};
  saved.counters.rows_in -= hold_->later_rows;
  for (const auto& input : inputs_) saved.fingerprints.push_back(input->fingerprint);
  if (failure_) saved.failure = entry::Failure::of(name_, *failure_);
  const auto shedding =
      shedder_.has_been_enabled() ? std::optional(std::pair(shedder_.decision(), shed_rows())) : std::nullopt;
  return [saved, shedding, save_inbox = inbox_.capture(hold_->at), dataflow = dataflow_.get()](
             ByteWriter& out, NamedFiles& named) {
    put_fields(out, saved);
    if (!saved.failure) {
      save_inbox(out, named);
      format1::save_marked(*dataflow, out);
    }
    if (shedding) put_fields(out, *shedding);
  };
}

void Query::restore(ByteReader& in, NamedFiles& named) {
  const auto saved = get_fields<SavedQuery>(in);
  start_ = saved.start;
  counters_ = saved.counters;
  is_finished_ = saved.is_finished;
  has_caught_up_ = true;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i]->has_snapshot = true;
    inputs_[i]->fingerprint = saved.fingerprints.at(i);
  }
  if (saved.failure) {
    failure_is_logged = true;
    on_failure(saved.failure->error());
  } else {
    inbox_.restore(in, *database_.blocks(), named);
    excused_bytes_ = inbox_.stats().bytes;
    image_ = in.get_bytes(8);
    if (image_ != "WEIRTBLS") {
      while (!in.at_end()) image_ += in.get_bytes(1);
      return;
    }
    image_.clear();
    dataflow_->restore(in);
  }
  if (in.at_end()) return;
  shedder_.restore(get_fields<entry::Shed>(in));
  shed_rows_ = in.get<int64_t>();
}

void Query::convert_image() {
  if (image_.empty()) return;
  const std::string image = std::exchange(image_, {});
  ByteReader in(image);
  const auto contents_of = [](Channel* channel) {
    return channel ? std::optional(channel->contents().all()) : std::nullopt;
  };
  const format1::Surroundings surroundings{
      {zone_},
      [&](size_t input) { return contents_of(inputs_[input]->object->channel.get()); },
      [&] { return contents_of(channel()); },
      error_rows() > 0};
  ByteWriter tables;
  const format1::Conversion conversion =
      format1::convert_state(*released_plan_, plan_, image_lanes_, surroundings, in, tables);
  if (conversion.failure) return on_failure(*conversion.failure);
  ByteReader converted(tables.bytes());
  dataflow_->restore(converted);
  if (!conversion.copies.empty() && channel()) {
    ByteWriter held;
    put_fields(held, TableRows::Part{conversion.corrections, conversion.copies});
    ByteReader changes(held.bytes());
    channel()->restore_held_changes(changes);
  }
  for (const auto& [key, rows] : conversion.failing_rows) failing_rows_.add(key, rows);
  if (!conversion.failing_rows.empty()) {
    failing_rows_.choose_error();
    if (channel()) channel()->set_failing_row(failing_row());
  }
  if (in.at_end()) return;
  shedder_.restore(get_fields<entry::Shed>(in));
  shed_rows_ = in.get<int64_t>();
}

bool Query::save_failing_rows(ByteWriter& out) const {
  if (failure_ || (failing_rows_.empty() && !released_plan_)) return false;
  failing_rows_.save(out, hold_->at);
  if (channel()) channel()->save_held_changes(out);
  return true;
}

void Query::restore_failing_rows(ByteReader& in) {
  failing_rows_.restore(in);
  if (!channel()) return;
  channel()->set_failing_row(failing_row());
  channel()->restore_held_changes(in);
}

void Query::check_files() {
  for (const auto& input : inputs_) {
    if (input->fingerprint.empty()) continue;
    std::string why = "Its size or its time of change is not what it was.";
    try {
      if (input->object->source->fingerprint() == input->fingerprint) continue;
    } catch (...) {
      why = current_error().message;
    }
    on_failure(SqlError(sqlstate::kNotInPrerequisiteState,
                        R"(the file of "{}" has changed since "{}" read it)", input->object->info->name,
                        name_)
                   .with_detail(why)
                   .with_hint("CREATE OR REPLACE reads it again."));
  }
}

}  // namespace weir
