#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/http/protocol/request.h"

struct wslay_event_context;

namespace weir::http {

// The server's side of RFC 6455, as bytes in and bytes out. It answers pings and a close by itself.
class WebSocket {
 public:
  enum class CloseCode : uint16_t { GoingAway = 1001, PolicyViolation = 1008 };

  // The header lines of the 101 response that accepts the request. Throws HttpError if the request is not a
  // valid handshake.
  static std::string accepting_headers(const Request& request);

  explicit WebSocket(std::string& out);
  WebSocket(const WebSocket&) = delete;
  WebSocket& operator=(const WebSocket&) = delete;

  void receive(std::string_view bytes);
  std::optional<std::string> take_message();
  // The size so far of the message that is still arriving.
  size_t partial_bytes() const { return partial_.size(); }

  void send(std::string_view text);
  void close(CloseCode code);
  // Whether either side has closed the socket, or the client has broken the protocol.
  bool is_closed() const;

 private:
  struct Callbacks;

  std::string& out_;
  std::string_view unread_;  // during `receive`
  bool is_in_control_frame_ = false;
  std::string partial_;
  std::deque<std::string> messages_;
  std::shared_ptr<wslay_event_context> context_;
};

}  // namespace weir::http
