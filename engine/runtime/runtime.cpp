#include "engine/runtime/runtime.h"

#include "common/limits.h"
#include "engine/runtime/connector_host.h"

namespace weir {
namespace {

// Every lane sees every step, so more of them cost more than they gain.
constexpr size_t kMostLanes = 8;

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

Runtime::Runtime(const EngineOptions& options)
    : files(file_access(options)),
      has_file_access(options.file_root || options.any_file),
      standard_input(options.standard_input),
      standard_output(options.standard_output),
      connector_host(options.connector_host),
      settings(options.settings, options.threads),
      memory([this, wake = options.wake] {
        if (!is_short_of_memory.exchange(true)) wake();
      }),
      scheduler({options.threads, settings.tuning(), options.stopwatch ? options.stopwatch : steady_nanos,
                 options.wake, options.stand_in}),
      lanes_(options.lanes.value_or(std::min(scheduler.threads(), kMostLanes))),
      seeds_(options.seed ? *options.seed : std::random_device()()) {
  follow_settings();
}

int64_t Runtime::now() {
  if (clock_) move_clock_to(clock_());
  return now_;
}

void Runtime::start_clock(std::function<int64_t()> clock) {
  clock_ = clock ? std::move(clock) : system_clock;
}

void Runtime::follow_settings() {
  scheduler.tune(settings.tuning());
  memory.set_limit(limits().memory_limit);
}

bool Runtime::is_host_connector(std::string_view name) const {
  return connector_host && connector_host->name() == name;
}

Retention Runtime::default_retention() const {
  return {.micros = 7 * kMicrosPerDay,
          .bytes = storage->blocks() ? 10 * limits::kGiB : 256 * limits::kMiB,
          .has_default_age = true,
          .has_default_bytes = true};
}

Position Runtime::durable_through() const {
  const Position synced = storage->synced_through();
  return synced == storage->logged_through() ? last_position : synced;
}

void Runtime::check_disk_room(size_t bytes) const {
  if (storage->has_room(bytes)) return;
  throw SqlError(sqlstate::kDiskFull, "the disk is nearly full: less than min_free_disk, {}, would be left",
                 size_text(limits().min_free_disk))
      .with_hint("Free some space, DROP a stream, or shorten its retention.");
}

}  // namespace weir
