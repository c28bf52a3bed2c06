#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/datetime.h"
#include "common/time/datetime_text.h"
#include "common/time/time_names.h"

namespace weir {
namespace {

// Reads [weekday] date [time] [zone] [era]. The year has three digits or more, and comes first unless the
// month is a word, so that no order of fields is ever guessed.
class TimestampParser {
 public:
  TimestampParser(std::string_view text, const char* type) : text_(text), type_(type), in_(text) {
    in_.skip_space();
    if (!is_digit(in_.peek()) && read_leading_word()) return;
    read_date();
    read_time();
    while (in_.skip_space(), !in_.at_end()) read_suffix();
    if (!is_valid(date_)) throw_field_overflow();
  }

  int64_t date() const { return checked_date(days_from_civil(date_)); }
  int64_t local() const { return checked_timestamp(Int128{days_from_civil(date_)} * kMicrosPerDay + time_); }
  int64_t utc(const TimeZone& default_zone) const {
    return checked_timestamp(offset_ ? local() - *offset_ : (zone_ ? *zone_ : default_zone).to_utc(local()));
  }

 private:
  SqlError syntax_error() const { return invalid_input(type_, text_, sqlstate::kInvalidDatetime); }

  [[noreturn]] void throw_field_overflow() const {
    throw SqlError(sqlstate::kDatetimeOverflow, "date/time field value out of range: {}", quote_input(text_));
  }

  [[noreturn]] void throw_ambiguous() const {
    throw syntax_error().with_hint("The order of day, month and year is not guessed: write YYYY-MM-DD.");
  }

  // Skips a weekday. Returns true if the text is a single word that is a value by itself.
  bool read_leading_word() {
    const std::string word = ascii_lower(trim_space(text_));
    if (word == "infinity" || word == "-infinity") {
      throw SqlError(sqlstate::kNotSupported, "type {} cannot hold {}", type_, quote_input(text_))
          .with_hint("Use NULL, or a distant date such as 9999-12-31.");
    }
    if (word == "now" || word == "today" || word == "tomorrow" || word == "yesterday") {
      throw syntax_error().with_hint("Use the function now().");
    }
    if (word == "epoch") {
      offset_ = 0;
      return true;
    }
    if (TextScanner ahead = in_; find_name(kWeekdayNames, ahead.letters())) {
      in_ = ahead;
      skip_separator();
    }
    return false;
  }

  void skip_separator() {
    if (in_.accept('-') || in_.accept('/')) return;
    if (!in_.accept('.')) in_.accept(',');
    in_.skip_space();
  }

  int field(std::string_view digits, int greatest) const {
    if (digits.empty()) throw syntax_error();
    const int64_t value = digits_value(digits);
    if (value > greatest) throw_field_overflow();
    return static_cast<int>(value);
  }

  int year(std::string_view digits) const {
    const int value = field(digits, INT32_MAX);
    if (digits.size() < 3) throw_ambiguous();
    if (value == 0) throw_field_overflow();
    return value;
  }

  // `read_day` and `read_month` also consume the separator that follows.
  int read_day() {
    const int day = field(in_.digits(), 31);
    skip_separator();
    return day;
  }

  int read_month() {
    const std::optional<int> month =
        is_digit(in_.peek()) ? field(in_.digits(), 12) - 1 : find_name(kMonthNames, in_.letters());
    if (!month) throw syntax_error();
    skip_separator();
    return *month + 1;
  }

  void read_date() {
    const std::string_view first = in_.digits();
    if (first.empty()) {
      date_.month = read_month();
      date_.day = read_day();
      date_.year = year(in_.digits());
    } else if (first.size() == 8) {
      date_ = {year(first.substr(0, 4)), field(first.substr(4, 2), 12), field(first.substr(6), 31)};
    } else if (first.size() > 2) {
      skip_separator();
      date_.month = read_month();
      date_.day = field(in_.digits(), 31);
      date_.year = year(first);
    } else {
      skip_separator();
      if (is_digit(in_.peek())) throw_ambiguous();
      date_.month = read_month();
      date_.day = field(first, 31);
      date_.year = year(in_.digits());
    }
  }

  void read_time() {
    if (!in_.accept('T') && !in_.accept('t')) {
      in_.accept(',');
      in_.skip_space();
      if (!is_digit(in_.peek())) return;
    }
    std::string_view hour = in_.digits();
    std::string_view minute;
    std::optional<std::string_view> second;
    if (in_.accept(':')) {
      minute = in_.digits();
      if (in_.accept(':')) second = in_.digits();
    } else if (hour.size() == 4 || hour.size() == 6) {
      if (hour.size() == 6) second = hour.substr(4);
      minute = hour.substr(2, 2);
      hour = hour.substr(0, 2);
    }
    time_ = field(minute, 59) * kMicrosPerMinute;
    time_ += field(hour, 24) * kMicrosPerHour;
    if (second) time_ += field(*second, 60) * kMicrosPerSecond;
    if (second && in_.accept('.')) time_ += fraction_micros(in_.digits());
    if (time_ > kMicrosPerDay) throw_field_overflow();
  }

  void read_suffix() {
    const std::string_view word = in_.take_while([](char c) { return !is_space(c); });
    if (!is_letter(word[0]) || word == "Z") {
      read_zone(word);
    } else if (const bool pm = equals_ignoring_case(word, "pm"); pm || equals_ignoring_case(word, "am")) {
      if (time_ >= 13 * kMicrosPerHour) throw_field_overflow();
      time_ = time_ % (12 * kMicrosPerHour) + (pm ? 12 * kMicrosPerHour : 0);
    } else if (equals_ignoring_case(word, "bc") && date_.year > 0) {
      date_.year = 1 - date_.year;
    } else if (!equals_ignoring_case(word, "ad")) {
      read_zone(word);
    }
  }

  void read_zone(std::string_view word) {
    if (offset_ || zone_) throw syntax_error();
    if (word == "Z") {
      offset_ = 0;
    } else if (word[0] == '+' || word[0] == '-') {
      offset_ = parse_utc_offset(word);
    } else if (is_letter(word[0])) {
      zone_ = named_zone(word);
    }
    if (!offset_ && !zone_) throw syntax_error();
  }

  TimeZone named_zone(std::string_view name) const {
    try {
      return TimeZone::named_or_abbreviated(name);
    } catch (const SqlError& unknown) {
      // Only a word such as Europe/Berlim was surely meant as a zone.
      if (name.find('/') != std::string_view::npos) throw;
      throw syntax_error().with_detail(unknown.message);
    }
  }

  std::string_view text_;
  const char* type_;
  TextScanner in_;
  CivilDate date_{1970, 1, 1};
  int64_t time_ = 0;
  std::optional<int64_t> offset_;
  std::optional<TimeZone> zone_;
};

}  // namespace

int64_t parse_date(std::string_view text) { return TimestampParser(text, "date").date(); }

int64_t parse_timestamp(std::string_view text) { return TimestampParser(text, "timestamp").local(); }

int64_t parse_timestamp_to_utc(std::string_view text) {
  return TimestampParser(text, "timestamp").utc(TimeZone());
}

int64_t parse_timestamptz(std::string_view text, const TimeZone& zone) {
  return TimestampParser(text, "timestamp with time zone").utc(zone);
}

}  // namespace weir
