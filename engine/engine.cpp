#include "engine/engine.h"

#include <sched.h>

#include <algorithm>

#include "engine/local_session.h"
#include "engine/runtime/query.h"

namespace weir {

size_t default_threads() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min<size_t>(CPU_COUNT(&cores), kMostThreads)
                                                         : 1;
}

Engine::Engine(const EngineOptions& options) : database_(std::make_unique<Database>(options)) {}
Engine::~Engine() = default;

std::unique_ptr<Session> Engine::connect(int32_t id, std::string user) {
  return std::make_unique<LocalSession>(*database_, id, std::move(user));
}

void Engine::work() { database_->work(); }

std::optional<std::chrono::microseconds> Engine::idle_time() const { return database_->idle_time(); }

void Engine::stop_workers() { database_->scheduler().stop_workers(); }

bool Engine::has_unfinished_sinks() const {
  return std::ranges::any_of(database_->objects(), [](const auto& entry) {
    const Query* query = entry.second->query.get();
    return entry.second->sink && !query->is_finished() && !query->failure() && query->will_finish();
  });
}

}  // namespace weir
