#include "common/types/constrain.h"

#include "common/error.h"
#include "common/limits.h"

namespace weir {
namespace {

// The length in bytes of the first `characters` code points.
size_t prefix_bytes(std::string_view text, size_t characters) {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_character = (text[i] & 0xC0) != 0x80;
    if (starts_character && characters-- == 0) return i;
  }
  return text.size();
}

}  // namespace

void throw_out_of_range(Type type) { throw SqlError(sqlstate::kOutOfRange, "{} out of range", type.name()); }
void throw_zero_divisor() { throw SqlError(sqlstate::kDivisionByZero, "division by zero"); }
void throw_float_overflow() { throw SqlError(sqlstate::kOutOfRange, "value out of range: overflow"); }
void throw_float_underflow() { throw SqlError(sqlstate::kOutOfRange, "value out of range: underflow"); }

void constrain_size(size_t bytes) {
  if (bytes <= limits::kValueBytes) return;
  throw SqlError(sqlstate::kLimitExceeded, "value is larger than the limit of {} MiB",
                 limits::kValueBytes / limits::kMiB);
}

double constrain(double value, Type type) {
  if (type.id != TypeId::Real) return value;
  const auto real = static_cast<float>(value);
  if (std::isinf(real) && !std::isinf(value)) throw_float_overflow();
  if (real == 0 && value != 0) throw_float_underflow();
  return real;
}

std::string_view constrain(std::string_view text, Type type, bool may_cut) {
  constrain_size(text.size());
  const auto length = static_cast<size_t>(type.length);
  if (length == 0 || text.size() <= length) return text;
  const size_t kept = prefix_bytes(text, length);
  if (!may_cut && text.find_first_not_of(' ', kept) != std::string_view::npos) {
    throw SqlError(sqlstate::kStringTooLong, "value too long for type {}", type.name());
  }
  return text.substr(0, kept);
}

}  // namespace weir
