#include "connectors/formats/column_parser.h"

#include <algorithm>

#include "common/encoding/array_text.h"
#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/time/datetime_text.h"
#include "common/types/constrain.h"
#include "connectors/formats/fast_values.h"
#include "connectors/formats/record.h"
#include "connectors/formats/vector_values.h"

namespace weir {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_time(Type type) { return type.is_timestamp() || type.id == TypeId::Date; }

std::optional<TimeFormat> time_format_for(Type type, const ValueRules& rules) {
  if (type.is_timestamp()) return rules.timestamp_format;
  if (type.id != TypeId::Date) return std::nullopt;
  const bool shared =
      !rules.date_format && rules.timestamp_format && rules.timestamp_format->is_date_pattern();
  return shared ? rules.timestamp_format : rules.date_format;
}

// PostgreSQL would take 03/04/2025 as March, and 250304 as a date.
void refuse_ambiguous_time(std::string_view text, Type type) {
  const char* option = type.id == TypeId::Date ? "date_format" : "timestamp_format";
  const size_t digits = std::min(text.find_first_not_of(kDigits), text.size());
  const bool is_number = text.find_first_not_of("0123456789.", text.starts_with('-') ? 1 : 0) == text.npos &&
                         std::ranges::count(text, '.') <= 1;
  if (is_number && !(digits == 8 && text.size() == 8 && (text.starts_with("19") || text.starts_with("20")))) {
    constexpr size_t kSpreadsheetDayDigits = 5;
    throw SqlError(sqlstate::kInvalidDatetime, "a number is no time until its unit is declared")
        .with_hint(fmt::format("Set {} to 'epoch_s', 'epoch_ms', 'epoch_us' or a strptime pattern.{}", option,
                               digits == kSpreadsheetDayDigits
                                   ? " If it is a spreadsheet's count of days, save the cells as dates."
                                   : ""));
  }
  if (digits >= 1 && digits <= 2 && digits + 1 < text.size() && kDigits.find(text[digits + 1]) != text.npos) {
    throw SqlError(sqlstate::kInvalidDatetime, "the order of day, month and year is not declared")
        .with_hint(
            fmt::format("Set {0} to a strptime pattern, such as '%d{1}%m{1}%Y{2}' or '%m{1}%d{1}%Y{2}'.",
                        option, text[digits], type.id == TypeId::Date ? "" : " %H:%M:%S"));
  }
}

std::string with_decimal_point(std::string_view text) {
  if (text.find('.') != std::string_view::npos) {
    throw SqlError(sqlstate::kInvalidText, "a number has a point, but decimal_separator is ','")
        .with_hint("Thousands separators are not read.");
  }
  std::string number(text);
  std::ranges::replace(number, ',', '.');
  return number;
}

}  // namespace

FieldText hold_field(std::string_view text, Column& holder) {
  char* copy = holder.allocate_text(text.size() + kFieldPaddingBytes);
  std::fill_n(std::ranges::copy(text, copy).out, kFieldPaddingBytes, '\0');
  return {copy, text.size()};
}

void parse_from_outside(std::string_view text, const TimeZone& zone, Column& values, size_t row) {
  if (values.type().id == TypeId::Timestamp) {
    values.values<int64_t>()[row] = parse_timestamp_to_utc(text);
  } else if (values.type().id == array_of(TypeId::Timestamp)) {
    // A TIMESTAMPTZ is held as the TIMESTAMP that it is in UTC.
    values.values<Text>()[row] =
        values.copy_text(parse_array(text, array_of(TypeId::TimestampTz), TimeZone()));
  } else {
    parse_into(text, zone, values, row);
  }
}

ColumnParser::ColumnParser(InputColumn column, const ValueRules& rules, TimeZone zone)
    : column_(std::move(column)),
      rules_(rules),
      decimal_comma_(rules.decimal_comma && has_fraction(column_.type)),
      time_format_(time_format_for(column_.type, rules)),
      zone_(std::move(zone)) {}

Column ColumnParser::parse(std::span<const FieldText> fields, RowErrors& errors) {
  Column values(column_.type, fields.size());
  parse_by_type(fields, false, values, errors);
  refuse_nulls(values, column_, errors);
  return values;
}

Column ColumnParser::parse(const GridColumn& fields, RowErrors& errors) {
  Column values(column_.type, fields.size());
  const bool is_integer = quick_type() == TypeId::Integer || quick_type() == TypeId::BigInt;
  const bool has_vector_reader = is_integer || quick_type() == TypeId::Timestamp;
  const auto read = is_integer ? read_short_integers : read_close_timestamps;
  if (has_vector_reader && read(fields, values.values<int64_t>(), instruction_sets().back())) return values;
  parse_by_type(fields, has_vector_reader, values, errors);
  refuse_nulls(values, column_, errors);
  return values;
}

template <class T, class Fields, class Reader>
[[gnu::flatten, gnu::noinline]] void ColumnParser::parse_all(const Fields fields, bool only_unread,
                                                             Reader read, Column& values, RowErrors& errors) {
  T* out = values.values<T>();
  for (size_t row = 0; row < fields.size(); ++row) {
    if constexpr (std::is_same_v<T, int64_t>) {
      if (only_unread && out[row] != kUnread) continue;
    }
    const FieldText field = fields[row];
    if (field.data() == nullptr || !read(field, out[row])) [[unlikely]] {
      parse_unusual(field, row, values, errors);
    }
  }
}

template <class Fields>
void ColumnParser::parse_by_type(Fields fields, bool only_unread, Column& values, RowErrors& errors) {
  const Type type = column_.type;
  const auto bigint = [](FieldText text, int64_t& value) { return read_integer(text, value); };
  const auto integer = [type](FieldText text, int64_t& value) {
    return read_integer(text, value) && in_range(value, type.id);
  };
  const auto date = [](FieldText text, int64_t& value) { return read_date(text, value); };
  const auto real = [](FieldText text, double& value) { return read_float<float>(text, value); };
  const auto double_precision = [](FieldText text, double& value) { return read_float<double>(text, value); };
  const auto string = [longest = type.length > 0 ? type.length : SIZE_MAX](FieldText text, Text& value) {
    read_text(text, value);
    return text.size() <= longest;
  };
  const bool has_zone = type.id == TypeId::TimestampTz;
  const TimestampReader timestamp(has_zone ? &zone_ : nullptr, has_zone || rules_.origin == Origin::File);

  switch (quick_type()) {
    case TypeId::SmallInt:
    case TypeId::Integer: return parse_all<int64_t>(fields, only_unread, integer, values, errors);
    case TypeId::BigInt: return parse_all<int64_t>(fields, only_unread, bigint, values, errors);
    case TypeId::Real: return parse_all<double>(fields, only_unread, real, values, errors);
    case TypeId::Double: return parse_all<double>(fields, only_unread, double_precision, values, errors);
    case TypeId::Text:
    case TypeId::Varchar: return parse_all<Text>(fields, only_unread, string, values, errors);
    case TypeId::Date: return parse_all<int64_t>(fields, only_unread, date, values, errors);
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return parse_all<int64_t>(fields, only_unread, timestamp, values, errors);
    default:
      for (RowIndex row = 0; row < fields.size(); ++row) parse_unusual(fields[row], row, values, errors);
  }
}

[[gnu::noinline]] void ColumnParser::parse_unusual(FieldText field, RowIndex row, Column& values,
                                                   RowErrors& errors) {
  try {
    if (field.data() == nullptr) {
      values.set_null(row);
    } else if (rules_.origin == Origin::File && !column_.type.is_string()) {
      parse_from_file(field, row, values);
    } else {
      parse_into(field, zone_, values, row);
    }
  } catch (SqlError& error) {
    values.set_null(row);
    if (!rules_.null.empty() && !column_.type.is_string() && trim_space(field) == rules_.null) return;
    if (error.hint.empty()) error.hint = advice(trim_space(field));
    errors.push_back({row, value_error(std::move(error), column_, field)});
  }
}

void ColumnParser::parse_from_file(FieldText field, RowIndex row, Column& values) {
  const std::string_view text = trim_space(field);
  if (column_.type.id == TypeId::Bytea) {
    parse_into(field, zone_, values, row);
  } else if (text.empty()) {
    values.set_null(row);
  } else if (time_format_) {
    values.values<int64_t>()[row] = time_format_->parse(text, column_.type.id, zone_);
  } else if (column_.type.is_integer() && (text.ends_with(".0") || text.ends_with(".00"))) {
    // As data frames and spreadsheets write whole numbers. Three zeros may be thousands.
    parse_into(text.substr(0, text.rfind('.')), zone_, values, row);
  } else if (decimal_comma_) {
    parse_into(with_decimal_point(text), zone_, values, row);
  } else if (is_time(column_.type)) {
    parse_undeclared_time(text, row, values);
  } else {
    parse_from_outside(text, zone_, values, row);
  }
}

void ColumnParser::parse_undeclared_time(std::string_view text, RowIndex row, Column& values) {
  refuse_ambiguous_time(text, column_.type);
  try {
    parse_from_outside(text, zone_, values, row);
  } catch (SqlError& error) {
    error.hint.clear();  // it says how to write a literal, where an option is the remedy
    throw;
  }
}

// The option that would make a bad value good, if there is a likely one.
std::string ColumnParser::advice(std::string_view text) const {
  if (!rules_.is_json && equals_ignoring_case(text, column_.name)) {
    return "If this line is a header, set the option header to true.";
  }
  for (const std::string_view marker : {"na", "n/a", "#n/a", "null", "none", "nan", "\\n", "-", "?"}) {
    if (!equals_ignoring_case(text, marker)) continue;
    if (rules_.is_json) return "In JSON only null stands for no value.";
    return fmt::format("If this stands for no value, set the option null to {}.", quote_literal(text));
  }
  if (rules_.origin == Origin::Copy) return "";
  if (column_.type.is_number() && utf8_length(text) != text.size()) {
    return "It has a character that is not ASCII, such as a typographic minus, a no-break space or a "
           "currency sign.";
  }
  if (column_.type.is_number() && !rules_.is_json && !rules_.decimal_comma && text.find(',') != text.npos) {
    return "For a decimal comma, set decimal_separator = ','. Thousands separators are not read.";
  }
  if (is_time(column_.type) && !time_format_) {
    return fmt::format("For other spellings than ISO 8601, set {} to a strptime pattern.",
                       column_.type.id == TypeId::Date ? "date_format" : "timestamp_format");
  }
  return "";
}

}  // namespace weir
