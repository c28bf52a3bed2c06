#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "engine/engine.h"
#include "server/base/tls.h"

namespace weir {

inline constexpr uint16_t kDefaultPort = 5488;
inline constexpr uint16_t kDefaultHttpPort = 8488;

// An engine and the sockets of its clients, which are all served by the thread that calls `run`.
class Server {
 public:
  enum class Protocol : uint8_t { Postgres, Http };

  // Opens the engine, and throws if that fails.
  explicit Server(const EngineOptions& options);
  ~Server();

  void offer_tls(TlsIdentity identity, bool is_required);
  // A name that HTTP requests may give as their Host, besides the address that they reach.
  void add_http_name(std::string name);
  // Accepts HTTP passwords without TLS, since a proxy in front does the TLS. Throws unless every connection
  // needs a password.
  void trust_tls_proxy();
  // Returns the address as host:port, or throws if it cannot listen there. `host` is an address or
  // "localhost", and must be loopback unless every connection needs a password. Port 0 picks a free one.
  std::string listen(const std::string& host, uint16_t port, Protocol protocol = Protocol::Postgres);
  // Listens on a Unix socket. Whoever can reach it has every right, with no password.
  void listen(const std::filesystem::path& unix_socket);

  void stop_on_signal(int signal);
  // Serves until it is stopped, and then takes a checkpoint. Returns the signal that stopped it, if one did.
  // Throws if storage fails.
  std::optional<int> run();

  // Any thread may call `stop` and `stop_when_sinks_finish`.
  void stop();
  void stop_when_sinks_finish();

 private:
  class Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace weir
