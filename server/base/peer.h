#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace weir {

// One end of a TCP connection.
struct TcpEnd {
  bool is_ipv4() const;
  bool is_loopback() const;
  std::string address_text() const;

  std::array<uint8_t, 16> address{};  // IPv4 is mapped into IPv6, as ::ffff:127.0.0.1
  uint16_t port = 0;
};

// Who is at the other end of a TCP socket.
class Peer {
 public:
  // If the socket has been disconnected already, the peer is unknown and has no system user.
  explicit Peer(int socket);

  // The server's own address, as the peer reached it.
  std::string dialled_address() const { return own_.address_text(); }
  bool is_on_this_machine() const { return other_.is_loopback() || other_.address == own_.address; }
  // The system user who opened the peer's socket. None if the peer is on another machine, or has closed it.
  std::optional<uid_t> system_user() const;
  // A slower `system_user` that reads /proc/net/tcp, for kernels that lack sock_diag.
  std::optional<uid_t> system_user_from_proc() const;

 private:
  TcpEnd own_;
  TcpEnd other_;
};

// Checks a client that would connect as `role` with no password. Throws 28000 unless its system user is root
// or the server's own, who could read the data folder anyway.
void require_own_user_or_root(std::optional<uid_t> system_user, const std::string& role);

}  // namespace weir
