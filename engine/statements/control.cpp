#include "engine/statements/commit.h"

// Transaction control, SET, ALTER SYSTEM, and the housekeeping that drivers and pools send.
namespace weir {
namespace {

void set_modes(SessionState& session, const ast::Transaction& control, const std::string& prefix) {
  const bool is_local = prefix.empty();
  try {
    if (!control.isolation.text.empty())
      session.set(prefix + "transaction_isolation", control.isolation.text, is_local);
  } catch (SqlError& error) {
    throw SqlError(sqlstate::kNotSupported, "isolation level {} is not supported", control.isolation.text)
        .at(control.isolation.offset)
        .with_hint(error.hint);
  }
  if (control.read_only)
    session.set(prefix + "transaction_read_only", *control.read_only ? "on" : "off", is_local);
}

void require_block(const SessionState& session, std::string_view statement) {
  if (session.in_block()) return;
  throw SqlError(sqlstate::kNoActiveTransaction, "{} can only be used in transaction blocks", statement)
      .with_hint("Send BEGIN first.");
}

void warn_outside_block(SessionState& session) {
  if (!session.in_block())
    session.notify(Notice(sqlstate::kNoActiveTransaction, "there is no transaction in progress"));
}

Job<std::string> run_commit(Execution& execution) {
  warn_outside_block(execution.session);
  const bool is_committed = co_await commit_block(execution);
  co_return is_committed ? "COMMIT" : "ROLLBACK";
}

std::string run_control(SessionState& session, const ast::Transaction& control) {
  using Kind = ast::Transaction::Kind;
  if (control.kind == Kind::Rollback) warn_outside_block(session);
  switch (control.kind) {
    case Kind::Begin:
      if (session.in_block())
        session.notify(Notice(sqlstate::kActiveTransaction, "there is already a transaction in progress"));
      if (session.settings().is_on("default_transaction_read_only"))
        session.set("transaction_read_only", "on", true);
      set_modes(session, control, "");
      session.transaction.release_row_claims();
      session.begin();
      return "BEGIN";
    case Kind::Commit: WEIR_UNREACHABLE();
    case Kind::Rollback: session.roll_back(); return "ROLLBACK";
    case Kind::Savepoint:
      require_block(session, "SAVEPOINT");
      session.add_savepoint(control.savepoint.text);
      return "SAVEPOINT";
    case Kind::Release:
      require_block(session, "RELEASE SAVEPOINT");
      session.release_savepoint(control.savepoint);
      return "RELEASE";
    case Kind::RollbackTo:
      require_block(session, "ROLLBACK TO SAVEPOINT");
      session.roll_back_to_savepoint(control.savepoint);
      return "ROLLBACK";
    case Kind::SetMode: set_modes(session, control, ""); return "SET";
    case Kind::SetDefaultMode: break;
  }
  set_modes(session, control, "default_");
  return "SET";
}

// The one of that name, or with no name all but the unnamed one, which may be the statement that is running.
template <class Map>
void release_from(Map& held, const ast::Name& name, sqlstate::Code missing, std::string_view kind) {
  if (name.text.empty()) {
    std::erase_if(held, [](const auto& entry) { return !entry.first.empty(); });
  } else if (held.erase(name.text) == 0) {
    throw SqlError(missing, "{} \"{}\" does not exist", kind, name.text)
        .at(name.offset)
        .with_hint("It may have been closed already.");
  }
}

void run_release(SessionState& session, const ast::Release& release) {
  using Kind = ast::Release::Kind;
  const bool is_everything = release.kind == Kind::Everything;
  if (is_everything && session.in_block()) {
    throw SqlError(sqlstate::kActiveTransaction, "DISCARD ALL cannot run inside a transaction block")
        .with_hint("End the transaction first.");
  }
  if (is_everything || release.kind == Kind::Cursor)
    release_from(session.portals, release.name, sqlstate::kUndefinedCursor, "cursor");
  if (is_everything || release.kind == Kind::PreparedStatement) {
    release_from(session.statements, release.name, sqlstate::kUndefinedPreparedStatement,
                 "prepared statement");
  }
  if (is_everything || release.kind == Kind::TemporaryObjects) session.drop_temporary_objects();
  if (is_everything) session.reset_settings();
}

}  // namespace

Command plan_command(Execution& execution, const ast::Transaction& control) {
  if (control.kind == ast::Transaction::Kind::Commit) return {std::nullopt, run_commit(execution)};
  return at_once([&] { return run_control(execution.session, control); });
}

Command plan_command(Execution& execution, const ast::Set& set) {
  return at_once([&] {
    try {
      if (set.name.text == "all") {
        execution.session.reset_settings();
      } else {
        execution.session.set(set.name.text, set.value, set.local);
      }
    } catch (SqlError& error) {
      error.offset = set.name.offset;
      throw;
    }
    return set.value ? "SET" : "RESET";
  });
}

Command plan_command(Execution& execution, const ast::AlterSystem& alter) {
  return at_once([&] {
    execution.session.privileges.require_superuser("ALTER SYSTEM");
    if (execution.session.in_block()) {
      throw SqlError(sqlstate::kActiveTransaction, "ALTER SYSTEM cannot run inside a transaction block")
          .with_hint("End the transaction first.");
    }
    try {
      execution.database.writer.write(
          execution.runtime.settings.change(alter.setting.name.text, alter.setting.value));
    } catch (SqlError& error) {
      error.offset = alter.setting.name.offset;
      throw;
    }
    execution.database.keep_within_memory();
    return "ALTER SYSTEM";
  });
}

Command plan_command(Execution& execution, const ast::Release& release) {
  return at_once([&] {
    run_release(execution.session, release);
    return release.tag;
  });
}

}  // namespace weir
