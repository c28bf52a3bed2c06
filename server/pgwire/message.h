#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

// The framing of the PostgreSQL protocol: a type byte, a length, and fields in network byte order.
namespace weir::pgwire {

// Reads the fields of a message's body. Throws 08P01 if the body does not hold them.
class FieldReader {
 public:
  explicit FieldReader(std::string_view body) : rest_(body) {}

  template <std::integral T>
  T integer() {
    uint64_t value = 0;
    for (const char byte : bytes(sizeof(T))) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<T>(value);
  }
  std::string_view bytes(size_t count);
  // Reads a string that ends with a zero byte. Throws 22021 unless it is UTF-8.
  std::string text();
  void expect_end() const;

 private:
  std::string_view rest_;
};

// Throws 22021 unless the bytes are UTF-8 without a zero byte.
void require_text(std::string_view bytes);

struct Message {
  char type = 0;  // 0 for a start-up packet, which has none
  std::string_view body;
};

// Cuts a client's bytes into messages. The buffer grows with what has come, never with a claimed length.
class MessageReader {
 public:
  // Invalidates the bodies of messages already taken.
  void append(std::string_view bytes);
  size_t size() const { return bytes_.size() - taken_; }

  // Each `take_` returns none until a whole message has come, and throws if its length is impossible.
  std::optional<Message> take_startup_packet();
  std::optional<Message> take_authentication_message();
  std::optional<Message> take_message();
  bool next_is(char type) const { return size() > 0 && bytes_[taken_] == type; }

 private:
  std::optional<Message> take(size_t type_bytes, size_t max_bytes);

  std::string bytes_;
  size_t taken_ = 0;
};

template <std::integral T>
void put_integer(std::string& out, T value) {
  for (size_t byte = sizeof(T); byte-- > 0;) out.push_back(static_cast<char>(value >> (8 * byte)));
}

void put_text(std::string& out, std::string_view text);

// Sets the four bytes at `at` to `length`. Throws if it is too great for the protocol.
void patch_length(std::string& out, size_t at, size_t length);

// Appends a message whose fields `put_fields` appends. If that throws, no part of the message is left.
template <class PutFields>
void put_message(std::string& out, char type, const PutFields& put_fields) {
  const size_t start = out.size();
  try {
    out.push_back(type);
    put_integer<int32_t>(out, 0);
    put_fields();
    patch_length(out, start + 1, out.size() - start - 1);
  } catch (...) {
    out.resize(start);
    throw;
  }
}

}  // namespace weir::pgwire
