#include "engine/sessions/database.h"

#include <algorithm>
#include <thread>

#include "common/limits.h"
#include "engine/channels/layouts.h"
#include "engine/durability/durability.h"
#include "engine/durability/recovery.h"
#include "engine/queries/query.h"

namespace weir {
namespace {

using Kind = entry::Signal::Kind;

int64_t system_clock() {
  using namespace std::chrono;
  return duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
}

int64_t steady_nanos() {
  using namespace std::chrono;
  return duration_cast<nanoseconds>(steady_clock::now().time_since_epoch()).count();
}

FileAccess file_access(const EngineOptions& options) {
  if (options.file_root) return FileAccess::below(*options.file_root);
  return options.any_file ? FileAccess::unrestricted() : FileAccess();
}

// Names a round as the one in delivery, for as long as it lasts.
class InDelivery {
 public:
  InDelivery(RoundId& current, RoundId round) : current_(current = round) {}
  InDelivery(const InDelivery&) = delete;
  InDelivery& operator=(const InDelivery&) = delete;
  ~InDelivery() { current_ = kNever; }

 private:
  RoundId& current_;
};

entry::Body entry_for(const std::vector<TableCommit>& commits) {
  if (std::ranges::all_of(commits, &TableCommit::leaves_no_row)) {
    entry::Truncation truncation;
    for (const TableCommit& commit : commits) truncation.tables.push_back(commit.table.info->name);
    return truncation;
  }
  entry::Commit logged;
  for (const TableCommit& commit : commits)
    logged.changes.push_back({commit.table.info->name, commit.removed, commit.added});
  return logged;
}

}  // namespace

Database::Database(const EngineOptions& options)
    : clock_(options.clock ? options.clock : system_clock),
      seeds_(options.seed ? *options.seed : std::random_device()()),
      server_settings_(options.settings, options.threads),
      files_(file_access(options)),
      has_file_access_(options.file_root || options.any_file),
      standard_input_(options.standard_input),
      standard_output_(options.standard_output),
      is_recovering_(options.data.has_value()),
      memory_(queries_, options.wake),
      scheduler_({options.threads, server_settings_.tuning(), steady_nanos, options.wake, options.stand_in}),
      durability_(options.data ? std::make_unique<Durability>(*this, options) : nullptr) {
  try {
    apply_settings();
    add_system_objects();
    if (durability_) recover(*this);
  } catch (...) {
    shut_down();
    throw;
  }
}

Database::~Database() { shut_down(); }

// A query holds its inputs, and leaves their channels as it goes.
void Database::shut_down() {
  if (durability_) durability_->stop();
  if (activation_) activation_->fresh->stop();
  for (const auto& [name, object] : objects_) object->stop();
}

Position Database::take_positions(size_t count) {
  return std::exchange(last_position_, last_position_ + count) + 1;
}

Position Database::log(entry::Body body, int64_t time, size_t positions) {
  const Position first = take_positions(positions);
  if (durability_ && !is_recovering_) durability_->append({first, time, std::move(body)}, last_position_);
  return first;
}

void Database::append_rows(Object& stream, const Rows& rows, const ColumnPtr& reached) {
  // Whether a row is late must not depend on whether some query had the idle stream's clock logged.
  if (stream.info->time_column) tick(stream);
  const int64_t arrival = now();
  ColumnPtr progress = reached;
  if (const std::optional<size_t> time_column = stream.info->time_column; time_column && !reached) {
    progress = stream.time->credible_times(rows.columns[*time_column], arrival);
    if (progress == rows.columns[*time_column]) progress = nullptr;
  }
  const Rows logged = progress ? side_by_side(rows, {{progress}, rows.count}) : rows;
  for (size_t first = 0; first < rows.count; first += batch_rows())
    take_rows(stream, logged.slice(first, std::min(batch_rows(), rows.count - first)), progress != nullptr,
              arrival);
}

void Database::take_rows(Object& stream, Rows rows, bool is_partitioned, int64_t arrival) {
  const InDelivery delivering(round_in_delivery_, last_position_ + 1);
  const std::string& name = stream.info->name;
  const RoundId round = is_partitioned ? log(entry::PartitionedRows{name, rows}, arrival, rows.count)
                                       : log(entry::StreamRows{name, rows}, arrival, rows.count);
  const ColumnPtr reached = is_partitioned ? rows.columns.back() : nullptr;
  if (is_partitioned) rows.columns.pop_back();
  const std::optional<size_t> time_column = stream.info->time_column;
  stream.channel->take(stream.time->stamp(in_shape_of(*stream.info, with_arrival_time(rows, arrival)),
                                          time_column ? rows.columns[*time_column].get() : nullptr, round,
                                          arrival, false, reached.get()),
                       round);
}

void Database::commit_tables(const std::vector<TableCommit>& commits) {
  if (commits.empty()) return;
  const InDelivery delivering(round_in_delivery_, last_position_ + 1);
  const Time time = now();
  const RoundId round = log(entry_for(commits), time);
  const TimelinePtr timeline =
      share(Timeline{{Arrival::logged(round), time, time, Step::kTableRow, StepKind::Other}});
  for (const TableCommit& commit : commits) {
    Batch removal = removal_of(commit.removed, timeline);
    removal.boundary = Boundary::None;
    if (removal.size() > 0) commit.table.channel->take(std::move(removal), round);
    commit.table.channel->take(Batch::in_step(commit.added, timeline), round);
    count_table(commit.table);
  }
}

void Database::count_table(Object& table) {
  const size_t bytes = table.is_dropped || table.info->kind != ObjectKind::Table ? 0 : table.channel->bytes();
  memory_.add_table_bytes(std::exchange(table.counted_bytes, bytes), bytes);
}

void Database::advance(Object& stream, Time watermark) {
  tick(stream);
  raise_watermark(stream, watermark);
  stream.time->break_silence(now());
}

void Database::raise_watermark(Object& stream, Time watermark) {
  if (watermark > stream.time->watermark()) signal(stream, Kind::Watermark, watermark);
}

void Database::note_connector_state(Object& object, std::string state) {
  if (state == object.connector_state) return;
  object.connector_state = state;
  if (!object.is_provisional) log(entry::ConnectorState{object.info->name, std::move(state)});
}

void Database::note_source_offset(Object& stream, int64_t offset) {
  log(entry::SourceProgress{stream.info->name, offset});
  stream.source_offset = offset;
}

void Database::tick(Object& object) {
  if (object.is_dropped || object.channel->is_finished()) return;
  const Time watermark = object.time ? object.time->watermark_by_clock(now()) : now();
  if (!object.time || watermark > object.time->watermark()) signal(object, Kind::Watermark, watermark);
}

void Database::log_clock(Object& stream) {
  if (!stream.is_dropped && !stream.channel->is_finished()) signal(stream, Kind::Clock, now());
}

void Database::nudge(Object& base) {
  signal(base, Kind::Watermark, base.time ? base.time->watermark() : now());
}

void Database::log_decision(const entry::Shed& decision) {
  if (is_recovering_) return decisions_in_recovery_.push_back(decision);
  const Position position = log(decision);
  // It changes steps that stand at earlier positions.
  if (durability_) barrier_ = position;
}

void Database::signal(Object& object, Kind kind, Time time) {
  const InDelivery delivering(round_in_delivery_, last_position_ + 1);
  const RoundId round = log(entry::Signal{object.info->name, kind, time});
  const Arrival cause = Arrival::logged(round);
  Step step = Step::progress(cause, time);
  if (kind == Kind::Watermark && object.time) step = object.time->advance(time, round);
  if (kind == Kind::Clock) step = Step::clock(cause, object.clock_logged_at = time, object.time->watermark());
  if (kind == Kind::End) step = object.time->end(cause);
  object.channel->take(rowless_round(*object.info, step), round);
  if (kind == Kind::End) object.channel->finish();
}

Position Database::mark() {
  alarms_.ring_until(now());
  log_rejections();
  return take_positions(1);
}

void Database::alter_system(const std::string& name, const std::optional<std::string>& value) {
  log(server_settings_.set(name, value));
  apply_settings();
  memory_.enforce();
}

void Database::apply_settings() {
  scheduler_.tune(server_settings_.tuning());
  memory_.account().set_limit(limits().memory_limit);
}

void Database::set_role(const std::string& name, const std::optional<Role>& role) {
  const Position position = log(entry::RoleChange{name, role});
  access_changes_.notify();
  if (role) {
    const auto known = roles_.find(name);
    const uint64_t serial = known == roles_.end() ? position : known->second.serial;
    (roles_[name] = *role).serial = serial;
    return;
  }
  roles_.erase(name);
  for (const auto& [_, object] : objects_) object->definition.amendments.grants.by_role.erase(name);
}

bool Database::is_disk_behind() const { return durability_ && durability_->is_behind(); }

bool Database::favours_writers() const {
  return std::ranges::any_of(queries_, [](Query* query) { return query->shedder().is_enabled(); });
}

bool Database::has_disk_room(size_t bytes) { return !durability_ || durability_->has_room(bytes); }

void Database::check_disk_room(size_t bytes) {
  if (has_disk_room(bytes)) return;
  throw SqlError(sqlstate::kDiskFull, "the disk is nearly full: less than min_free_disk, {}, would be left",
                 size_text(limits().min_free_disk))
      .with_hint("Free some space, DROP a stream, or shorten its retention.");
}

Position Database::logged_through() const { return durability_ ? durability_->log().appended_through() : 0; }

Position Database::durable_through() const {
  if (!durability_ || is_recovering_) return kNever;
  const Position synced = durability_->log().synced_through();
  return synced == logged_through() ? last_position_ : synced;
}

void Database::work() {
  // The disk works on what has been logged while the queries do.
  if (durability_) durability_->work();
  if (!is_recovering_) alarms_.ring_until(now());
  scheduler_.run_quantum();
  memory_.enforce();
  log_rejections();
  if (std::exchange(has_failures_, false)) release_failed_queries();
  if (durability_) durability_->work();
}

void Database::release_failed_queries() {
  for (const auto& [name, object] : objects_) {
    Query* query = object->query.get();
    if (!query || !query->failure()) continue;
    if (durability_ && query->dataflow()) durability_->let_go_of(*object);
    if (object->channel) object->channel->release();
    // A replay might not fail in the same way.
    if (!object->is_provisional && !is_recovering_ && !std::exchange(query->failure_is_logged, true))
      log(entry::Failure::of(name, *query->failure()));
  }
  if (activation_ && durability_ && activation_->fresh->query->failure())
    durability_->let_go_of(*activation_->fresh);
  for (Query* query : queries_) {
    if (query->failure()) query->release();
  }
}

std::optional<std::chrono::microseconds> Database::idle_time() {
  if (scheduler_.has_work() || (!rejections_.empty() && !is_recovering_) || has_failures_ ||
      memory_.needs_enforcing() || (durability_ && durability_->has_work()))
    return std::chrono::microseconds(0);
  const std::optional<int64_t> next = alarms_.earliest();
  if (!next || is_recovering_) return std::nullopt;
  return std::chrono::microseconds(std::clamp<int64_t>(saturating_add(*next, -now()), 0, kMicrosPerDay));
}

void Database::work_until(const std::function<bool()>& is_done) {
  while (!is_done()) {
    if (durability_ && durability_->failure()) throw SqlError(*durability_->failure());
    if (durability_ && durability_->log().is_stalled())
      throw SqlError(sqlstate::kDiskFull, "could not write the log: the disk is full");
    work();
    if (idle_time() == std::chrono::microseconds(0)) continue;
    if (durability_) durability_->folder().finish_jobs();
    std::this_thread::yield();
  }
}

int64_t Database::now() {
  if (!is_recovering_) now_ = std::max(now_, clock_());
  return now_;
}

size_t Database::lanes() const {
  // Every lane sees every step, so more of them cost more than they gain.
  constexpr size_t kMostLanes = 8;
  return std::min(scheduler_.threads(), kMostLanes);
}

Retention Database::default_retention() const {
  return {.micros = 7 * kMicrosPerDay,
          .bytes = durability_ ? 10 * limits::kGiB : 256 * limits::kMiB,
          .has_default_bytes = true};
}

BlockStore* Database::blocks() const { return durability_ ? &durability_->blocks() : nullptr; }

}  // namespace weir
