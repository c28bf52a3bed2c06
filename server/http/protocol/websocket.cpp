#include "server/http/protocol/websocket.h"

#include <openssl/sha.h>
#include <wslay/wslay.h>

#include <array>
#include <utility>

#include "common/encoding/base64.h"
#include "server/http/protocol/response.h"

namespace weir::http {

struct WebSocket::Callbacks {
  static WebSocket& socket(void* self) { return *static_cast<WebSocket*>(self); }

  static ssize_t read(wslay_event_context* context, uint8_t* buffer, size_t size, int /*flags*/, void* self) {
    std::string_view& unread = socket(self).unread_;
    if (unread.empty()) {
      wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
      return -1;
    }
    const size_t count = unread.copy(reinterpret_cast<char*>(buffer), size);
    unread.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }

  static ssize_t write(wslay_event_context* /*context*/, const uint8_t* bytes, size_t size, int /*flags*/,
                       void* self) {
    socket(self).out_.append(reinterpret_cast<const char*>(bytes), size);
    return static_cast<ssize_t>(size);
  }

  static void on_frame(wslay_event_context* /*context*/, const wslay_event_on_frame_recv_start_arg* frame,
                       void* self) {
    socket(self).is_in_control_frame_ = wslay_is_ctrl_frame(frame->opcode);
  }

  static void on_chunk(wslay_event_context* /*context*/, const wslay_event_on_frame_recv_chunk_arg* chunk,
                       void* self) {
    if (!socket(self).is_in_control_frame_)
      socket(self).partial_.append(reinterpret_cast<const char*>(chunk->data), chunk->data_length);
  }

  static void on_message(wslay_event_context* /*context*/, const wslay_event_on_msg_recv_arg* message,
                         void* self) {
    if (!wslay_is_ctrl_frame(message->opcode))
      socket(self).messages_.push_back(std::exchange(socket(self).partial_, {}));
  }
};

std::string WebSocket::accepting_headers(const Request& request) {
  constexpr size_t kKeyBytes = 16;
  constexpr const char* kKeySuffix = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  const std::string upgrade = "Upgrade: websocket\r\nConnection: Upgrade\r\n";
  if (request.is_http_1_0 || !request.lists("upgrade", "websocket") ||
      !request.lists("connection", "upgrade") || request.header("sec-websocket-version") != "13") {
    throw HttpError{
        426, SqlError(sqlstate::kProtocolViolation, "{} takes a WebSocket of version 13", request.path),
        upgrade + "Sec-WebSocket-Version: 13\r\n"};
  }
  const std::string key(request.header("sec-websocket-key"));
  if (from_base64(key).value_or("").size() != kKeyBytes)
    throw HttpError{
        400, SqlError(sqlstate::kProtocolViolation, "its Sec-WebSocket-Key is not 16 bytes in base64")};
  const std::string salted = key + kKeySuffix;
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest;
  SHA1(reinterpret_cast<const unsigned char*>(salted.data()), salted.size(), digest.data());
  return fmt::format("{}Sec-WebSocket-Accept: {}\r\n", upgrade,
                     to_base64(std::string(digest.begin(), digest.end())));
}

WebSocket::WebSocket(std::string& out) : out_(out) {
  const wslay_event_callbacks callbacks{.recv_callback = Callbacks::read,
                                        .send_callback = Callbacks::write,
                                        .on_frame_recv_start_callback = Callbacks::on_frame,
                                        .on_frame_recv_chunk_callback = Callbacks::on_chunk,
                                        .on_msg_recv_callback = Callbacks::on_message};
  wslay_event_context* context = nullptr;
  if (wslay_event_context_server_init(&context, &callbacks, this) != 0) throw std::bad_alloc();
  context_.reset(context, wslay_event_context_free);
  // wslay would allocate whatever length a frame claims, before any of it has come.
  wslay_event_config_set_no_buffering(context, 1);
}

void WebSocket::receive(std::string_view bytes) {
  unread_ = bytes;
  if (wslay_event_recv(context_.get()) != 0) wslay_event_shutdown_read(context_.get());
  unread_ = {};
  wslay_event_send(context_.get());
}

std::optional<std::string> WebSocket::take_message() {
  if (messages_.empty()) return std::nullopt;
  std::string message = std::move(messages_.front());
  messages_.pop_front();
  return message;
}

void WebSocket::send(std::string_view text) {
  const wslay_event_msg message{WSLAY_TEXT_FRAME, reinterpret_cast<const uint8_t*>(text.data()), text.size()};
  if (wslay_event_queue_msg(context_.get(), &message) == WSLAY_ERR_NOMEM) throw std::bad_alloc();
  wslay_event_send(context_.get());
}

void WebSocket::close(CloseCode code) {
  wslay_event_queue_close(context_.get(), static_cast<uint16_t>(code), nullptr, 0);
  wslay_event_send(context_.get());
}

bool WebSocket::is_closed() const {
  return wslay_event_get_read_enabled(context_.get()) == 0 || wslay_event_get_close_sent(context_.get()) != 0;
}

}  // namespace weir::http
