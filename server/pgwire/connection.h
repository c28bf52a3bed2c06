#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/session.h"
#include "server/pgwire/conversation.h"
#include "server/pgwire/startup.h"

namespace weir::pgwire {

// What a connection asks of the server that it belongs to.
class Host {
 public:
  virtual ~Host() = default;

  // Throws if there is no room for another session.
  virtual std::unique_ptr<Session> open_session(std::string user) = 0;
  // Does nothing unless a connection has that key.
  virtual void cancel(CancelKey key) = 0;
};

// The server's side of the PostgreSQL protocol for one client, as bytes in and bytes out.
// It has no socket and no clock, and never blocks.
class Connection {
 public:
  Connection(Host& host, CancelKey key) : host_(host), key_(key) {}

  void receive(std::string_view bytes) { inbox_.append(bytes); }
  size_t unhandled_bytes() const { return inbox_.size(); }
  void take_output(std::string& buffer) { outbox_.take(buffer); }

  // Does one small piece of work. It may be called at any time, whatever it last needed.
  Need step();

  void cancel(CancelKey key);
  // Ends the session, and tells the client why.
  void end(const SqlError& reason);

 private:
  Need open();
  void start_session(const StartupRequest& request);

  Host& host_;
  CancelKey key_;
  Inbox inbox_;
  Outbox outbox_;
  std::optional<Conversation> conversation_;
  bool has_ended_ = false;
};

}  // namespace weir::pgwire
