#include "connectors/generators/column_generator.h"

#include <algorithm>
#include <ranges>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/types/constrain.h"

namespace weir {
namespace {

bool has_range(Type type) { return type.layout() != Layout::Bool && type.layout() != Layout::Text; }

std::vector<std::string> default_values(Type type) {
  if (type.id == TypeId::Boolean) return {"false", "true"};
  if (type.is_array()) return {"{}"};
  std::vector<std::string> values{"alder", "aspen", "beech", "birch", "cedar", "elm",    "fir",    "hazel",
                                  "larch", "maple", "oak",   "pine",  "rowan", "spruce", "willow", "yew"};
  for (std::string& value : values) {
    if (type.id == TypeId::Jsonb) value = fmt::format(R"({{"name": "{}", "size": {}}})", value, value.size());
    if (type.length > 0) value = value.substr(0, type.length);
  }
  return values;
}

std::vector<std::string> split_values(const std::string& list) {
  std::vector<std::string> values;
  for (const auto part : std::views::split(list, ','))
    values.emplace_back(trim_space({part.begin(), part.end()}));
  return values;
}

Value option_value(const OptionReader& options, const std::string& name, std::string_view text, Type type,
                   const TimeZone& zone) {
  try {
    return parse_value(text, type, zone);
  } catch (const SqlError& error) {
    throw options.invalid(name, fmt::format("It does not fit the column: {}.", error.message));
  }
}

// In a type's units: the start of its usual range, that range's length, and the greatest value of all.
struct Defaults {
  int64_t least;
  int64_t length;
  int64_t greatest;
};

Defaults defaults_of(Type type, int scale) {
  static constexpr int kInt64Digits = 18;
  const auto power = [](int digits) {
    return static_cast<int64_t>(kPowersOfTen[std::min(digits, kInt64Digits)]);
  };
  switch (type.id) {
    case TypeId::SmallInt: return {1, 999, INT16_MAX};
    case TypeId::Oid:
    case TypeId::Integer: return {1, 999, INT32_MAX};
    case TypeId::BigInt: return {1, 999, INT64_MAX};
    case TypeId::Date: return {kFirstGeneratedDate, 365, kMaxDate};
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return {kFirstGeneratedDate * kMicrosPerDay, 365 * kMicrosPerDay, kMaxTimestamp};
    case TypeId::Interval: return {0, kMicrosPerHour, INT64_MAX};
    default: return {0, power(scale + 3), power(type.length > 0 ? type.length : kInt64Digits) - 1};
  }
}

}  // namespace

ColumnGenerator::ColumnGenerator(OptionReader& options, const InputColumn& column, int64_t seed,
                                 const TimeZone& zone)
    : type_(column.type), draws_(seed, column.name) {
  const std::string prefix = ascii_lower(column.name) + ".";
  is_sequence_ = options.choice(prefix + "kind", {"random", "sequence"}) == "sequence";
  const auto listed = options.text(prefix + "values");
  if (!listed && has_range(type_)) {
    read_range(options, prefix, zone);
    return;
  }
  const std::vector<std::string> texts = listed ? split_values(*listed) : default_values(type_);
  if (texts.empty()) throw options.invalid(prefix + "values", "It must list values, such as 'Oslo,Lima'.");
  Column list(type_, texts.size());
  for (size_t i = 0; i < texts.size(); ++i)
    list.set(i, option_value(options, prefix + "values", texts[i], type_, zone));
  list_ = share(std::move(list));
  span_ = texts.size();
}

void ColumnGenerator::read_range(OptionReader& options, const std::string& prefix, const TimeZone& zone) {
  const bool has_fraction = type_.is_number() && !type_.is_integer();
  const auto bound = [&](const std::string& name) -> std::optional<Value> {
    const auto text = options.text(name);
    if (!text) return std::nullopt;
    Value value = option_value(options, name, *text, type_, zone);
    if (!has_fraction || type_.length > 0) return value;
    value = option_value(options, name, *text, TypeId::Numeric, zone);
    scale_ = std::max(scale_, value.as<Decimal>().scale());
    return value;
  };
  if (has_fraction) scale_ = type_.length > 0 ? std::max<int>(type_.scale, 0) : 2;
  const std::optional<Value> min = bound(prefix + "min");
  const std::optional<Value> max = bound(prefix + "max");

  const Defaults defaults = defaults_of(type_, scale_);
  least_ = min ? units_of(*min) : defaults.least;
  const Int128 usual_end =
      is_sequence_ ? defaults.greatest : Int128{std::max(least_, defaults.least)} + defaults.length;
  const int64_t greatest =
      max ? units_of(*max) : static_cast<int64_t>(std::min<Int128>(usual_end, defaults.greatest));
  if (greatest < least_) {
    throw options.invalid(prefix + "min", fmt::format("It must be at most {}max.", prefix));
  }
  const Int128 length = Int128{greatest} - least_;
  if ((type_.is_timestamp() || type_.id == TypeId::Interval) && length >= kMicrosPerMinute)
    step_ = kMicrosPerSecond;
  if (type_.scale < 0) step_ = static_cast<int64_t>(kPowersOfTen[std::min(-type_.scale, 18)]);
  span_ = length / step_ + 1;
}

int64_t ColumnGenerator::units_of(const Value& value) const {
  if (value.type.layout() == Layout::Int) return value.as<int64_t>();
  const Int128 units = value.type.layout() == Layout::Interval
                           ? value.as<Interval>().span()
                           : rescale(value.as<Decimal>(), scale_).unscaled();
  if (fits_int64(units)) return static_cast<int64_t>(units);
  throw SqlError(sqlstate::kOutOfRange, "datagen cannot count up to {}", format_value(value, {}))
      .with_hint("A bound may have 18 digits, those after the point included.");
}

uint64_t ColumnGenerator::choice_for(uint64_t row) const {
  if (is_sequence_) return row < span_ ? row : row % static_cast<uint64_t>(span_);
  return draws_.below(row, span_);
}

Column ColumnGenerator::generate(uint64_t first_row, size_t count) const {
  if (list_) {
    Selection picks(count);
    for (size_t i = 0; i < count; ++i) picks[i] = choice_for(first_row + i);
    return gather(*list_, picks);
  }
  Column column(type_, count);
  const auto divisor = static_cast<double>(kPowersOfTen[scale_]);
  dispatch(type_.layout(), [&]<class T>() {
    T* out = column.values<T>();
    for (size_t i = 0; i < count; ++i) {
      const auto units = static_cast<int64_t>(least_ + choice_for(first_row + i) * step_);
      if constexpr (std::is_same_v<T, int64_t>) out[i] = units;
      if constexpr (std::is_same_v<T, double>)
        out[i] = constrain(static_cast<double>(units) / divisor, type_);
      if constexpr (std::is_same_v<T, Decimal>) out[i] = Decimal(units, scale_);
      if constexpr (std::is_same_v<T, Interval>) out[i] = {0, 0, units};
    }
  });
  return column;
}

}  // namespace weir
