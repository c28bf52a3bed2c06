#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/session.h"
#include "server/pgwire/authentication.h"
#include "server/pgwire/conversation.h"
#include "server/pgwire/startup.h"
#include "server/tls.h"

namespace weir::pgwire {

// What a connection asks of the server that it belongs to.
class Host {
 public:
  virtual ~Host() = default;

  // Null if it offers no TLS.
  virtual const TlsIdentity* tls_identity() const = 0;
  virtual bool requires_tls() const = 0;
  // As in Engine.
  virtual std::optional<scram::Verifier> verifier_of(const std::string& user) const = 0;
  // Throws if there is no room for another session, or if the user may not log in.
  virtual std::unique_ptr<Session> open_session(std::string user) = 0;
  // Does nothing unless a connection has that key.
  virtual void cancel(CancelKey key) = 0;
};

// The server's side of the PostgreSQL protocol for one client, as bytes in and bytes out.
// It has no socket and no clock, and never blocks.
class Connection {
 public:
  Connection(Host& host, CancelKey key) : host_(host), key_(key) {}

  void receive(std::string_view bytes);
  size_t unhandled_bytes() const { return inbox_.size(); }
  // The bytes must not be sent until the result is durable.
  Dependence take_output(std::string& buffer);

  // Does one small piece of work. It may be called at any time, whatever it last needed.
  Need step();

  void cancel(CancelKey key);
  // Ends the session, and tells the client why.
  void end(const SqlError& reason);

 private:
  Need open();
  void start_tls(const EncryptionRequest& request);
  void admit(StartupRequest request);
  Need authenticate();
  void start_session();
  void end_conversation();

  Host& host_;
  CancelKey key_;
  Inbox inbox_;
  Outbox outbox_;
  std::optional<TlsSession> tls_;
  std::string before_tls_;  // output that is not to be encrypted
  StartupRequest request_;
  std::optional<Authentication> authentication_;
  std::optional<Conversation> conversation_;
  Dependence last_dependence_;  // of the conversation, once it has ended
  bool has_ended_ = false;
};

}  // namespace weir::pgwire
