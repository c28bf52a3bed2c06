#include "common/options/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/encoding/text_form.h"
#include "common/strings.h"

namespace weir {
namespace {

std::optional<Value> try_parse(std::string_view text, TypeId type) {
  try {
    return parse_value(text, type, TimeZone());
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

}  // namespace

OptionReader::OptionReader(std::vector<Option> options) : options_(std::move(options)) {
  for (auto option = options_.begin(); option != options_.end(); ++option) {
    if (std::ranges::find(options_.begin(), option, option->name, &Option::name) != option) {
      throw SqlError(sqlstate::kSyntaxError, "option \"{}\" is given twice", option->name).at(option->offset);
    }
  }
}

std::optional<std::string> OptionReader::text(std::string_view name) {
  if (std::ranges::find(known_, name) == known_.end()) known_.emplace_back(name);
  const auto found = std::ranges::find(options_, name, &Option::name);
  if (found == options_.end()) return std::nullopt;
  if (!found->variable.empty() && !found->is_revealed)
    throw invalid(name, "env() is for the options of a stream, table or sink that has a connector.");
  return found->value;
}

std::vector<std::pair<std::string, std::string>> OptionReader::with_prefix(std::string_view prefix) {
  std::vector<std::pair<std::string, std::string>> found;
  for (const Option& option : options_) {
    if (option.name.starts_with(prefix))
      found.emplace_back(option.name.substr(prefix.size()), *text(option.name));
  }
  return found;
}

std::optional<bool> OptionReader::boolean(std::string_view name) {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const auto value = try_parse(*given, TypeId::Boolean);
  if (!value) throw invalid(name, "It must be true or false.");
  return value->as<bool>();
}

std::optional<int64_t> OptionReader::integer(std::string_view name, int64_t least, int64_t greatest) {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const auto value = try_parse(*given, TypeId::BigInt);
  if (!value || value->as<int64_t>() < least || value->as<int64_t>() > greatest) {
    throw invalid(name, greatest == INT64_MAX
                            ? fmt::format("It must be a whole number, at least {}.", least)
                            : fmt::format("It must be a whole number from {} to {}.", least, greatest));
  }
  return value->as<int64_t>();
}

std::optional<std::string> OptionReader::choice(std::string_view name,
                                                const std::vector<std::string>& choices) {
  const auto given = text(name);
  if (!given) return std::nullopt;
  std::string value = ascii_lower(*given);
  if (std::ranges::find(choices, value) == choices.end()) {
    throw invalid(name, fmt::format("It must be one of: {}.", join(choices, ", ")));
  }
  return value;
}

std::optional<int64_t> OptionReader::duration_micros(std::string_view name) {
  const auto given = text(name);
  if (!given) return std::nullopt;
  // An interval reads a bare number as seconds, which would be a guess here.
  const auto number = try_parse(*given, TypeId::Double);
  const auto value = number && number->as<double>() != 0 ? std::nullopt : try_parse(*given, TypeId::Interval);
  const Int128 span = value ? value->as<Interval>().span() : -1;
  if (span < 0 || span > INT64_MAX / 2)
    throw invalid(name, "It must be a duration with a unit, such as '10 minutes'.");
  return static_cast<int64_t>(span);
}

std::optional<int64_t> OptionReader::byte_size(std::string_view name) {
  const auto given = text(name);
  if (!given) return std::nullopt;
  const size_t digits = std::min(given->find_first_not_of("0123456789."), given->size());
  // A long double's 64 bits of precision hold every whole size exactly.
  long double number = -1;
  const char* end = given->data() + digits;
  const bool is_number = std::from_chars(given->data(), end, number).ptr == end && number >= 0;
  const std::string unit = ascii_lower(trim_space(std::string_view(*given).substr(digits)));
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix + "b" || unit == (prefix.empty() ? "" : prefix + "ib");
    if (matches && is_number && number <= INT64_MAX) return std::llround(number);
    number *= 1024;
  }
  throw invalid(name, "It must be a size, such as '256 MiB'.");
}

std::string value_as_written(const Option& option) {
  return option.variable.empty() ? quote_literal(option.value)
                                 : "env(" + quote_literal(option.variable) + ")";
}

std::string size_text(size_t bytes) {
  constexpr std::string_view kUnits[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && unit + 1 < std::size(kUnits); ++unit) bytes /= 1024;
  return fmt::format("{} {}", bytes, kUnits[unit]);
}

SqlError OptionReader::invalid(std::string_view name, std::string_view why) const {
  const auto found = std::ranges::find(options_, name, &Option::name);
  if (found == options_.end()) {
    return SqlError(sqlstate::kInvalidParameter, "option \"{}\" is needed", name).with_hint(std::string(why));
  }
  return SqlError(sqlstate::kInvalidParameter, "invalid value for option \"{}\": \"{}\"", name,
                  found->variable.empty() ? found->value : value_as_written(*found))
      .at(found->offset)
      .with_hint(std::string(why));
}

void OptionReader::refuse_unknown() const {
  for (const Option& option : options_) {
    if (std::ranges::find(known_, option.name) != known_.end()) continue;
    std::string hint = suggest(option.name, known_);
    if (hint.empty() && !known_.empty()) hint = fmt::format("The options here are: {}.", join(known_, ", "));
    throw SqlError(sqlstate::kInvalidParameter, "unknown option \"{}\"", option.name)
        .at(option.offset)
        .with_hint(std::move(hint));
  }
}

}  // namespace weir
