#include "engine/sessions/session_state.h"

#include <algorithm>

namespace weir {

SessionState::SessionState(Database& shared, PasswordHasher& hasher, int32_t session_id, Principal user)
    : database(shared),
      password_hasher(hasher),
      id(session_id),
      privileges(shared, std::move(user)),
      transaction(shared),
      initial_settings_(shared.settings().current()) {
  initial_settings_.fix("session_authorization", privileges.principal().name);
  initial_settings_.fix("is_superuser", privileges.is_superuser() ? "on" : "off");
  settings_ = initial_settings_;
}

bool SessionState::commit() {
  if (status_ == TransactionStatus::Failed) {
    roll_back();
    return false;
  }
  try {
    transaction.commit();
  } catch (...) {
    end_transaction(false);
    throw;
  }
  end_transaction(true);
  return true;
}

void SessionState::roll_back() {
  transaction.roll_back_to(0);
  end_transaction(false);
}

void SessionState::fail() {
  notices.clear();
  if (in_block()) {
    status_ = TransactionStatus::Failed;
  } else {
    roll_back();
  }
}

void SessionState::end_transaction(bool is_committed) {
  status_ = TransactionStatus::Idle;
  transaction_time = 0;
  savepoints_.clear();
  if (undo_) settings_ = std::move(is_committed ? undo_->lasting : undo_->before);
  undo_.reset();
  std::erase_if(portals, [](const auto& entry) { return !entry.second.outlives_transaction; });
}

void SessionState::commit_implicit_writes() {
  if (!in_block()) transaction.commit();
}

void SessionState::check_writable(std::string_view statement) const {
  if (!settings_.is_on(in_block() ? "transaction_read_only" : "default_transaction_read_only")) return;
  throw SqlError(sqlstate::kReadOnlyTransaction, "cannot execute {} in a read-only transaction", statement)
      .with_hint("Start one with BEGIN READ WRITE.");
}

void SessionState::add_savepoint(const std::string& name) {
  savepoints_.push_back({name, transaction.write_count(), settings_, undo_});
}

std::vector<SessionState::Savepoint>::iterator SessionState::find_savepoint(const ast::Name& name) {
  const auto found = std::ranges::find(savepoints_.rbegin(), savepoints_.rend(), name.text, &Savepoint::name);
  if (found != savepoints_.rend()) return std::prev(found.base());
  throw SqlError(sqlstate::kUndefinedSavepoint, "savepoint \"{}\" does not exist", name.text)
      .at(name.offset)
      .with_hint("SAVEPOINT makes one, which lasts until it is released or the transaction ends.");
}

void SessionState::release_savepoint(const ast::Name& name) {
  savepoints_.erase(find_savepoint(name), savepoints_.end());
}

void SessionState::roll_back_to_savepoint(const ast::Name& name) {
  const auto savepoint = find_savepoint(name);
  try {
    transaction.roll_back_to(savepoint->write_count);
  } catch (const SqlError& error) {
    savepoints_.clear();
    throw SqlError(sqlstate::kSerializationFailure,
                   "could not serialize access: another transaction has changed the same rows")
        .with_detail(error.detail)
        .with_hint("ROLLBACK, and run the transaction again.");
  }
  settings_ = savepoint->settings;
  undo_ = savepoint->undo;
  savepoints_.erase(savepoint + 1, savepoints_.end());
  status_ = TransactionStatus::InBlock;
}

SessionState::SettingsUndo& SessionState::undo() {
  if (!undo_) undo_ = {settings_, settings_};
  return *undo_;
}

void SessionState::set(std::string_view name, const std::optional<std::string>& value, bool is_local) {
  const std::string& chosen = value ? *value : initial_settings_.get(name).value;
  SettingsUndo& kept = undo();
  settings_.set(name, chosen);
  if (!is_local && !name.starts_with("transaction_")) kept.lasting.set(name, chosen);
}

void SessionState::set_initial(std::string_view name, std::string_view value) {
  initial_settings_.set(name, value);
  settings_ = initial_settings_;
}

void SessionState::reset_settings() {
  undo().lasting = initial_settings_;
  settings_ = initial_settings_;
}

void SessionState::depend_on(Position position) {
  if (!settings_.waits_for_disk()) return;
  depends_on_ = std::max({depends_on_, std::min(position, database.logged_through()), database.barrier()});
}

void SessionState::notify(Notice notice) {
  if (settings_.wants_notices() || notice.code != sqlstate::kNotice) notices.push_back(std::move(notice));
}

}  // namespace weir
