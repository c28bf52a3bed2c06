#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/access/scram.h"
#include "engine/sessions/session.h"
#include "server/base/tls.h"

namespace weir {

// What a connection needs before it can go on.
enum class Need : uint8_t {
  Nothing,
  Input,   // more bytes from the client
  Flush,   // its output to be sent
  Engine,  // the session's wake function to be called
  Linger,  // its output to be sent, the socket's sending side closed, and more bytes from the client
  Close,   // its output to be sent, and the socket closed
};

// What a protocol handler asks of the server that it belongs to.
class ConnectionHost {
 public:
  virtual ~ConnectionHost() = default;

  // Null if the server offers no TLS.
  virtual const TlsIdentity* tls_identity() const = 0;
  virtual bool requires_tls() const = 0;
  // The verifier against which to check the user's password, or none if no password is needed. Throws 28000
  // if none is needed but this client's system user may not connect without one.
  virtual std::optional<scram::Verifier> verifier_of(const std::string& user) const = 0;
  // Throws if there is no room for another connection, or if the user may not log in.
  virtual std::unique_ptr<Session> open_session(std::string user) = 0;
};

// The server's side of a protocol for one client, as bytes in and bytes out. It has no socket and no clock,
// and never blocks.
class ProtocolHandler {
 public:
  virtual ~ProtocolHandler() = default;

  virtual void receive(std::string_view bytes) = 0;
  virtual size_t unhandled_bytes() const = 0;
  // Replaces `buffer` with the waiting output, which must not be sent until the returned log position is
  // durable.
  virtual Dependence take_output(std::string& buffer) = 0;
  // Does one small piece of work, and says what the next needs. Calling it before that need is met is
  // harmless.
  virtual Need step() = 0;
  // Ends the session, and tells the client why.
  virtual void end(const SqlError& reason) = 0;

  // While this is true, the server calls `keep_alive` every few seconds, so the client can tell a quiet
  // connection from a dead one.
  virtual bool needs_keep_alive() const { return false; }
  virtual void keep_alive() {}
};

// Where in `sql` an error points, in characters from 1, as clients count.
std::optional<size_t> position_of(const SqlError& error, std::string_view sql);

}  // namespace weir
