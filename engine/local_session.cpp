#include "engine/local_session.h"

#include <algorithm>

#include "parser/parser.h"

namespace weir {
namespace {

Command plan_statement(Execution& execution, const ast::Statement* statement) {
  if (!statement) return at_once([] { return ""; });
  return std::visit(
      [&]<class Body>(const Body& body) {
        if constexpr (requires { plan_command(execution, body); }) {
          return plan_command(execution, body);
        } else {
          return plan_command(execution, body, statement->text);
        }
      },
      statement->body);
}

bool ends_failed_block(const ast::Statement& statement) {
  using Kind = ast::Transaction::Kind;
  const auto* control = std::get_if<ast::Transaction>(&statement.body);
  return control && (control->kind == Kind::Commit || control->kind == Kind::Rollback ||
                     control->kind == Kind::RollbackTo);
}

bool sets_password(const std::shared_ptr<const ast::Statement>& statement) {
  const auto* role = statement ? std::get_if<ast::DefineRole>(&statement->body) : nullptr;
  return role && role->password;
}

}  // namespace

LocalSession::LocalSession(Database& database, PasswordHasher& hasher, int32_t id, Principal user)
    : state_(database, hasher, id, std::move(user)),
      timeout_(database.runtime.alarms, [this] { interrupt("statement timeout"); }),
      idle_timeout_(database.runtime.alarms,
                    [this] {
                      has_idled_too_long_ = true;
                      (*state_.waker)();
                    }),
      connected_at_(database.runtime.now()),
      listing_(database.sessions.insert(database.sessions.end(), [this] { return report(); })) {}

LocalSession::~LocalSession() {
  on_wake([] {});
  state_.database.sessions.erase(listing_);
}

void LocalSession::note_statement(std::string_view sql, bool has_password) {
  if (has_password) sql = "(a statement that sets a password)";
  constexpr size_t kShownBytes = 1024;
  size_t end = std::min(sql.size(), kShownBytes);
  while (end > 0 && end < sql.size() && (static_cast<uint8_t>(sql[end]) & 0xC0U) == 0x80U) --end;
  last_sql_ = sql.substr(0, end);
}

SessionReport LocalSession::report() const {
  const Settings& settings = state_.settings();
  const char* state = state_.in_block() ? "idle in transaction" : "idle";
  if (status() == TransactionStatus::Failed) state = "idle in transaction (aborted)";
  return {state_.id,
          settings.get("session_authorization").value,
          settings.get("application_name").value,
          current_.expired() ? state : "active",
          last_sql_,
          connected_at_};
}

std::vector<std::shared_ptr<const ast::Statement>> LocalSession::parse(std::string_view sql) {
  idle_timeout_.clear();
  std::vector<std::shared_ptr<const ast::Statement>> statements;
  for (ast::Statement& statement : parse_sql(sql))
    statements.push_back(std::make_shared<const ast::Statement>(std::move(statement)));
  note_statement(sql, std::ranges::any_of(statements, sets_password));
  return statements;
}

std::shared_ptr<Portal> LocalSession::open(std::shared_ptr<const ast::Statement> statement) {
  return make_portal({.statement = std::move(statement)}, {});
}

void LocalSession::prepare(const std::string& name, std::string sql, std::vector<Type> parameters) {
  if (name.empty()) close_statement(name);
  if (state_.statements.contains(name)) {
    throw SqlError(sqlstate::kDuplicatePreparedStatement, "prepared statement \"{}\" already exists", name)
        .with_hint("Close or DEALLOCATE it first.");
  }
  const auto statements = parse(sql);
  if (statements.size() > 1) {
    throw SqlError(sqlstate::kSyntaxError, "cannot insert multiple commands into a prepared statement")
        .with_hint("Send them one at a time.");
  }
  Prepared prepared{std::make_shared<const std::string>(std::move(sql)),
                    statements.empty() ? nullptr : statements[0]};
  refuse_if_failed(prepared.statement.get());

  Execution execution(state_, {std::move(parameters), std::nullopt});
  prepared.columns = plan_statement(execution, prepared.statement.get()).columns;
  std::vector<Type>& types = execution.parameters.types;
  std::ranges::replace(types, Type(TypeId::Unknown), Type(TypeId::Text));
  // An earlier use of a parameter may have been bound before a later one gave it its type.
  if (prepared.columns && !types.empty())
    prepared.columns = plan_statement(execution, prepared.statement.get()).columns;
  prepared.parameters = std::move(types);
  state_.statements[name] = std::make_shared<const Prepared>(std::move(prepared));
}

std::shared_ptr<const Prepared> LocalSession::statement(const std::string& name) {
  idle_timeout_.clear();
  const auto found = state_.statements.find(name);
  if (found != state_.statements.end()) return found->second;
  throw SqlError(sqlstate::kUndefinedPreparedStatement, "prepared statement \"{}\" does not exist", name);
}

std::shared_ptr<Portal> LocalSession::bind(const std::string& name, std::shared_ptr<const Prepared> prepared,
                                           std::vector<Value> parameters) {
  if (name.empty()) close_portal(name);
  if (state_.portals.contains(name))
    throw SqlError(sqlstate::kDuplicateCursor, "portal \"{}\" already exists", name);
  note_statement(*prepared->sql, sets_password(prepared->statement));
  std::shared_ptr<RunningPortal> portal = make_portal(*prepared, std::move(parameters));
  const auto ids_of = [](const std::optional<Schema>& columns) {
    std::vector<TypeId> ids;
    for (const Field& field : columns.value_or(Schema())) ids.push_back(field.type.id);
    return ids;
  };
  if (prepared->columns && ids_of(portal->prepared().columns) != ids_of(prepared->columns)) {
    throw SqlError(sqlstate::kNotSupported, "cached plan must not change result type")
        .with_hint("Prepare the statement again.");
  }
  state_.portals[name] = {portal};
  return portal;
}

std::shared_ptr<Portal> LocalSession::portal(const std::string& name) {
  const auto found = state_.portals.find(name);
  if (found == state_.portals.end())
    throw SqlError(sqlstate::kUndefinedCursor, "portal \"{}\" does not exist", name);
  refuse_if_failed(found->second.portal->prepared().statement.get());
  make_current(found->second.portal);
  return found->second.portal;
}

std::shared_ptr<RunningPortal> LocalSession::make_portal(Prepared prepared, std::vector<Value> parameters) {
  const ast::Statement* statement = prepared.statement.get();
  state_.privileges.require_role();
  refuse_if_failed(statement);
  is_setting_password_ = sets_password(prepared.statement);
  auto portal = std::make_shared<RunningPortal>(
      state_, std::move(prepared), std::move(parameters),
      [&](Execution& execution) { return plan_statement(execution, statement); });
  make_current(portal);
  return portal;
}

void LocalSession::refuse_if_failed(const ast::Statement* statement) const {
  if (status() != TransactionStatus::Failed || !statement || ends_failed_block(*statement)) return;
  throw SqlError(sqlstate::kFailedTransaction,
                 "current transaction is aborted, commands ignored until end of transaction block")
      .with_hint("End it with ROLLBACK.");
}

void LocalSession::make_current(const std::shared_ptr<Portal>& portal) {
  current_ = std::static_pointer_cast<RunningPortal>(portal);
  timeout_.clear();
  idle_timeout_.clear();
  if (const int64_t limit = state_.settings().statement_timeout_micros(); portal && limit > 0)
    timeout_.set(state_.database.runtime.now() + limit);
}

void LocalSession::interrupt(std::string_view cause) {
  const std::shared_ptr<RunningPortal> portal = current_.lock();
  if (!portal) return;
  portal->interrupt(SqlError(sqlstate::kCanceled, "canceling statement due to {}", cause));
  (*state_.waker)();
}

void LocalSession::become_idle() {
  make_current(nullptr);
  is_setting_password_ = false;
  if (const int64_t limit = state_.settings().idle_in_transaction_timeout_micros();
      state_.in_block() && limit > 0)
    idle_timeout_.set(state_.database.runtime.now() + limit);
}

std::optional<SqlError> LocalSession::termination() const {
  if (has_idled_too_long_) {
    return SqlError(sqlstate::kIdleInTransactionTimeout,
                    "terminating connection due to idle-in-transaction timeout");
  }
  // A session that sets the password itself first hears that it has succeeded.
  return is_setting_password_ ? std::nullopt : state_.privileges.expiry();
}

void LocalSession::sync() {
  become_idle();
  if (!state_.in_block()) state_.commit();
  state_.depend_on(kNever);
}

void LocalSession::fail() {
  become_idle();
  state_.fail();
  state_.depend_on(kNever);
}

std::vector<std::pair<std::string, std::string>> LocalSession::take_reported_settings() {
  std::vector<std::pair<std::string, std::string>> changed;
  for (const auto& [key, entry] : state_.settings().own()) {
    if (!entry.is_reported) continue;
    const auto [known, is_new] = reported_.try_emplace(key);
    if (!is_new && known->second == entry.value) continue;
    known->second = entry.value;
    changed.emplace_back(entry.name, entry.value);
  }
  return changed;
}

}  // namespace weir
