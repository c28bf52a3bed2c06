#include "engine/sessions/session_state.h"

#include <algorithm>

#include "engine/sessions/system_tables.h"
#include "planner/definitions.h"

namespace weir {

SessionState::SessionState(Database& shared, PasswordHasher& hasher, int32_t session_id, Principal user)
    : database(shared),
      password_hasher(hasher),
      id(session_id),
      temporary_schema(shared.machine.new_id()),
      transaction(shared.writer),
      privileges(transaction.catalog(), std::move(user)),
      initial_settings_(shared.runtime.settings.current()) {
  initial_settings_.fix("session_authorization", privileges.name());
  initial_settings_.fix("is_superuser", privileges.is_superuser() ? "on" : "off");
  settings_ = initial_settings_;
}

SessionState::~SessionState() {
  portals.clear();
  transaction.roll_back();
  drop_temporary_objects();
  transaction.commit();
}

Names SessionState::names_in(const Catalog& catalog) const {
  Names names(catalog, parse_search_path(settings_.get("search_path").value, privileges.name()),
              temporary_schema);
  names.may_use = [this](const ObjectInfo& schema) {
    return schema.id == temporary_schema || privileges.may_use(schema);
  };
  return names;
}

void SessionState::drop_temporary_objects() {
  if (!transaction.catalog().find(temporary_schema)) return;
  Catalog without = Catalog::over(transaction.catalog());
  drop_with_dependants(without, temporary_schema);
  transaction.define(without.changes());
}

Rows SessionState::contents_of(const ObjectPtr& table, const RelationInfo& known, const RowPicker& pick) {
  return table->info->is_system ? read_system_table(*this, *table->info)
                                : transaction.contents_of(table, known, pick);
}

bool SessionState::commit(std::vector<entry::Define::Start> starts) {
  if (status_ == TransactionStatus::Failed) {
    roll_back();
    return false;
  }
  try {
    transaction.commit(std::move(starts));
  } catch (...) {
    end_transaction(false);
    throw;
  }
  end_transaction(true);
  return true;
}

void SessionState::roll_back() {
  transaction.roll_back();
  end_transaction(false);
}

void SessionState::fail() {
  notices.clear();
  if (!in_block()) return roll_back();
  status_ = TransactionStatus::Failed;
  // Its drafts would go on running, and others would wait for its definitions, until the client ended the
  // block.
  if (transaction.catalog().changes().empty()) return;
  try {
    if (!savepoints_.empty()) return transaction.roll_back_to(savepoints_.back().mark);
  } catch (const SqlError& error) {
    conflict_ = error;
  }
  transaction.roll_back();
}

void SessionState::end_transaction(bool is_committed) {
  status_ = TransactionStatus::Idle;
  transaction_time = 0;
  conflict_.reset();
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
  savepoints_.push_back({name, transaction.mark(), settings_, undo_});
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
    if (conflict_) throw SqlError(*conflict_);
    transaction.roll_back_to(savepoint->mark);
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
  depends_on_ = std::max(depends_on_, std::min(position, database.runtime.storage->logged_through()));
}

void SessionState::notify(Notice notice) {
  if (settings_.wants_notices() || notice.code != sqlstate::kNotice) notices.push_back(std::move(notice));
}

}  // namespace weir
