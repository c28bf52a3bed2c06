#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/access/password_hasher.h"
#include "engine/access/privileges.h"
#include "engine/queries/snapshots.h"
#include "engine/sessions/database.h"
#include "engine/sessions/session.h"
#include "engine/writer/transaction.h"

namespace weir {

// What a session's statements share: its settings, its transaction, and its prepared statements and portals.
// Outside a block there is an implicit transaction, which ends at each sync.
class SessionState final : public StatementView {
 public:
  struct OpenPortal {
    std::shared_ptr<Portal> portal;
    bool outlives_transaction = false;
  };

  SessionState(Database& shared, PasswordHasher& hasher, int32_t session_id, Principal user);
  SessionState(const SessionState&) = delete;
  SessionState& operator=(const SessionState&) = delete;
  ~SessionState() override;

  TransactionStatus status() const { return status_; }
  bool in_block() const { return status_ != TransactionStatus::Idle; }
  void begin() { status_ = TransactionStatus::InBlock; }
  // A failed block is rolled back instead, and then this returns false.
  bool commit(std::vector<entry::Define::Start> starts = {});
  void roll_back();
  void fail();
  // Outside a block, commits the writes so far, for a statement that could not see them otherwise.
  void commit_implicit_writes();
  // Throws in a read-only transaction.
  void check_writable(std::string_view statement) const;

  // They show that catalog as this session sees it.
  Names names_in(const Catalog& catalog) const;
  // It takes effect with the transaction.
  void drop_temporary_objects();
  Rows contents_of(const ObjectPtr& table, const RelationInfo& known, const RowPicker& pick) override;
  void add_own_steps(const Object& stream, const RelationInfo& known, std::deque<Batch>& steps) override {
    transaction.add_own_steps(stream, known, steps);
  }

  void add_savepoint(const std::string& name);
  void release_savepoint(const ast::Name& name);
  void roll_back_to_savepoint(const ast::Name& name);

  const Settings& settings() const { return settings_; }
  // With no value it goes back to the session's first. A local change lasts until the transaction ends.
  void set(std::string_view name, const std::optional<std::string>& value, bool is_local);
  void set_initial(std::string_view name, std::string_view value);
  void reset_settings();

  void notify(Notice notice);
  // What it says next may show the log up to that position, or up to its end if that comes first.
  void depend_on(Position position);
  Dependence dependence() const { return {depends_on_}; }

  Database& database;
  PasswordHasher& password_hasher;
  const int32_t id;
  const ObjectId temporary_schema;  // the id that it has, once the session has made a temporary object
  Waker waker = make_waker([] {});
  Transaction transaction;
  const Privileges privileges;
  int64_t transaction_time = 0;  // what now() gives; 0 between transactions
  std::deque<Notice> notices;
  std::map<std::string, std::shared_ptr<const Prepared>> statements;
  std::map<std::string, OpenPortal> portals;

 private:
  // The settings as a rollback, and a commit, would leave them. They are kept from the first SET on.
  struct SettingsUndo {
    Settings before;
    Settings lasting;
  };

  struct Savepoint {
    std::string name;
    Transaction::Mark mark;
    Settings settings;
    std::optional<SettingsUndo> undo;
  };

  SettingsUndo& undo();
  std::vector<Savepoint>::iterator find_savepoint(const ast::Name& name);
  void end_transaction(bool is_committed);

  TransactionStatus status_ = TransactionStatus::Idle;
  Position depends_on_ = 0;
  Settings initial_settings_;
  Settings settings_;
  std::optional<SettingsUndo> undo_;
  std::vector<Savepoint> savepoints_;
  std::optional<SqlError>
      conflict_;  // for which a failed block could not keep the writes before its savepoint
};

}  // namespace weir
