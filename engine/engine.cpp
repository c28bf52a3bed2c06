#include "engine/engine.h"

#include <sched.h>

#include <algorithm>

#include "engine/access/password_hasher.h"
#include "engine/local_session.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"
#include "engine/sessions/database.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

// When a script or a server ends, it waits so long for a destination.
constexpr auto kPatienceWithSinks = 10s;

void drain_sinks(Database& database) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceWithSinks;
  const auto is_busy = [&](const auto& entry) {
    const Delivery* delivery = database.connectors.delivery_of(*entry.second);
    return delivery && delivery->is_busy(0s);
  };
  database.work_until([&] {
    if (std::ranges::none_of(database.machine.objects(), is_busy) ||
        std::chrono::steady_clock::now() > deadline)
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
  ObjectInfo first = *database_->machine.catalog().find(Catalog::kFirstRoleId);
  first.as<RoleInfo>()->verifier = scram::Verifier::of_password(*options.password).text();
  database_->writer.define({{std::move(first)}});
}

Engine::~Engine() = default;

bool Engine::is_guarded() const { return weir::is_guarded(database_->machine.catalog()); }

std::optional<scram::Verifier> Engine::verifier_of(const std::string& user) const {
  const Catalog& catalog = database_->machine.catalog();
  if (const RoleInfo* role = role_named(catalog, user); role && !role->verifier.empty())
    return scram::Verifier::parse(role->verifier).value();
  if (!is_guarded()) return std::nullopt;
  return scram::Verifier::decoy(user, role_named(catalog, kFirstRole)->verifier);
}

std::optional<Role> Engine::role_of(const std::string& user) const {
  if (const InfoPtr info = database_->machine.catalog().find(Catalog::kRoles, user)) {
    const RoleInfo& role = *info->as<RoleInfo>();
    return Role{role.is_superuser, role.can_log_in, role.verifier, info->id};
  }
  if (is_guarded()) return std::nullopt;
  return Role{.is_superuser = true, .can_log_in = true};
}

std::unique_ptr<Session> Engine::connect(int32_t id, std::string user, bool is_trusted) {
  if (const std::optional<Role> role = role_of(user); !is_trusted && !(role && role->can_log_in)) {
    throw SqlError(sqlstate::kInvalidAuthorization, "role \"{}\" is not permitted to log in", user)
        .with_hint("ALTER ROLE ... LOGIN permits it.");
  }
  const bool names_no_role = !is_trusted && !role_named(database_->machine.catalog(), user);
  return std::make_unique<LocalSession>(
      *database_, *password_hasher_, id,
      Principal{std::move(user), is_trusted || names_no_role, names_no_role});
}

bool Engine::has_user_object(const std::string& name) const {
  return database_->machine.catalog().find(Catalog::kPublicSchema, name) != nullptr;
}

size_t Engine::max_connections() const { return database_->runtime.limits().max_connections; }

std::chrono::microseconds Engine::handshake_timeout() const {
  return std::chrono::microseconds(database_->runtime.limits().handshake_timeout);
}

bool Engine::is_durable(const Dependence& dependence) const {
  return dependence.position <= database_->runtime.durable_through();
}

std::optional<SqlError> Engine::storage_failure() const {
  return database_->durability ? database_->durability->failure() : std::nullopt;
}

void Engine::sync_log() {
  const Dependence all{database_->runtime.storage->logged_through()};
  database_->work_until([&] { return is_durable(all); });
}

void Engine::take_last_checkpoint() {
  database_->connectors.stop_sources(false);
  drain_sinks(*database_);
  Durability* durability = database_->durability.get();
  if (!durability) return;
  database_->work_until([&] { return durability->is_free(); });
  if (durability->has_unsaved_entries() && !durability->folder().is_nearly_full()) {
    durability->start_checkpoint();
    database_->work_until([&] { return durability->is_free(); });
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

bool Engine::favours_writers() const { return weir::favours_writers(database_->runtime); }

void Engine::stop_workers() {
  password_hasher_->stop();
  database_->connectors.stop_threads();
  database_->runtime.scheduler.stop_workers();
  if (database_->durability) database_->durability->stop();
}

void Engine::stop_endless_sources() { database_->connectors.stop_sources(true); }

bool Engine::has_unfinished_sinks() const {
  return std::ranges::any_of(database_->machine.objects(), [&](const auto& entry) {
    const Object& object = *entry.second;
    if (object.info->kind != ObjectKind::Sink) return false;
    const Query& query = *object.query;
    const Delivery* delivery = database_->connectors.delivery_of(object);
    return (!query.is_finished() && !query.failure() && will_finish(query)) ||
           (delivery && delivery->is_busy(kPatienceWithSinks));
  });
}

std::optional<SqlError> Engine::undelivered_rows() const {
  for (const auto& [id, object] : database_->machine.objects()) {
    const Delivery* delivery = database_->connectors.delivery_of(*object);
    if (!delivery) continue;
    const ConnectorReport report = delivery->report();
    const std::optional<SqlError>& why = object->query->failure() ? object->query->failure() : report.trouble;
    if (object->query->failure() || (report.lag > 0 && !database_->durability))
      return SqlError(sqlstate::kIoError, "sink \"{}\" has not delivered all its rows{}", object->info->name,
                      why ? ": " + why->message : "");
  }
  return std::nullopt;
}

}  // namespace weir
