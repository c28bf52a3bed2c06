#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/statements/running_portal.h"

namespace weir {

// The engine's side of the Session interface.
class LocalSession final : public Session {
 public:
  LocalSession(Database& database, PasswordHasher& hasher, int32_t id, Principal user);
  ~LocalSession() override;

  void on_wake(std::function<void()> wake) override { *state_.waker = std::move(wake); }

  std::vector<std::shared_ptr<const ast::Statement>> parse(std::string_view sql) override;
  std::shared_ptr<Portal> open(std::shared_ptr<const ast::Statement> statement) override;

  void prepare(const std::string& name, std::string sql, std::vector<Type> parameters) override;
  std::shared_ptr<const Prepared> statement(const std::string& name) override;
  void close_statement(const std::string& name) override { state_.statements.erase(name); }
  std::shared_ptr<Portal> bind(const std::string& name, std::shared_ptr<const Prepared> prepared,
                               std::vector<Value> parameters) override;
  std::shared_ptr<Portal> portal(const std::string& name) override;
  void close_portal(const std::string& name) override { state_.portals.erase(name); }

  void sync() override;
  void fail() override;
  void cancel() override { interrupt("user request"); }
  TransactionStatus status() const override { return state_.status(); }
  std::optional<SqlError> termination() const override;
  Dependence dependence() const override { return state_.dependence(); }

  void set_initial(std::string_view name, std::string_view value) override {
    state_.set_initial(name, value);
  }
  std::vector<std::pair<std::string, std::string>> take_reported_settings() override;
  const TimeZone& time_zone() const override { return state_.settings().zone(); }

 private:
  void refuse_if_failed(const ast::Statement* statement) const;
  std::shared_ptr<RunningPortal> make_portal(Prepared prepared, std::vector<Value> parameters);
  // The client is about to run this portal, so it is the one that a cancel or a time-out ends.
  void make_current(const std::shared_ptr<Portal>& portal);
  // The session waits for its client.
  void become_idle();
  void interrupt(std::string_view cause);
  void note_statement(std::string_view sql, bool has_password);
  SessionReport report() const;

  SessionState state_;
  std::weak_ptr<RunningPortal> current_;
  Alarm timeout_;
  Alarm idle_timeout_;
  bool has_idled_too_long_ = false;
  bool is_setting_password_ = false;  // from such a statement to the next sync
  std::map<std::string, std::string> reported_;
  int64_t connected_at_;
  std::string last_sql_;  // its start
  SessionList::iterator listing_;
};

}  // namespace weir
