#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/time_names.h"
#include "executor/functions/datetime/datetime_pattern.h"

namespace weir {
namespace {

using enum PatternField;

constexpr bool is_separator(char c) { return !is_letter(c) && !is_digit(c); }

// As lenient as PostgreSQL: any separator stands for another, fields for which the text is too short keep
// their defaults, and text after the last field is ignored.
class PatternParser {
 public:
  explicit PatternParser(std::string_view text) : text_(text), in_(text) {}

  ParsedTime parse(const DatetimePattern& pattern) {
    for (size_t i = 0; i < pattern.size() && !trim_space(in_.rest()).empty(); ++i) {
      const PatternItem& item = pattern[i];
      const PatternItem* next = i + 1 < pattern.size() ? &pattern[i + 1] : nullptr;
      if (item.field == Literal) {
        skip_literal(item.text, next && next->field == ZoneHour);
        continue;
      }
      in_.skip_space();
      if (item.is_number()) {
        read_number(item, next && next->is_number());
      } else {
        read_word(item);
      }
    }
    return {checked_timestamp(Int128{date()} * kMicrosPerDay + time()), offset_};
  }

 private:
  [[noreturn]] void throw_invalid(const PatternItem& item) const {
    throw SqlError(sqlstate::kInvalidDatetime, "invalid value {} for \"{}\"", quote_input(in_.rest()),
                   item.text);
  }

  [[noreturn]] static void throw_unsupported(const PatternItem& item) {
    throw SqlError(sqlstate::kNotSupported, "formatting field \"{}\" is only supported in to_char",
                   item.text);
  }

  void require_in_range(bool in_range) const {
    if (in_range) return;
    throw SqlError(sqlstate::kDatetimeOverflow, "date/time field value out of range: {}", quote_input(text_));
  }

  void skip_literal(std::string_view literal, bool sign_follows) {
    for (const char expected : literal) {
      if (expected != ' ') in_.skip_space();
      const char next = in_.peek();
      if (in_.at_end() || (sign_follows && (next == '-' || next == '+'))) return;
      if (is_separator(next) || !is_separator(expected)) in_.skip(1);
    }
  }

  bool take_word(std::string_view word) {
    if (!equals_ignoring_case(in_.rest().substr(0, word.size()), word)) return false;
    in_.skip(word.size());
    return true;
  }

  // The index of the word that comes next.
  int read_one_of(std::span<const std::string_view> words, const PatternItem& item) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (take_word(words[i].substr(0, item.width))) return static_cast<int>(i);
    }
    throw_invalid(item);
  }

  void read_word(const PatternItem& item) {
    using Pair = std::array<std::string_view, 2>;
    const bool dotted = item.width == 4;
    switch (item.field) {
      case MonthName: date_.month = read_one_of(kMonthNames, item) + 1; break;
      case DayName: read_one_of(kWeekdayNames, item); break;
      case Meridiem:
        afternoon_ = read_one_of(dotted ? Pair{"a.m.", "p.m."} : Pair{"am", "pm"}, item) == 1;
        twelve_hours_ = true;
        break;
      case Era:
        before_christ_ = read_one_of(dotted ? Pair{"a.d.", "b.c."} : Pair{"ad", "bc"}, item) == 1;
        break;
      default: throw_unsupported(item);
    }
  }

  // Only its width tells where a number ends when another follows at once.
  std::string_view read_digits(const PatternItem& item, bool number_follows) {
    std::string_view digits = TextScanner(in_).digits();
    if (number_follows && item.padded && item.ordinal_case == 0) digits = digits.substr(0, item.width);
    if (digits.empty()) throw_invalid(item);
    in_.skip(digits.size());
    if (item.ordinal_case != 0) in_.letters();
    return digits;
  }

  void read_number(const PatternItem& item, bool number_follows) {
    if (item.field == ZoneHour) offset_sign_ = in_.sign();
    const std::string_view digits = read_digits(item, number_follows);
    const auto within = [&](int least, int greatest) {
      const int64_t value = digits_value(digits);
      require_in_range(value >= least && value <= greatest);
      return static_cast<int>(value);
    };
    switch (item.field) {
      case ZoneHour: offset_ = offset_.value_or(0) + offset_sign_ * within(0, 15) * kMicrosPerHour; break;
      case ZoneMinute: offset_ = offset_.value_or(0) + offset_sign_ * within(0, 59) * kMicrosPerMinute; break;
      case Year: date_.year = full_year(within(0, INT32_MAX), item.width < 4 && digits.size() < 4); break;
      case Month: date_.month = within(1, 12); break;
      case Day: date_.day = within(1, 31); break;
      case DayOfYear: day_of_year_ = within(1, 366); break;
      case Hour12: twelve_hours_ = true; [[fallthrough]];
      case Hour24: time_.hour = within(0, 23); break;
      case Minute: time_.minute = within(0, 59); break;
      case Second: time_.second = within(0, 59); break;
      case Fraction: time_.micros = static_cast<int>(fraction_micros(digits)); break;
      default: throw_unsupported(item);
    }
  }

  // A shortened year is the one nearest to 2020.
  static int64_t full_year(int64_t year, bool shortened) {
    if (!shortened) return year;
    if (year < 100) return year + (year < 70 ? 2000 : 1900);
    return year + (year < 520 ? 2000 : 1000);
  }

  int64_t date() const {
    const CivilDate civil{before_christ_ ? 1 - date_.year : date_.year, date_.month, date_.day};
    require_in_range(is_valid(civil));
    if (!day_of_year_) return days_from_civil(civil);
    const int64_t days = days_from_civil({civil.year, 1, 1}) + *day_of_year_ - 1;
    require_in_range(civil_from_days(days).year == civil.year);
    return days;
  }

  int64_t time() const {
    if (twelve_hours_ && (time_.hour < 1 || time_.hour > 12)) {
      throw SqlError(sqlstate::kInvalidDatetime, "hour \"{}\" is invalid for the 12-hour clock", time_.hour)
          .with_hint("Use HH24, or give an hour between 1 and 12.");
    }
    const int hour = twelve_hours_ ? time_.hour % 12 + (afternoon_ ? 12 : 0) : time_.hour;
    return hour * kMicrosPerHour + time_.minute * kMicrosPerMinute + time_.second * kMicrosPerSecond +
           time_.micros;
  }

  std::string_view text_;
  TextScanner in_;
  CivilDate date_{0, 1, 1};
  std::optional<int> day_of_year_;
  bool before_christ_ = false;
  TimeOfDay time_{};
  bool twelve_hours_ = false;
  bool afternoon_ = false;
  int offset_sign_ = 1;
  std::optional<int64_t> offset_;
};

}  // namespace

ParsedTime parse_with_pattern(std::string_view text, const DatetimePattern& pattern) {
  return PatternParser(text).parse(pattern);
}

}  // namespace weir
