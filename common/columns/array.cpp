#include "common/columns/array.h"

#include <bit>
#include <cmath>

#include "common/types/constrain.h"

// An element is a mark and then, unless it is NULL, big-endian fields.
namespace weir {
namespace {

constexpr char kValueMark = 1;
constexpr char kNullMark = 2;
// Text ends with a zero byte, so a zero inside it is followed by this byte, which differs from both marks.
constexpr char kEscape = '\xFF';
constexpr uint64_t kSignBit = uint64_t{1} << 63;

// The sign is flipped, so that negative numbers sort first.
template <class T>
void put(T number, std::string& out) {
  for (size_t i = sizeof(T); i-- > 0;) out += static_cast<char>(number >> 8 * i);
  out[out.size() - sizeof(T)] ^= '\x80';
}

template <class T>
T take(std::string_view& in) {
  UInt128 number = static_cast<uint8_t>(in[0] ^ '\x80');
  for (const char byte : in.substr(1, sizeof(T) - 1)) number = number << 8 | static_cast<uint8_t>(byte);
  in.remove_prefix(sizeof(T));
  return static_cast<T>(number);
}

// Maps the bits of a double to an integer that sorts as the double does. It is its own inverse.
int64_t flip_negative(int64_t bits) { return bits < 0 ? bits ^ static_cast<int64_t>(~kSignBit) : bits; }

void put_value(bool value, std::string& out) { put<int8_t>(value ? 1 : 0, out); }
void put_value(int64_t value, std::string& out) { put(value, out); }

void put_value(double value, std::string& out) {
  put(flip_negative(std::bit_cast<int64_t>(std::isnan(value) ? double{NAN} : value + 0.0)), out);
}

void put_value(const Decimal& value, std::string& out) {
  const Int128 one = kPowersOfTen[value.scale()];
  put(value.unscaled() / one, out);
  put(value.unscaled() % one * kPowersOfTen[Decimal::kMaxDigits - value.scale()], out);
  put(static_cast<int8_t>(value.scale()), out);
}

void put_value(const Interval& value, std::string& out) {
  put(value.span(), out);
  put(value.months, out);
  put(value.days, out);
}

void put_value(const Text& value, std::string& out) {
  for (const char byte : value.view()) {
    out += byte;
    if (byte == '\0') out += kEscape;
  }
  out += '\0';
}

Decimal take_decimal(std::string_view in) {
  const auto whole = take<Int128>(in);
  const auto fraction = take<Int128>(in);
  const int scale = take<uint8_t>(in);
  return {whole * kPowersOfTen[scale] + fraction / kPowersOfTen[Decimal::kMaxDigits - scale], scale};
}

Interval take_interval(std::string_view in) {
  const auto span = take<Int128>(in);
  Interval value{take<int32_t>(in), take<int32_t>(in), 0};
  value.micros = static_cast<int64_t>(span - value.span());
  return value;
}

std::string take_text(std::string_view in) {
  std::string text;
  for (size_t i = 0; i + 1 < in.size(); i += in[i] == '\0' ? 2 : 1) text += in[i];
  return text;
}

size_t size_of_first(std::string_view array, Layout layout) {
  if (array[0] == kNullMark) return 1;
  switch (layout) {
    case Layout::Bool: return 2;
    case Layout::Int:
    case Layout::Float: return 1 + sizeof(int64_t);
    case Layout::Decimal: return 2 + 2 * sizeof(Int128);
    case Layout::Interval: return 1 + sizeof(Int128) + 2 * sizeof(int32_t);
    case Layout::Text: break;
  }
  size_t end = array.find('\0') + 1;
  while (end < array.size() && array[end] == kEscape) end = array.find('\0', end) + 1;
  return end;
}

}  // namespace

void append_element(const Column& from, size_t row, std::string& array) {
  array += from.is_null(row) ? kNullMark : kValueMark;
  if (!from.is_null(row))
    dispatch(from.type().layout(), [&]<class T>() { put_value(from.values<T>()[row], array); });
  constrain_size(array.size());
}

void append_element(const Value& value, std::string& array) {
  append_element(Column::repeated(value, 1), 0, array);
}

void read_element(std::string_view element, Column& to, size_t row) {
  if (is_null_element(element)) return to.set_null(row);
  element.remove_prefix(1);
  const auto set = [&]<class T>(T value) { to.values<T>()[row] = value; };
  switch (to.type().layout()) {
    case Layout::Bool: return set(take<int8_t>(element) != 0);
    case Layout::Int: return set(take<int64_t>(element));
    case Layout::Float: return set(std::bit_cast<double>(flip_negative(take<int64_t>(element))));
    case Layout::Decimal: return set(take_decimal(element));
    case Layout::Interval: return set(take_interval(element));
    case Layout::Text: return set(to.copy_text(take_text(element)));
  }
}

bool is_null_element(std::string_view element) { return element[0] == kNullMark; }

std::string_view significant_part(std::string_view element, Layout layout) {
  size_t significant = std::string_view::npos;
  if (layout == Layout::Decimal) significant = 1 + 2 * sizeof(Int128);
  if (layout == Layout::Interval) significant = 1 + sizeof(Int128);
  return element.substr(0, significant);
}

std::optional<std::string_view> Elements::next() {
  if (rest_.empty()) return std::nullopt;
  const std::string_view element = rest_.substr(0, size_of_first(rest_, layout_));
  rest_.remove_prefix(element.size());
  return element;
}

size_t Elements::count() const {
  size_t count = 0;
  for (Elements rest = *this; rest.next();) ++count;
  return count;
}

Column unpack_array(std::string_view array, Type type) {
  Elements elements(array, type);
  Column column(type.element(), elements.count());
  for (size_t row = 0; const auto element = elements.next(); ++row) read_element(*element, column, row);
  return column;
}

std::string pack_array(const Column& elements) {
  std::string array;
  for (size_t row = 0; row < elements.size(); ++row) append_element(elements, row, array);
  return array;
}

}  // namespace weir
