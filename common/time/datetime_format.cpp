#include <array>

#include "common/text/text_scanner.h"
#include "common/time/datetime.h"
#include "common/time/datetime_text.h"

namespace weir {
namespace {

// Collects the fixed-width fields of a value, so that the output grows once.
class Fields {
 public:
  Fields& put(char c) {
    text_[size_++] = c;
    return *this;
  }
  Fields& two_digits(unsigned value) {
    return put(static_cast<char>('0' + value / 10)).put(static_cast<char>('0' + value % 10));
  }
  // :MM:SS, and any fraction without its trailing zeros.
  Fields& after_hour(const TimeOfDay& time) {
    put(':').two_digits(time.minute).put(':').two_digits(time.second);
    if (time.micros == 0) return *this;
    put('.')
        .two_digits(time.micros / 10'000)
        .two_digits(time.micros / 100 % 100)
        .two_digits(time.micros % 100);
    while (text_[size_ - 1] == '0') --size_;
    return *this;
  }
  void append_to(std::string& out) const { out.append(text_.data(), size_); }

 private:
  std::array<char, 32> text_;
  size_t size_ = 0;
};

void append_date(const CivilDate& date, std::string& out) {
  append_number(date.year > 0 ? date.year : 1 - date.year, out, 4);
  Fields().put('-').two_digits(date.month).put('-').two_digits(date.day).append_to(out);
}

void append_era(const CivilDate& date, std::string& out) {
  if (date.year <= 0) out += " BC";
}

void append_timestamp(int64_t local, std::optional<int64_t> offset, std::string& out) {
  const CivilDate date = civil_from_days(date_of(local));
  const TimeOfDay time = time_of(local);
  append_date(date, out);
  Fields().put(' ').two_digits(time.hour).after_hour(time).append_to(out);
  if (offset) format_utc_offset(*offset, out);
  append_era(date, out);
}

}  // namespace

void format_date(int64_t date, std::string& out) {
  const CivilDate civil = civil_from_days(date);
  append_date(civil, out);
  append_era(civil, out);
}

void format_timestamp(int64_t timestamp, std::string& out) { append_timestamp(timestamp, std::nullopt, out); }

void format_timestamptz(int64_t timestamp, const TimeZone& zone, std::string& out) {
  const int64_t local = zone.to_local(timestamp);
  append_timestamp(local, local - timestamp, out);
}

void format_interval(const Interval& interval, std::string& out) {
  int64_t previous = 0;
  // A positive part shows its sign when it follows a negative one.
  const auto start_part = [&](int64_t value) {
    if (previous != 0) out += ' ';
    if (value < 0 || previous < 0) out += value < 0 ? '-' : '+';
    previous = value;
  };
  const auto append_part = [&](int64_t value, std::string_view unit) {
    if (value == 0) return;
    start_part(value);
    append_number(std::abs(value), out);
    out += unit;
    if (value != 1) out += 's';
  };
  append_part(interval.months / 12, " year");
  append_part(interval.months % 12, " mon");
  append_part(interval.days, " day");
  if (interval.micros == 0 && previous != 0) return;
  start_part(interval.micros);
  append_number(std::abs(interval.micros / kMicrosPerHour), out, 2);
  Fields().after_hour(time_of(std::abs(interval.micros % kMicrosPerHour))).append_to(out);
}

}  // namespace weir
