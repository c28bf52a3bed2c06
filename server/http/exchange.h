#pragma once

#include <deque>

#include "engine/engine.h"
#include "server/dialogue.h"
#include "server/http/json.h"
#include "server/http/request.h"
#include "server/http/response.h"

namespace weir::http {

class Login;
class SignIns;

// Where an exchange gets its request's body, and puts its answer.
class Wire {
 public:
  virtual ~Wire() = default;

  // More of the body, unpacked. It is empty only if the client has sent no more so far.
  virtual std::string take_body() = 0;
  virtual bool has_whole_body() const = 0;
  // Adds to `body`, and says what is needed next, until it is whole. Throws 54000 past `most_bytes`.
  std::optional<Need> gather_body(std::string& body, size_t most_bytes);

  // Each ends the exchange: the first at once, and the others when its step says Need::Close.
  virtual void respond(const Response& response) = 0;
  virtual std::string& start_endless_response(std::string_view type) = 0;
  // From then on, all that the client sends counts as the body.
  virtual std::string& switch_protocols(std::string headers) = 0;
};

// The work on one request.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // It may throw.
  virtual Need step() = 0;
  // The client's own SQL, into which errors point.
  virtual std::string_view sql() const { return {}; }
  // Of any sessions that it has opened itself.
  virtual Dependence dependence() const { return {}; }

  // These two are for an endless response. The first tells the client why it ends.
  virtual void report(const SqlError& /*error*/) {}
  virtual void keep_alive() {}
};

// Runs statements in turn.
class Script {
 public:
  explicit Script(Session& session) : session_(session) {}

  void add(std::string_view sql);
  // With the values of its parameters, as a JSON array. If it has any, it must be one statement.
  void add(const std::string& sql, std::string_view parameters);
  // Whether it has a SUBSCRIBE with no UNTIL NOW.
  bool is_endless() const;

  bool is_over() const { return !portal_ && waiting_.empty(); }
  // Of the statement that `next` is of. It is not over.
  Portal& portal();
  Event next();
  // For when it is over, and its session is about to end. Throws 25001 if it has left a block open.
  void require_no_transaction() const;

 private:
  Session& session_;
  std::deque<std::shared_ptr<const ast::Statement>> waiting_;
  std::shared_ptr<Portal> portal_;
};

// The last part of a path, as SQL. It is an object's whole name if one has it, and else may begin with a
// schema.
std::string quote_object(const Engine& engine, std::string_view name);

// The routes that have a session of their own. `name` is as quote_object gives it.
std::unique_ptr<Exchange> query_exchange(Session& session, Wire& wire);
std::unique_ptr<Exchange> ingest_exchange(Session& session, Wire& wire, const Request& request,
                                          std::string_view name);
std::unique_ptr<Exchange> subscribe_exchange(Session& session, Wire& wire, const Request& request,
                                             std::string_view name);
std::unique_ptr<Exchange> metrics_exchange(Session& session, Wire& wire);

// The routes that find out for themselves who the user is.
std::unique_ptr<Exchange> sign_in_exchange(Gatekeeper& gatekeeper, Login& login, SignIns& sign_ins,
                                           Wire& wire);
Response sign_in_response(SignIns& sign_ins, const Request& request);
std::unique_ptr<Exchange> socket_exchange(Gatekeeper& gatekeeper, SignIns& sign_ins, Wire& wire,
                                          const Request& request);

}  // namespace weir::http
