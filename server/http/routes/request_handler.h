#pragma once

#include <deque>

#include "engine/engine.h"
#include "server/base/protocol_handler.h"
#include "server/http/protocol/request.h"
#include "server/http/protocol/response.h"
#include "server/http/routes/json.h"

namespace weir::http {

class Authenticator;
class TokenStore;

// One request and its response, as a handler sees the connection.
class Exchange {
 public:
  virtual ~Exchange() = default;

  // The next part of the body, decompressed. Empty only if the client has sent no more so far.
  virtual std::string take_body() = 0;
  virtual bool has_whole_body() const = 0;
  // Appends what has come to `body`. Returns what is needed next, or none once the body is whole. Throws
  // 54000 past `most_bytes`.
  std::optional<Need> gather_body(std::string& body, size_t most_bytes);

  // A handler answers in one of three ways. `respond` ends the exchange at once. The other two return the
  // buffer to write to, and the exchange lasts until the handler's `step` returns Need::Close.
  virtual void respond(const Response& response) = 0;
  virtual std::string& start_endless_response(std::string_view type) = 0;
  // After the switch, all that the client sends counts as the body.
  virtual std::string& switch_protocols(std::string headers) = 0;
};

// Serves one request, a little at a time.
class RequestHandler {
 public:
  virtual ~RequestHandler() = default;

  // Does one small piece of work. An exception becomes an error response, or goes to `report`.
  virtual Need step() = 0;
  // The client's own SQL, into which errors point.
  virtual std::string_view sql() const { return {}; }
  // The log position that the output depends on, for a handler that opens sessions of its own.
  virtual Dependence dependence() const { return {}; }

  // Tells the client why an endless response ends.
  virtual void report(const SqlError& /*error*/) {}
  // Writes something harmless to an endless response, to show that the server is still there.
  virtual void keep_alive() {}
};

// Runs statements one after another in a session, and hands out their events.
class StatementRunner {
 public:
  explicit StatementRunner(Session& session) : session_(session) {}

  void add(std::string_view sql);
  // `parameters` is a JSON array of values. If it has any, `sql` must be one statement.
  void add(const std::string& sql, std::string_view parameters);
  // Whether any statement is a SUBSCRIBE with no UNTIL NOW.
  bool is_endless() const;

  bool is_over() const { return !portal_ && waiting_.empty(); }
  // The portal of the current statement. Requires !is_over().
  Portal& portal();
  Event next();
  // Throws 25001 if the statements have left a transaction open, which the session's end would roll back.
  void require_no_transaction() const;

 private:
  Session& session_;
  std::deque<std::shared_ptr<const ast::Statement>> waiting_;
  std::shared_ptr<Portal> portal_;
};

// Quotes the last part of a URL's path as an object's name. What is before its first dot is taken as a
// schema, unless an object in "public" has that whole name.
std::string quote_object(const Engine& engine, std::string_view name);

// Handlers for routes whose user has been authenticated. `name` comes from quote_object.
std::unique_ptr<RequestHandler> query_handler(Session& session, Exchange& exchange);
std::unique_ptr<RequestHandler> ingest_handler(Session& session, Exchange& exchange, const Request& request,
                                               std::string_view name);
std::unique_ptr<RequestHandler> subscribe_handler(Session& session, Exchange& exchange,
                                                  const Request& request, std::string_view name);
std::unique_ptr<RequestHandler> metrics_handler(Session& session, Exchange& exchange);

// Handlers for routes that authenticate the user themselves.
std::unique_ptr<RequestHandler> sign_in_handler(ConnectionHost& host, Authenticator& authenticator,
                                                TokenStore& tokens, Exchange& exchange);
Response sign_in_response(TokenStore& tokens, const Request& request);
std::unique_ptr<RequestHandler> socket_handler(ConnectionHost& host, const Engine& engine, TokenStore& tokens,
                                               Exchange& exchange, const Request& request);

}  // namespace weir::http
