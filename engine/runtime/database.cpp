#include "engine/runtime/database.h"

#include <algorithm>

#include "common/limits.h"
#include "engine/runtime/query.h"
#include "engine/runtime/system_tables.h"

namespace weir {
namespace {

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

}  // namespace

Object::Object(std::shared_ptr<const ObjectInfo> description) : info(std::move(description)) {}
Object::~Object() = default;

bool Object::has_reached(Position position) const { return !query || query->has_reached(position); }

Database::Database(const EngineOptions& options)
    : clock_(options.clock ? options.clock : system_clock),
      seeds_(options.seed ? *options.seed : std::random_device()()),
      server_settings_(options.settings, options.threads),
      files_(file_access(options)),
      standard_input_(options.standard_input),
      standard_output_(options.standard_output),
      log_(make_memory_log()),
      scheduler_(
          {options.threads, server_settings_.tuning(), steady_nanos, options.wake ? options.wake : [] {}}) {
  for (ObjectInfo& info : system_tables()) add(make_object(std::move(info), std::nullopt));
  const ObjectPtr rejected = make_object(Rejections::stream_info(), Retention{.rows = limits::kRejectedRows});
  rejected->time.emplace(*rejected->info, StreamTime::Options{});
  add(rejected);
}

Database::~Database() {
  // A query holds its inputs, and leaves their channels as it goes.
  for (const auto& [name, object] : objects_) object->query.reset();
}

std::shared_ptr<const ObjectInfo> Database::find(const std::string& name) const {
  const auto found = objects_.find(name);
  return found == objects_.end() ? nullptr : found->second->info;
}

std::vector<std::string> Database::names() const {
  std::vector<std::string> names;
  names.reserve(objects_.size());
  for (const auto& [name, object] : objects_) names.push_back(name);
  return names;
}

ObjectPtr Database::object_of(const ObjectInfo& info) const {
  const auto found = objects_.find(info.name);
  if (found != objects_.end() && found->second->info->id == info.id) return found->second;
  throw SqlError(sqlstate::kUndefinedTable, "{} \"{}\" has been dropped", kind_name(info.kind), info.name);
}

ObjectPtr Database::make_object(ObjectInfo info, std::optional<Retention> retention) {
  info.id = next_id_++;
  auto object = std::make_shared<Object>(std::make_shared<const ObjectInfo>(std::move(info)));
  object->created_at = now();
  if (retention) {
    object->channel =
        std::make_unique<Channel>(*object->info, log_->create_history(*retention), [this] { return now(); });
  }
  return object;
}

void Database::add(ObjectPtr object) {
  take_positions(1);
  const std::string name = object->info->name;
  objects_[name] = std::move(object);
}

std::vector<ObjectPtr> Database::dependants_of(const std::string& name) const {
  std::vector<ObjectPtr> dependants;
  for (const auto& [_, object] : objects_) {
    if (std::ranges::count(object->dependencies, name) > 0) dependants.push_back(object);
  }
  return dependants;
}

void Database::drop(const ObjectPtr& object) {
  if (std::exchange(object->is_dropped, true)) return;
  const ObjectInfo& info = *object->info;
  for (const ObjectPtr& dependant : dependants_of(info.name)) drop(dependant);
  take_positions(1);
  object->pump.reset();
  object->query.reset();
  if (object->channel) {
    object->channel->fail(
        SqlError(sqlstate::kUndefinedTable, "{} \"{}\" has been dropped", kind_name(info.kind), info.name));
  }
  objects_.erase(info.name);
}

Position Database::take_positions(size_t count) {
  const Position first = log_->take_positions(count);
  last_position_ = first + count - 1;
  return first;
}

void Database::append_rows(Object& stream, const Rows& rows) {
  const std::optional<size_t> time_column = stream.info->time_column;
  // Whether a row is late must not depend on whether some query had the idle stream's clock logged.
  if (time_column) tick(stream);
  const int64_t arrival = now();
  for (size_t first = 0; first < rows.count; first += batch_rows()) {
    const Rows part =
        with_arrival_time(rows.slice(first, std::min(batch_rows(), rows.count - first)), arrival);
    const RoundId round = take_positions(part.count);
    stream.channel->expect(round);
    stream.channel->take(
        stream.time->stamp(part, time_column ? part.columns[*time_column].get() : nullptr, round, arrival),
        round);
  }
}

void Database::commit_tables(const std::vector<TableCommit>& commits) {
  if (commits.empty()) return;
  const RoundId round = take_positions(1);
  const Time time = now();
  const TimelinePtr timeline =
      share(Timeline{{Arrival::logged(round), time, time, Step::kTableRow, StepKind::Other}});
  for (const TableCommit& commit : commits) commit.table.channel->expect(round);
  for (const TableCommit& commit : commits) {
    Batch removal = removal_of(commit.removed, timeline);
    removal.boundary = Boundary::None;
    if (removal.size() > 0) commit.table.channel->take(std::move(removal), round);
    commit.table.channel->take(Batch::in_step(commit.added, timeline), round);
  }
}

void Database::advance(Object& stream, Time watermark) {
  tick(stream);
  raise_watermark(stream, watermark);
  stream.time->break_silence(now());
}

void Database::raise_watermark(Object& stream, Time watermark) {
  if (watermark > stream.time->watermark())
    log_step(stream, stream.time->advance(watermark, take_positions(1)));
}

void Database::end_stream(Object& stream) {
  log_step(stream, stream.time->end(Arrival::logged(take_positions(1))));
  stream.channel->finish();
}

void Database::tick(Object& object) {
  if (object.is_dropped || object.channel->is_finished()) return;
  if (object.time) {
    raise_watermark(object, object.time->watermark_by_clock(now()));
  } else {
    log_step(object, Step::progress(Arrival::logged(take_positions(1)), now()));
  }
}

void Database::log_clock(Object& stream) {
  if (stream.is_dropped || stream.channel->is_finished()) return;
  stream.clock_logged_at = now();
  log_step(stream,
           Step::clock(Arrival::logged(take_positions(1)), stream.clock_logged_at, stream.time->watermark()));
}

void Database::log_step(Object& object, const Step& step) {
  object.channel->expect(step.cause.position);
  object.channel->take(rowless_round(*object.info, step), step.cause.position);
}

void Database::log_rejections() {
  if (!rejections_.empty())
    append_rows(*objects_.at(std::string(Rejections::kStreamName)), rejections_.take());
}

Position Database::mark() {
  alarms_.ring_until(now());
  log_rejections();
  return take_positions(1);
}

void Database::alter_system(const std::string& name, const std::optional<std::string>& value) {
  server_settings_.set(name, value);
  take_positions(1);
  scheduler_.tune(server_settings_.tuning());
}

void Database::work() {
  alarms_.ring_until(now());
  scheduler_.run_quantum();
  log_rejections();
  if (!std::exchange(has_failures_, false)) return;
  for (const auto& [name, object] : objects_) {
    if (object->query) object->query->release_if_failed();
  }
}

std::optional<std::chrono::microseconds> Database::idle_time() {
  if (scheduler_.has_work() || !rejections_.empty() || has_failures_) return std::chrono::microseconds(0);
  const std::optional<int64_t> next = alarms_.earliest();
  if (!next) return std::nullopt;
  return std::chrono::microseconds(std::clamp<int64_t>(saturating_add(*next, -now()), 0, kMicrosPerDay));
}

int64_t Database::now() {
  now_ = std::max(now_, clock_());
  return now_;
}

}  // namespace weir
