#include "server/base/peer.h"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <span>
#include <sstream>

#include "common/error.h"
#include "common/strings.h"

namespace weir {
namespace {

constexpr std::array<uint8_t, 12> kIpv4Prefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr size_t kIpv4Bytes = 4;
constexpr uint8_t kIpv4Loopback = 127;

TcpEnd end_of(int socket, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage name{};
  socklen_t size = sizeof name;
  TcpEnd end;
  if (get_name(socket, reinterpret_cast<sockaddr*>(&name), &size) != 0) return end;
  if (name.ss_family == AF_INET) {
    const auto ipv4 = reinterpret_cast<const sockaddr_in*>(&name);
    std::memcpy(std::ranges::copy(kIpv4Prefix, end.address.data()).out, &ipv4->sin_addr, kIpv4Bytes);
    end.port = ntohs(ipv4->sin_port);
  } else if (name.ss_family == AF_INET6) {
    const auto ipv6 = reinterpret_cast<const sockaddr_in6*>(&name);
    std::memcpy(end.address.data(), &ipv6->sin6_addr, end.address.size());
    end.port = ntohs(ipv6->sin6_port);
  }
  return end;
}

std::span<const uint8_t> address_bytes(const TcpEnd& end, bool as_ipv4) {
  return std::span(end.address).subspan(as_ipv4 ? kIpv4Prefix.size() : 0);
}

// What the kernel knows of the socket that connects those ends, as sock_diag(7) describes.
std::optional<inet_diag_msg> diagnose(const TcpEnd& local, const TcpEnd& remote) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header = {
      .nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST};
  request.body.sdiag_family = local.is_ipv4() ? AF_INET : AF_INET6;
  request.body.sdiag_protocol = IPPROTO_TCP;
  request.body.idiag_states = UINT32_MAX;
  inet_diag_sockid& id = request.body.id;
  id.idiag_sport = htons(local.port);
  id.idiag_dport = htons(remote.port);
  std::ranges::copy(address_bytes(local, local.is_ipv4()), reinterpret_cast<uint8_t*>(id.idiag_src));
  std::ranges::copy(address_bytes(remote, local.is_ipv4()), reinterpret_cast<uint8_t*>(id.idiag_dst));
  std::ranges::fill(id.idiag_cookie, INET_DIAG_NOCOOKIE);

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const int netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (netlink < 0) return std::nullopt;
  // The kernel has answered by the time that send returns.
  const bool has_answer = send(netlink, &request, sizeof request, 0) == sizeof request &&
                          recv(netlink, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer;
  close(netlink);
  // Where there is no such connection, the kernel offers whatever listens on the local port.
  if (!has_answer || answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      answer.body.id.idiag_dport != id.idiag_dport)
    return std::nullopt;
  return answer.body;
}

// A socket that has been closed lingers with no inode, and may then give its user as root.
std::optional<uid_t> user_unless_closed(uid_t user, uint64_t inode) {
  return inode == 0 ? std::nullopt : std::optional(user);
}

// An end as /proc/net/tcp spells it: the address in words of the machine's byte order, and the port.
std::string proc_spelling(const TcpEnd& end, bool as_ipv4) {
  std::string text;
  const std::span<const uint8_t> bytes = address_bytes(end, as_ipv4);
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint32_t)) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    text += fmt::format("{:08X}", word);
  }
  return fmt::format("{}:{:04X}", text, end.port);
}

}  // namespace

bool TcpEnd::is_ipv4() const { return std::equal(kIpv4Prefix.begin(), kIpv4Prefix.end(), address.begin()); }

bool TcpEnd::is_loopback() const {
  return is_ipv4() ? address[kIpv4Prefix.size()] == kIpv4Loopback
                   : std::ranges::equal(address, in6addr_loopback.s6_addr);
}

std::string TcpEnd::address_text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(is_ipv4() ? AF_INET : AF_INET6, address_bytes(*this, is_ipv4()).data(), text.data(), text.size());
  return text.data();
}

Peer::Peer(int socket) : own_(end_of(socket, getsockname)), other_(end_of(socket, getpeername)) {}

std::optional<uid_t> Peer::system_user() const {
  if (other_.port == 0 || !is_on_this_machine()) return std::nullopt;
  if (const std::optional<inet_diag_msg> found = diagnose(other_, own_))
    return user_unless_closed(found->idiag_uid, found->idiag_inode);
  // If sock_diag finds the server's own socket, then it works, and the peer's socket is really gone.
  return diagnose(own_, other_) ? std::nullopt : system_user_from_proc();
}

std::optional<uid_t> Peer::system_user_from_proc() const {
  // An IPv6 socket can connect to an IPv4 address, as Java's do.
  for (const bool as_ipv4 : {true, false}) {
    if (as_ipv4 && !own_.is_ipv4()) continue;
    const std::string ends =
        fmt::format(": {} {} ", proc_spelling(other_, as_ipv4), proc_spelling(own_, as_ipv4));
    std::ifstream table(as_ipv4 ? "/proc/net/tcp" : "/proc/net/tcp6");
    for (std::string line; std::getline(table, line);) {
      const size_t at = line.find(ends);
      if (at == std::string::npos) continue;
      std::istringstream fields(line.substr(at + ends.size()));
      std::string skipped;
      uid_t user = 0;
      uint64_t inode = 0;
      // The state, the queues, the timer, the retransmissions, the user, the probes and the inode.
      fields >> skipped >> skipped >> skipped >> skipped >> user >> skipped >> inode;
      return user_unless_closed(user, inode);
    }
  }
  return std::nullopt;
}

void require_own_user_or_root(std::optional<uid_t> system_user, const std::string& role) {
  if (system_user && (*system_user == 0 || *system_user == geteuid())) return;
  throw SqlError(
      sqlstate::kInvalidAuthorization,
      "\"{}\" has no password, so only root and the system user who runs the server may connect as it",
      printable(role, 100))
      .with_detail(system_user ? fmt::format("The server runs as user {}, and this client as user {}.",
                                             geteuid(), *system_user)
                               : "The server cannot tell which system user runs this client.")
      .with_hint(
          "Start the server with a password in WEIR_PASSWORD, which the weir service reads from "
          "/etc/default/weir. Or connect as root, with sudo, and run ALTER ROLE weir PASSWORD '...'.");
}

}  // namespace weir
