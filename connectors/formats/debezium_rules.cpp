#include "connectors/formats/debezium_rules.h"

#include <algorithm>
#include <charconv>

#include "common/strings.h"

namespace weir {
namespace {

using FormatKind = DebeziumFormat::Kind;

constexpr std::pair<std::string_view, int64_t> kCountUnits[] = {
    {"epoch_days", kNanosPerDay},
    {"epoch_s", 1'000'000'000},
    {"epoch_ms", 1'000'000},
    {"epoch_us", 1000},
    {"epoch_ns", 1},
};

bool takes_counts(const InputColumn& column) {
  const Type type = scalar_type(column.type);
  return type.is_timestamp() || type.id == TypeId::Interval;
}

std::string format_option(const InputColumn& column) { return "format." + ascii_lower(column.name); }

// Empty for a column whose values can be read in only one way.
std::string_view format_choices(const InputColumn& column) {
  const Type type = scalar_type(column.type);
  if (takes_counts(column) || type.id == TypeId::Date)
    return "'epoch_days', 'epoch_s', 'epoch_ms', 'epoch_us' or 'epoch_ns'";
  if (type.is_number()) return "'text', or 'base64(s)' where s is the source column's scale";
  return type.id == TypeId::Bytea ? "'base64' or 'hex'" : "";
}

std::optional<DebeziumFormat> count_format(std::string_view word) {
  for (const auto& [name, nanos] : kCountUnits) {
    if (word == name) return DebeziumFormat{.kind = FormatKind::Count, .nanos_per_tick = nanos};
  }
  return std::nullopt;
}

std::optional<DebeziumFormat> decimal_format(std::string_view word) {
  constexpr std::string_view kPrefix = "base64(";
  if (word == "text") return DebeziumFormat{FormatKind::Text};
  if (!word.starts_with(kPrefix) || !word.ends_with(')')) return std::nullopt;
  int16_t scale = 0;
  const auto [end, error] = std::from_chars(word.begin() + kPrefix.size(), word.end(), scale);
  if (error != std::errc() || end + 1 != word.end()) return std::nullopt;
  return DebeziumFormat{.kind = FormatKind::Base64, .scale = scale};
}

std::optional<DebeziumFormat> parse_column_format(std::string_view word, const InputColumn& column) {
  const Type type = scalar_type(column.type);
  if (type.is_number()) return decimal_format(word);
  if (type.id != TypeId::Bytea) return count_format(word);
  if (word != "base64" && word != "hex") return std::nullopt;
  return DebeziumFormat{word == "hex" ? FormatKind::Hex : FormatKind::Base64};
}

}  // namespace

DebeziumRules DebeziumRules::from_options(OptionReader& options, const std::vector<InputColumn>& columns) {
  const auto unit = options.choice("timestamp_format", {"epoch_ms", "epoch_us", "epoch_ns"});
  const bool decimals_are_text = options.choice("decimal_format", {"base64", "text"}) == "text";
  // Debezium picks the unit by each source column's precision, so one unit cannot stand for several columns.
  const bool has_one_time = std::ranges::count_if(columns, takes_counts) == 1;

  DebeziumRules rules{.has_source_key = options.boolean("source_key").value_or(false)};
  for (const InputColumn& column : columns) {
    DebeziumFormat& format = rules.formats.emplace_back();
    const std::string_view choices = format_choices(column);
    if (choices.empty()) continue;
    if (const std::optional<std::string> word = options.text(format_option(column))) {
      const std::optional<DebeziumFormat> parsed = parse_column_format(ascii_lower(*word), column);
      if (!parsed) throw options.invalid(format_option(column), fmt::format("It must be {}.", choices));
      format = *parsed;
    } else if (unit && has_one_time && takes_counts(column)) {
      format = count_format(*unit).value();
    } else if (decimals_are_text && scalar_type(column.type).is_number()) {
      format.kind = FormatKind::Text;
    }
  }
  return rules;
}

SqlError format_needed(const InputColumn& column) {
  const bool is_plain =
      column.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos &&
      column.name.find_first_of("0123456789") != 0;
  return {sqlstate::kInvalidTableDefinition, "no schema says how this is encoded; set the option {} to {}",
          is_plain ? format_option(column) : quote_literal(format_option(column)), format_choices(column)};
}

}  // namespace weir
