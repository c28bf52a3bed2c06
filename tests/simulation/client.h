#pragma once

#include <deque>

#include "engine/engine.h"
#include "tests/simulation/checks.h"

namespace weir::simulation {

// The values of a row, with commas between them.
std::string line_of(const Rows& rows, size_t row);

// Runs scripts a little at a time, and sees their results no sooner than a server would send them.
class Client {
 public:
  Client(Engine& engine, int32_t id);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // It must not be busy. `on_acknowledged` is called once the client has seen that the script has succeeded.
  void send(const std::string& sql, std::function<void()> on_acknowledged = [] {});
  bool is_busy() const { return !script_.empty(); }
  bool is_answered() const { return script_.empty() && unseen_.empty(); }
  // Returns whether it had anything to do.
  bool take_turn();
  // Ends the session wherever it is. What the client has seen stays.
  void close();
  bool is_closed() const { return !session_; }

  Lines rows;
  std::optional<SqlError> error;  // of the last script

 private:
  struct Unseen {
    Dependence dependence;
    std::function<void()> see;
  };

  void advance();

  Engine& engine_;
  int32_t id_;
  std::unique_ptr<Session> session_;
  std::deque<std::shared_ptr<const ast::Statement>> script_;
  std::function<void()> on_acknowledged_;
  std::shared_ptr<Portal> portal_;
  std::deque<Unseen> unseen_;
  bool is_awake_ = false;
};

// With the environment variable WEIR_TRACE, it prints the line.
void trace(std::string_view line);

}  // namespace weir::simulation
