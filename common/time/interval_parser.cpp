#include "common/strings.h"
#include "common/text/text_scanner.h"
#include "common/time/datetime.h"
#include "common/time/datetime_text.h"
#include "common/time/time_names.h"

namespace weir {
namespace {

// A signed number of some unit. `whole` and `fraction` are without the sign.
struct Quantity {
  int sign = 1;
  int64_t whole = 0;
  double fraction = 0;
};

class IntervalParser {
 public:
  explicit IntervalParser(std::string_view text) : text_(text), in_(trim_space(text)) {}

  Interval parse() {
    if (in_.accept('P')) {
      read_iso_8601();
    } else {
      read_words();
    }
    if (units_seen_ == 0) fail();
    return checked_interval(sign_ * months_, sign_ * days_, sign_ * micros_);
  }

 private:
  [[noreturn]] void fail() const { throw invalid_input("interval", text_, sqlstate::kInvalidDatetime); }

  [[noreturn]] void throw_field_overflow() const {
    throw SqlError(sqlstate::kDatetimeOverflow, "interval field value out of range: {}", quote_input(text_));
  }

  Quantity read_quantity() {
    constexpr size_t kFractionDigits = 17;
    const int sign = in_.sign();
    in_.skip_space();
    const std::string_view whole = in_.digits();
    const std::string_view fraction = in_.accept('.') ? in_.digits().substr(0, kFractionDigits) : "";
    if (whole.empty() && fraction.empty()) fail();
    if (digits_value(whole) == kHugeNumber) throw_field_overflow();
    return {
        sign, digits_value(whole),
        static_cast<double>(digits_value(fraction)) / std::pow(10.0, static_cast<double>(fraction.size()))};
  }

  // A later field of 1:02:03 or 1-2, which has the sign of the first.
  Quantity read_subfield(const Quantity& previous, int greatest) {
    if (previous.fraction != 0 || !is_digit(in_.peek())) fail();
    const Quantity field = read_quantity();
    if (field.whole > greatest) throw_field_overflow();
    return {previous.sign, field.whole, field.fraction};
  }

  // As in PostgreSQL, a fraction of a year is rounded to months, and any other is handed down.
  void add(const Quantity& quantity, TimeUnit unit) {
    const unsigned bit = 1U << static_cast<unsigned>(unit);
    if ((units_seen_ & bit) != 0) fail();
    units_seen_ |= bit;

    const Interval length = length_of(unit);
    const Int128 whole = Int128{quantity.sign} * quantity.whole;
    const double fraction = quantity.sign * quantity.fraction;
    months_ += whole * length.months;
    days_ += whole * length.days;
    micros_ += whole * length.micros;
    if (unit > TimeUnit::Month) {
      months_ += std::llrint(fraction * length.months);
      return;
    }
    const int64_t micros = std::llrint(fraction * static_cast<double>(length.span()));
    days_ += micros / kMicrosPerDay;
    micros_ += micros % kMicrosPerDay;
  }

  void read_words() {
    in_.accept('@');
    while (in_.skip_space(), !in_.at_end()) {
      if (equals_ignoring_case(in_.rest(), "ago")) {
        sign_ = -1;
        return;
      }
      const Quantity quantity = read_quantity();
      if (in_.accept(':')) {
        read_clock(quantity);
      } else if (in_.accept('-')) {
        add(quantity, TimeUnit::Year);
        add(read_subfield(quantity, 11), TimeUnit::Month);
      } else {
        add(quantity, read_unit());
      }
      in_.accept(',');
    }
  }

  // A number with no unit is days before a time of day, and seconds at the end.
  TimeUnit read_unit() {
    in_.skip_space();
    if (in_.at_end()) return TimeUnit::Second;
    TextScanner ahead = in_;
    if (const std::optional<TimeUnit> unit = time_unit_named(in_.letters())) return *unit;
    ahead.sign();
    if (ahead.digits().empty() || !ahead.accept(':')) fail();
    return TimeUnit::Day;
  }

  // HH:MM, HH:MM:SS.f or MM:SS.f
  void read_clock(const Quantity& first) {
    const Quantity second = read_subfield(first, 59);
    const bool has_hours = second.fraction == 0;
    add(first, has_hours ? TimeUnit::Hour : TimeUnit::Minute);
    add(second, has_hours ? TimeUnit::Minute : TimeUnit::Second);
    if (in_.accept(':')) add(read_subfield(second, 60), TimeUnit::Second);
  }

  void read_iso_8601() {
    using enum TimeUnit;
    while (!in_.at_end() && in_.peek() != 'T') read_designated("YMWD", {{Year, Month, Week, Day}});
    in_.accept('T');
    while (!in_.at_end()) read_designated("HMS", {{Hour, Minute, Second}});
  }

  void read_designated(std::string_view letters, std::span<const TimeUnit> units) {
    const Quantity quantity = read_quantity();
    const size_t index = letters.find(in_.peek());
    if (index == std::string_view::npos) fail();
    in_.skip(1);
    add(quantity, units[index]);
  }

  std::string_view text_;
  TextScanner in_;
  unsigned units_seen_ = 0;
  int sign_ = 1;
  Int128 months_ = 0;
  Int128 days_ = 0;
  Int128 micros_ = 0;
};

}  // namespace

Interval parse_interval(std::string_view text) { return IntervalParser(text).parse(); }

}  // namespace weir
