#include "engine/engine.h"

#include <sched.h>

#include <algorithm>

#include "engine/durability/durability.h"
#include "engine/local_session.h"
#include "engine/runtime/query.h"

namespace weir {

size_t default_threads() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min<size_t>(CPU_COUNT(&cores), kMostThreads)
                                                         : 1;
}

Engine::Engine(const EngineOptions& options) : database_(std::make_unique<Database>(options)) {
  if (!options.password) return;
  Role first = database_->roles().find(kFirstRole)->second;
  first.verifier = scram::Verifier::of_password(*options.password).text();
  database_->set_role(std::string(kFirstRole), first);
}

Engine::~Engine() = default;

bool Engine::is_guarded() const { return !database_->roles().find(kFirstRole)->second.verifier.empty(); }

std::optional<scram::Verifier> Engine::verifier_of(const std::string& user) const {
  const Roles& roles = database_->roles();
  if (const auto role = roles.find(user); role != roles.end() && !role->second.verifier.empty())
    return scram::Verifier::parse(role->second.verifier).value();
  if (!is_guarded()) return std::nullopt;
  return scram::Verifier::decoy(user, roles.find(kFirstRole)->second.verifier);
}

std::unique_ptr<Session> Engine::connect(int32_t id, std::string user, bool is_trusted) {
  const auto role = database_->roles().find(user);
  const bool is_known = role != database_->roles().end();
  if (!is_trusted && (is_known ? !role->second.can_log_in : is_guarded())) {
    throw SqlError(sqlstate::kInvalidAuthorization, "role \"{}\" is not permitted to log in", user)
        .with_hint("ALTER ROLE ... LOGIN permits it.");
  }
  return std::make_unique<LocalSession>(*database_, id, Principal{std::move(user), is_trusted || !is_known});
}

size_t Engine::max_connections() const { return database_->limits().max_connections; }

std::chrono::microseconds Engine::handshake_timeout() const {
  return std::chrono::microseconds(database_->limits().handshake_timeout);
}

bool Engine::is_durable(const Dependence& dependence) const {
  return dependence.position <= database_->durable_through();
}

std::optional<SqlError> Engine::storage_failure() const {
  return database_->durability() ? database_->durability()->failure() : std::nullopt;
}

void Engine::sync_log() {
  const Dependence all{database_->logged_through()};
  database_->work_until([&] { return is_durable(all); });
}

void Engine::take_last_checkpoint() {
  Durability* durability = database_->durability();
  if (!durability) return;
  for (const auto& [name, object] : database_->objects()) object->pump.reset();
  database_->work_until([&] { return database_->can_begin_query(); });
  if (durability->has_unsaved_entries()) {
    durability->start_checkpoint();
    database_->work_until([&] { return !durability->is_saving(); });
  }
  sync_log();
  durability->folder().finish_jobs();
}

void Engine::work() { database_->work(); }

std::optional<std::chrono::microseconds> Engine::idle_time() const { return database_->idle_time(); }

void Engine::stop_workers() {
  database_->scheduler().stop_workers();
  if (database_->durability()) database_->durability()->stop();
}

bool Engine::has_unfinished_sinks() const {
  return std::ranges::any_of(database_->objects(), [](const auto& entry) {
    const Query* query = entry.second->query.get();
    return entry.second->sink && !query->is_finished() && !query->failure() && query->will_finish();
  });
}

}  // namespace weir
