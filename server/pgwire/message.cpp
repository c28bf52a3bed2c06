#include "server/pgwire/message.h"

#include "common/error.h"
#include "common/limits.h"
#include "common/strings.h"

namespace weir::pgwire {
namespace {

constexpr size_t kLengthBytes = 4;
constexpr size_t kStartupPacketBytes = 10'000;  // as in PostgreSQL
constexpr size_t kKeptCapacity = limits::kMiB;

}  // namespace

std::string_view FieldReader::bytes(size_t count) {
  if (count > rest_.size()) throw SqlError(sqlstate::kProtocolViolation, "the message ends too early");
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::string FieldReader::text() {
  const std::string_view text = bytes(rest_.find('\0'));
  rest_.remove_prefix(1);
  require_text(text);
  return std::string(text);
}

void FieldReader::expect_end() const {
  if (!rest_.empty()) throw SqlError(sqlstate::kProtocolViolation, "the message goes on past its last field");
}

void require_text(std::string_view bytes) {
  if (bytes.find('\0') != std::string_view::npos || !is_valid_utf8(bytes)) {
    throw SqlError(sqlstate::kInvalidEncoding, "invalid byte sequence for encoding \"UTF8\"");
  }
}

void MessageReader::append(std::string_view bytes) {
  // Moving the rest only once it is the smaller part keeps the cost per byte constant.
  if (taken_ > size()) {
    bytes_.erase(0, taken_);
    taken_ = 0;
    if (bytes_.capacity() > kKeptCapacity) bytes_.shrink_to_fit();
  }
  bytes_.append(bytes);
}

std::optional<Message> MessageReader::take_startup_packet() { return take(0, kStartupPacketBytes); }

std::optional<Message> MessageReader::take_authentication_message() { return take(1, kStartupPacketBytes); }

std::optional<Message> MessageReader::take_message() { return take(1, limits::kMessageBytes); }

std::optional<Message> MessageReader::take(size_t type_bytes, size_t max_bytes) {
  if (size() < type_bytes + kLengthBytes) return std::nullopt;
  FieldReader fields(std::string_view(bytes_).substr(taken_));
  const char type = type_bytes > 0 ? fields.integer<char>() : '\0';
  const size_t length = fields.integer<uint32_t>();
  if (length < kLengthBytes)
    throw SqlError(sqlstate::kProtocolViolation, "invalid message length {}", length);
  if (length > max_bytes) {
    throw SqlError(sqlstate::kLimitExceeded, "a message of {} bytes is over the limit of {}", length,
                   max_bytes);
  }
  if (size() < type_bytes + length) return std::nullopt;
  taken_ += type_bytes + length;
  return Message{type, fields.bytes(length - kLengthBytes)};
}

void put_text(std::string& out, std::string_view text) {
  out.append(text.substr(0, text.find('\0')));
  out.push_back('\0');
}

void patch_length(std::string& out, size_t at, size_t length) {
  if (length > INT32_MAX) throw SqlError(sqlstate::kLimitExceeded, "a row of over 2 GiB cannot be sent");
  for (size_t byte = 0; byte < kLengthBytes; ++byte) {
    out[at + byte] = static_cast<char>(length >> (8 * (kLengthBytes - 1 - byte)));
  }
}

}  // namespace weir::pgwire
