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
  // For a socket that is not connected any more, it is nobody that can be known.
  explicit Peer(int socket);

  // The address that it has dialled.
  std::string dialled_address() const { return own_.address_text(); }
  bool is_on_this_machine() const { return other_.is_loopback() || other_.address == own_.address; }
  // The system user who opened its socket. None if it is on another machine or has closed the socket.
  std::optional<uid_t> system_user() const;
  // The same, in a slower way, for kernels that lack sock_diag.
  std::optional<uid_t> system_user_from_proc() const;

 private:
  TcpEnd own_;
  TcpEnd other_;
};

// For a client that would come in as `role` with no password. Throws 28000 unless its system user is the
// server's own, or root: those two could read the data folder anyway.
void require_own_user_or_root(std::optional<uid_t> system_user, const std::string& role);

}  // namespace weir
