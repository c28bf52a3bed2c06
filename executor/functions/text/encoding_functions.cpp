// Functions that convert between characters, bytes and numbers.

#include "common/strings.h"
#include "executor/functions/registry.h"
#include "executor/functions/text/characters.h"

namespace weir {
namespace {

using namespace type_ids;
using std::string_view;

// Hexadecimal or base64, which both write a run of bits as digits, a few bits to each.
struct Encoding {
  string_view name;
  string_view digits;
  int bits_per_digit;
};

constexpr Encoding kHex{"hexadecimal", "0123456789abcdef", 4};
constexpr Encoding kBase64{"base64", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 6};

const Encoding& encoding_named(string_view name) {
  if (equals_ignoring_case(name, "hex")) return kHex;
  if (equals_ignoring_case(name, "base64")) return kBase64;
  throw SqlError(sqlstate::kInvalidParameter, "unrecognized encoding: \"{}\"", name)
      .with_hint("Use 'hex' or 'base64'.");
}

string_view encode(RowContext& context, string_view bytes, string_view format) {
  constexpr size_t kBytesPerBase64Line = 57;
  const Encoding& encoding = encoding_named(format);
  const int width = encoding.bits_per_digit;
  const uint32_t mask = (1U << width) - 1;
  std::string& out = context.buffer();
  uint32_t pending = 0;
  int pending_bits = 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    pending = pending << 8 | static_cast<uint8_t>(bytes[i]);
    for (pending_bits += 8; pending_bits >= width;) {
      pending_bits -= width;
      out += encoding.digits[pending >> pending_bits & mask];
    }
    if (&encoding == &kBase64 && (i + 1) % kBytesPerBase64Line == 0) out += '\n';
  }
  if (pending_bits == 0) return out;
  out += encoding.digits[pending << (width - pending_bits) & mask];
  return out.append(3 - bytes.size() % 3, '=');
}

string_view decode(RowContext& context, string_view text, string_view format) {
  const Encoding& encoding = encoding_named(format);
  std::string& out = context.buffer();
  uint32_t pending = 0;
  int pending_bits = 0;
  int padding = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char symbol = text[at];
    if (string_view(" \t\r\n").find(symbol) != string_view::npos) continue;
    if (symbol == '=' && &encoding == &kBase64) {
      ++padding;
      continue;
    }
    const bool is_capital_hex = &encoding == &kHex && symbol >= 'A' && symbol <= 'F';
    const size_t digit = is_capital_hex ? symbol - 'A' + 10 : encoding.digits.find(symbol);
    if (digit == string_view::npos || padding > 0) {
      throw SqlError(sqlstate::kInvalidParameter, "invalid {} digit: \"{}\"", encoding.name,
                     first_characters(text.substr(at), 1));
    }
    pending = pending << encoding.bits_per_digit | static_cast<uint32_t>(digit);
    pending_bits += encoding.bits_per_digit;
    if (pending_bits < 8) continue;
    pending_bits -= 8;
    out += static_cast<char>(pending >> pending_bits);
  }
  // Each "=" stands for two bits left over.
  if (pending_bits != 2 * padding || padding > 2) {
    throw SqlError(sqlstate::kInvalidParameter, "invalid {} data: wrong number of digits", encoding.name);
  }
  return out;
}

string_view character_of(RowContext& context, int64_t code_point) {
  if (code_point < 0) throw SqlError(sqlstate::kInvalidParameter, "character number must be positive");
  if (code_point == 0) throw SqlError(sqlstate::kLimitExceeded, "null character not permitted");
  if (code_point > 0x10FFFF || (code_point >= 0xD800 && code_point <= 0xDFFF)) {
    throw SqlError(sqlstate::kLimitExceeded, "requested character not valid for encoding: {}", code_point);
  }
  std::string& out = context.buffer();
  append_code_point(static_cast<int32_t>(code_point), out);
  return out;
}

template <class Unsigned>
string_view to_hex(RowContext& context, int64_t value) {
  std::string& out = context.buffer();
  out += fmt::format("{:x}", static_cast<Unsigned>(value));
  return out;
}

}  // namespace

void add_encoding_functions(Registry& registry) {
  registry.add("ascii", {kText}, kInteger, [](string_view text) noexcept -> int64_t {
    return text.empty() ? 0 : first_code_point(text);
  });
  registry.add("chr", {kInteger}, kText, character_of);
  registry.add("to_hex", {kInteger}, kText, to_hex<uint32_t>).can_fail = false;
  registry.add("to_hex", {kBigInt}, kText, to_hex<uint64_t>).can_fail = false;
  registry.add("encode", {kBytea, kText}, kText, encode);
  registry.add("decode", {kText, kText}, kBytea, decode);
}

}  // namespace weir
