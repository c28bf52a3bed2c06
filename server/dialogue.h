#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/access/scram.h"
#include "engine/sessions/session.h"
#include "server/tls.h"

namespace weir {

// What a connection needs before it can go on.
enum class Need : uint8_t {
  Nothing,
  Input,   // more bytes from the client
  Room,    // its output to be sent
  Engine,  // the session's wake function to be called
  Linger,  // its output to be sent, the socket's sending side closed, and more bytes from the client
  Close,   // its output to be sent, and the socket closed
};

// What a connection of either protocol asks of the server that it belongs to.
class Gatekeeper {
 public:
  virtual ~Gatekeeper() = default;

  // Null if it offers no TLS.
  virtual const TlsIdentity* tls_identity() const = 0;
  virtual bool requires_tls() const = 0;
  // As in Engine. Throws 28000 if no password is needed, and this client may not come in without one.
  virtual std::optional<scram::Verifier> verifier_of(const std::string& user) const = 0;
  // Throws if there is no room for another connection, or if the user may not log in.
  virtual std::unique_ptr<Session> open_session(std::string user) = 0;
};

// The server's side of a protocol for one client, as bytes in and bytes out. It has no socket and no clock,
// and never blocks.
class Dialogue {
 public:
  virtual ~Dialogue() = default;

  virtual void receive(std::string_view bytes) = 0;
  virtual size_t unhandled_bytes() const = 0;
  // The bytes must not be sent until the result is durable.
  virtual Dependence take_output(std::string& buffer) = 0;
  // Does one small piece of work. It may be called at any time, whatever it last needed.
  virtual Need step() = 0;
  // Ends the session, and tells the client why.
  virtual void end(const SqlError& reason) = 0;

  // While it says so, `keep_alive` is called every few seconds, to show the client that the server is there.
  virtual bool needs_keep_alive() const { return false; }
  virtual void keep_alive() {}
};

// Where in `sql` an error points, in characters from 1, as clients count.
std::optional<size_t> position_of(const SqlError& error, std::string_view sql);

}  // namespace weir
