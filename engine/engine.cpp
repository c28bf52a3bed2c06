#include "engine/engine.h"

#include <sched.h>

#include <algorithm>

#include "engine/access/password_hasher.h"
#include "engine/connectors/delivery.h"
#include "engine/durability/durability.h"
#include "engine/local_session.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

// When a script or a server ends, it waits so long for a destination.
constexpr auto kPatienceWithSinks = 10s;

void drain_sinks(Database& database) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceWithSinks;
  const auto is_busy = [](const auto& entry) {
    return entry.second->delivery && entry.second->delivery->is_busy(0s);
  };
  database.work_until([&] {
    if (std::ranges::none_of(database.objects(), is_busy) || std::chrono::steady_clock::now() > deadline)
      return true;
    if (database.idle_time() != 0us) std::this_thread::sleep_for(1ms);
    return false;
  });
}

}  // namespace

size_t default_threads() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::min<size_t>(CPU_COUNT(&cores), kMostThreads)
                                                         : 1;
}

Engine::Engine(const EngineOptions& options)
    : database_(std::make_unique<Database>(options)),
      password_hasher_(std::make_unique<PasswordHasher>(options.file_system, options.wake)) {
  if (!options.password) return;
  Role first = database_->roles().find(kFirstRole)->second;
  first.verifier = scram::Verifier::of_password(*options.password).text();
  database_->set_role(std::string(kFirstRole), first);
}

Engine::~Engine() = default;

bool Engine::is_guarded() const { return weir::is_guarded(database_->roles()); }

std::optional<scram::Verifier> Engine::verifier_of(const std::string& user) const {
  const Roles& roles = database_->roles();
  if (const auto role = roles.find(user); role != roles.end() && !role->second.verifier.empty())
    return scram::Verifier::parse(role->second.verifier).value();
  if (!is_guarded()) return std::nullopt;
  return scram::Verifier::decoy(user, roles.find(kFirstRole)->second.verifier);
}

std::optional<Role> Engine::role_of(const std::string& user) const {
  if (const auto role = database_->roles().find(user); role != database_->roles().end()) return role->second;
  if (is_guarded()) return std::nullopt;
  return Role{.is_superuser = true, .can_log_in = true};
}

std::unique_ptr<Session> Engine::connect(int32_t id, std::string user, bool is_trusted) {
  if (const std::optional<Role> role = role_of(user); !is_trusted && !(role && role->can_log_in)) {
    throw SqlError(sqlstate::kInvalidAuthorization, "role \"{}\" is not permitted to log in", user)
        .with_hint("ALTER ROLE ... LOGIN permits it.");
  }
  const bool names_no_role = !is_trusted && !database_->roles().contains(user);
  return std::make_unique<LocalSession>(
      *database_, *password_hasher_, id,
      Principal{std::move(user), is_trusted || names_no_role, names_no_role});
}

bool Engine::has_user_object(const std::string& name) const {
  const std::shared_ptr<const ObjectInfo> object = database_->find(name);
  return object && !object->is_system;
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
  for (const auto& [name, object] : database_->objects()) object->stop_reading();
  drain_sinks(*database_);
  Durability* durability = database_->durability();
  if (!durability) return;
  database_->work_until([&] { return database_->can_begin_query(); });
  if (durability->has_unsaved_entries() && !durability->folder().is_nearly_full()) {
    durability->start_checkpoint();
    database_->work_until([&] { return !durability->is_saving(); });
  }
  sync_log();
  durability->folder().finish_jobs();
}

void Engine::work() {
  password_hasher_->announce();
  database_->work();
}

std::optional<std::chrono::microseconds> Engine::idle_time() const {
  return password_hasher_->has_news() ? 0us : database_->idle_time();
}

bool Engine::favours_writers() const { return database_->favours_writers(); }

void Engine::stop_workers() {
  password_hasher_->stop();
  database_->errands().close_all();
  database_->scheduler().stop_workers();
  if (database_->durability()) database_->durability()->stop();
}

void Engine::stop_endless_sources() {
  for (const auto& [name, object] : database_->objects()) {
    if (object->source && !object->source->is_finite()) object->stop_reading();
  }
}

bool Engine::has_unfinished_sinks() const {
  return std::ranges::any_of(database_->objects(), [](const auto& entry) {
    const Object& object = *entry.second;
    if (object.info->kind != ObjectKind::Sink) return false;
    const Query& query = *object.query;
    return (!query.is_finished() && !query.failure() && will_finish(query)) ||
           (object.delivery && object.delivery->is_busy(kPatienceWithSinks));
  });
}

std::optional<SqlError> Engine::undelivered_rows() const {
  for (const auto& [name, object] : database_->objects()) {
    if (!object->delivery) continue;
    const LinkReport report = object->delivery->report();
    const std::optional<SqlError>& why = object->query->failure() ? object->query->failure() : report.trouble;
    if (object->query->failure() || (report.lag > 0 && !database_->durability()))
      return SqlError(sqlstate::kIoError, "sink \"{}\" has not delivered all its rows{}", name,
                      why ? ": " + why->message : "");
  }
  return std::nullopt;
}

}  // namespace weir
