#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/sessions/session.h"
#include "server/base/tls.h"
#include "server/pgwire/authentication.h"
#include "server/pgwire/query_protocol.h"
#include "server/pgwire/startup.h"

namespace weir::pgwire {

class Host : public ConnectionHost {
 public:
  // Cancels the running statement of the connection that has `key`, if there is one.
  virtual void cancel(CancelKey key) = 0;
};

// A connection in PostgreSQL's protocol. It handles TLS, start-up and authentication, and then hands each
// message to a QueryProtocol.
class Connection final : public ProtocolHandler {
 public:
  Connection(Host& host, CancelKey key) : host_(host), key_(key) {}

  void receive(std::string_view bytes) override;
  size_t unhandled_bytes() const override { return reader_.size(); }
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
  void end_session();

  Host& host_;
  CancelKey key_;
  MessageReader reader_;
  MessageWriter writer_;
  bool has_received_ = false;
  std::optional<TlsSession> tls_;
  bool is_direct_tls_ = false;  // the client began with a TLS handshake, and sent no SSLRequest
  std::string before_tls_;      // output that is not to be encrypted
  StartupRequest request_;
  std::optional<Authentication> authentication_;
  std::optional<QueryProtocol> queries_;
  Dependence last_dependence_;  // kept from `queries_` when the session ends
  bool has_ended_ = false;
};

}  // namespace weir::pgwire
