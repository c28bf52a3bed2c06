#include "engine/sessions/database.h"

#include <algorithm>
#include <thread>

#include "engine/durability/backup.h"
#include "engine/durability/recovery.h"
#include "engine/queries/memory_budget.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"
#include "engine/sessions/system_tables.h"
#include "upgrade/upgrade.h"

namespace weir {
namespace {

std::unique_ptr<DataFolder> open_folder(Runtime& runtime, const EngineOptions& options) {
  if (!options.data) return nullptr;
  auto folder = std::make_unique<DataFolder>(
      DataFolder::Options{*options.data, options.file_system ? options.file_system : real_file_system(),
                          [&runtime] { return runtime.new_seed(); }, options.wake, options.report});
  Catalog built_in;
  for (ObjectInfo& table : system_tables()) built_in.put(std::move(table));
  upgrade_folder(*folder, built_in);
  return folder;
}

std::unique_ptr<Durability> attach_disk(Runtime& runtime, DataFolder* folder) {
  if (!folder) return nullptr;
  auto durability = std::make_unique<Durability>(runtime, *folder);
  runtime.storage = durability.get();
  return durability;
}

}  // namespace

Database::Database(const EngineOptions& options)
    : runtime(options),
      folder(open_folder(runtime, options)),
      durability(attach_disk(runtime, folder.get())),
      machine(runtime, system_tables()),
      has_replayed_(recover_and_start_clock(options)) {
  writer.on_objects_changed = [this](const std::vector<ObjectPtr>& changed) {
    for (const ObjectPtr& object : changed) connectors.follow(object);
  };
  if (!durability) return;
  durability->start(writer, has_replayed_);
  if (Backup::is_marked(*folder)) pause_sinks_of_backup();
  for (const InfoPtr& info : machine.catalog().in_order()) {
    if (const ObjectPtr object = machine.find(info->id)) resume(object);
  }
}

bool Database::recover_and_start_clock(const EngineOptions& options) {
  const bool has_replayed = durability && recover(runtime, machine, *durability);
  runtime.start_clock(options.clock);
  return has_replayed;
}

// The server that made the backup may still be writing to their destinations.
void Database::pause_sinks_of_backup() {
  entry::Define pauses;
  for (const auto& [id, sink] : machine.objects()) {
    if (sink->info->kind != ObjectKind::Sink || !sink->channel || sink->query->is_paused()) continue;
    pauses.put.emplace_back(*sink->info).as<QueryInfo>()->paused_at = runtime.last_position;
    folder->report(fmt::format("sink \"{}\" is paused, since this folder is a backup: RESUME starts it",
                               sink->info->name));
  }
  writer.define(std::move(pauses));
  durability->log().submit();
  folder->finish_jobs();
  folder->take_news();
  if (runtime.durable_through() >= durability->logged_through()) Backup::unmark(*folder);
}

void Database::resume(const ObjectPtr& object) {
  // The time that the server was down is not time that the stream was idle.
  if (object->time) object->time->break_silence(runtime.now());
  connectors.follow(object);
  if (const SqlError* failure = connectors.failure_of(*object))
    folder->report(
        fmt::format("the connector of \"{}\" has failed: {}", object->info->name, failure->message));
  if (!object->query || object->query->failure()) return;

  Query& query = *object->query;
  query.check_files();
  query.refresh();
  if (query.failure()) folder->report(query.failure()->message);
  if (query.state() == Query::State::Unrestored) folder->report(query.obstacle()->message);
  // Its readers learn of held changes and of failing rows with its next round.
  Object* base = object->channel && (object->channel->holds_changes() || query.failing_row())
                     ? live_base_of(query)
                     : nullptr;
  if (base) writer.log_empty_round(*base);
}

void Database::keep_within_memory() {
  if (runtime.caches.used() > 0 && !has_room_for_cache(runtime, 0)) {
    for (const auto& [id, object] : machine.objects()) {
      if (object->channel && !object->info->is_stream) object->channel->contents().drop_key_order();
    }
  }
  enforce_memory_limits(runtime);
}

void Database::work() {
  // The disk works on what has been logged while the queries do.
  if (durability) durability->work();
  runtime.alarms.ring_until(runtime.now());
  runtime.scheduler.run_quantum();
  keep_within_memory();
  writer.log_rejections();
  writer.log_failures();
  if (durability) durability->work();
}

std::optional<std::chrono::microseconds> Database::idle_time() {
  if (runtime.scheduler.has_work() || !runtime.rejections.empty() || runtime.has_failed_queries ||
      runtime.is_short_of_memory || (durability && durability->has_work()))
    return std::chrono::microseconds(0);
  const std::optional<int64_t> next = runtime.alarms.earliest();
  if (!next) return std::nullopt;
  return std::chrono::microseconds(
      std::clamp<int64_t>(saturating_add(*next, -runtime.now()), 0, kMicrosPerDay));
}

void Database::work_until(const std::function<bool()>& is_done) {
  while (!is_done()) {
    if (durability && durability->failure()) throw SqlError(*durability->failure());
    if (durability && durability->log().is_stalled())
      throw SqlError(sqlstate::kDiskFull, "could not write the log: the disk is full");
    work();
    if (idle_time() == std::chrono::microseconds(0)) continue;
    if (folder) folder->finish_jobs();
    std::this_thread::yield();
  }
}

}  // namespace weir
