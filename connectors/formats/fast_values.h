#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <string_view>

#include "common/time/datetime.h"

// Quick readers for the usual spellings of values. Each returns false for any other text, valid or not,
// and leaves it to parse_into. They load whole words, so the text must be followed by padding.
namespace weir {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t kFieldPaddingBytes = 16;

inline uint64_t load_word(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// The same bytes as Text(text), with no branch on the length, which is as good as random.
inline void read_text(std::string_view text, Text& value) {
  static constexpr auto kKept = [] {
    std::array<std::array<uint64_t, 2>, Text::kInlineBytes + 1> masks{};
    for (size_t size = 0; size < masks.size(); ++size) {
      const UInt128 kept = ~UInt128{0} >> 8 * (Text::kInlineBytes - size);
      masks[size] = {static_cast<uint64_t>(kept), static_cast<uint64_t>(kept >> 64)};
    }
    return masks;
  }();
  const auto& kept = kKept[std::min(text.size(), Text::kInlineBytes)];
  const uint64_t head = (text.size() | load_word(text.data()) << 32) & kept[0];
  const uint64_t rest = load_word(text.data() + sizeof(uint32_t)) & kept[1];
  const uint64_t if_long = -static_cast<uint64_t>(text.size() > Text::kInlineBytes);
  const uint64_t tail = (reinterpret_cast<uintptr_t>(text.data()) & if_long) | (rest & ~if_long);
  // A word at a time: copying both from a temporary would stall on the stores that made it.
  std::memcpy(reinterpret_cast<char*>(&value), &head, sizeof head);
  std::memcpy(reinterpret_cast<char*>(&value) + sizeof head, &tail, sizeof tail);
}

// Eight characters in a word are worked on at once, as digits when this has been taken from them.
inline constexpr uint64_t kZeroCharacters = 0x3030303030303030;

// The top bit of each byte that is no digit, at least up to the first such.
inline uint64_t non_digits(uint64_t digits) {
  return (digits | (digits + 0x7676767676767676)) & 0x8080808080808080;
}

inline uint64_t value_of_digits(uint64_t digits) {
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  return (digits * 10'000 + (digits >> 32)) & 0xFFFFFFFF;
}

// One to eight digits.
inline bool read_digits(const char* text, size_t count, uint64_t& value) {
  // The shift drops what follows the digits, and brings in leading zeros.
  const uint64_t digits = (load_word(text) ^ kZeroCharacters) << (64 - 8 * count);
  value = value_of_digits(digits);
  return non_digits(digits) == 0;
}

inline bool read_integer(std::string_view text, int64_t& value) {
  constexpr size_t kMaxDigits = 18;
  uint64_t total = 0;
  if (!text.empty() && text.size() <= 8 && read_digits(text.data(), text.size(), total)) [[likely]] {
    value = static_cast<int64_t>(total);
    return true;
  }
  const auto negative = static_cast<size_t>(text.starts_with('-'));
  const char* next = text.data() + negative;
  const size_t count = text.size() - negative;
  if (count == 0 || count > kMaxDigits) return false;
  const size_t leading = (count - 1) % 8 + 1;
  if (!read_digits(next, leading, total)) return false;
  for (size_t done = leading; done < count; done += 8) {
    uint64_t part = 0;
    if (!read_digits(next + done, 8, part)) return false;
    total = total * 100'000'000 + part;
  }
  value = static_cast<int64_t>(negative != 0 ? -total : total);
  return true;
}

template <class Float>
bool read_float(std::string_view text, double& value) {
  Float number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  value = number;
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(number);
}

// 2026-01-31
inline bool read_date(std::string_view text, int64_t& days) {
  uint64_t year = 0;
  uint64_t month = 0;
  uint64_t day = 0;
  if (text.size() != 10 || text[4] != '-' || text[7] != '-' || !read_digits(&text[0], 4, year) ||
      !read_digits(&text[5], 2, month) || !read_digits(&text[8], 2, day)) {
    return false;
  }
  const CivilDate date{static_cast<int64_t>(year), static_cast<int>(month), static_cast<int>(day)};
  days = days_from_civil(date);
  return year > 0 && is_valid(date);
}

// 2026-01-31 23:59:59, perhaps with a T, up to six decimals, and Z, +01 or +01:00.
// Neighbouring rows mostly share their first 16 bytes, so it keeps the last minute that it read.
class TimestampReader {
 public:
  // `zone` is that of a time with no offset; null stands for UTC.
  TimestampReader(const TimeZone* zone, bool applies_offsets)
      : zone_(zone), applies_offsets_(applies_offsets) {}

  bool operator()(std::string_view text, int64_t& micros) {
    if (text.size() < kSecondBytes || text[kMinuteBytes] != ':') return false;
    const bool same_minute = load_word(&text[0]) == minute_text_[0] && load_word(&text[8]) == minute_text_[1];
    if (!same_minute && !read_minute(text)) return false;
    const unsigned tens = text[17] - '0';
    const unsigned ones = text[18] - '0';
    if (tens > 5 || ones > 9) return false;
    micros = minute_ + (tens * 10 + ones) * kMicrosPerSecond;
    text.remove_prefix(kSecondBytes);
    if (text.starts_with('.')) micros += take_fraction(text);
    if (!text.empty()) return apply_offset(text, micros);
    if (zone_) micros = zone_->to_utc(micros);
    return true;
  }

  // The last minute that it read, and how that was spelled.
  int64_t minute() const { return minute_; }
  const std::array<uint64_t, 2>& minute_text() const { return minute_text_; }

  static constexpr size_t kMinuteBytes = 16;
  static constexpr size_t kSecondBytes = 19;

 private:
  // Takes nothing unless a digit follows the point.
  static int64_t take_fraction(std::string_view& text) {
    static constexpr std::array<int64_t, 7> kScales{0, 100'000, 10'000, 1000, 100, 10, 1};
    const uint64_t others = non_digits(load_word(text.data() + 1) ^ kZeroCharacters);
    const size_t count =
        std::min({static_cast<size_t>(std::countr_zero(others)) / 8, text.size() - 1, size_t{6}});
    if (count == 0) return 0;
    uint64_t fraction = 0;
    read_digits(text.data() + 1, count, fraction);
    text.remove_prefix(count + 1);
    return static_cast<int64_t>(fraction) * kScales[count];
  }

  bool read_minute(std::string_view text) {
    int64_t days = 0;
    uint64_t hour = 0;
    uint64_t minute = 0;
    if (!read_date(text.substr(0, 10), days) || (text[10] != ' ' && text[10] != 'T') || text[13] != ':' ||
        !read_digits(&text[11], 2, hour) || !read_digits(&text[14], 2, minute) || hour > 23 || minute > 59) {
      return false;
    }
    minute_ = days * kMicrosPerDay + static_cast<int64_t>(hour * 60 + minute) * kMicrosPerMinute;
    minute_text_ = {load_word(&text[0]), load_word(&text[8])};
    return true;
  }

  bool apply_offset(std::string_view text, int64_t& micros) const {
    if (text == "Z") return true;
    uint64_t hours = 0;
    uint64_t minutes = 0;
    const bool whole =
        text.size() == 3 || (text.size() == 6 && text[3] == ':' && read_digits(&text[4], 2, minutes));
    if (!whole || (text[0] != '+' && text[0] != '-') || !read_digits(&text[1], 2, hours) || hours > 15 ||
        minutes > 59) {
      return false;
    }
    const int64_t offset = static_cast<int64_t>(hours * 60 + minutes) * kMicrosPerMinute;
    if (applies_offsets_) micros += text[0] == '+' ? -offset : offset;
    return true;
  }

  const TimeZone* zone_;
  bool applies_offsets_;
  std::array<uint64_t, 2> minute_text_{load_word("1970-01-"), load_word("01 00:00")};
  int64_t minute_ = 0;
};

}  // namespace weir
