#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/sessions/session.h"
#include "server/pgwire/authentication.h"
#include "server/pgwire/conversation.h"
#include "server/pgwire/startup.h"
#include "server/tls.h"

namespace weir::pgwire {

class Host : public Gatekeeper {
 public:
  // Does nothing unless a connection has that key.
  virtual void cancel(CancelKey key) = 0;
};

// PostgreSQL's protocol.
class Connection final : public Dialogue {
 public:
  Connection(Host& host, CancelKey key) : host_(host), key_(key) {}

  void receive(std::string_view bytes) override;
  size_t unhandled_bytes() const override { return inbox_.size(); }
  Dependence take_output(std::string& buffer) override;
  Need step() override;
  void end(const SqlError& reason) override;

  void cancel(CancelKey key);

 private:
  Need advance();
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
  bool has_received_ = false;
  std::optional<TlsSession> tls_;
  bool is_direct_tls_ = false;  // the client began with it, and did not ask first
  std::string before_tls_;      // output that is not to be encrypted
  StartupRequest request_;
  std::optional<Authentication> authentication_;
  std::optional<Conversation> conversation_;
  Dependence last_dependence_;  // of the conversation, once it has ended
  bool has_ended_ = false;
};

}  // namespace weir::pgwire
