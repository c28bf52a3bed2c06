#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "server/pgwire/message_writer.h"

namespace weir::pgwire {

// A request for TLS or for GSS encryption.
struct EncryptionRequest {
  bool is_for_tls;
};

struct StartupRequest {
  std::string user;
  // In the order in which they apply: those of `options` first.
  std::vector<std::pair<std::string, std::string>> settings;
  std::vector<std::string> protocol_options;
  bool wants_newer_protocol = false;
};

// What the first packet of a connection asks for; a CancelKey is a request to cancel.
using FirstPacket = std::variant<EncryptionRequest, CancelKey, StartupRequest>;

// Throws if the packet is malformed or is of another major version.
FirstPacket parse_first_packet(std::string_view body);

}  // namespace weir::pgwire
