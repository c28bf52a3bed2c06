// Functions of the names of objects.

#include <cmath>

#include "common/columns/array.h"
#include "common/encoding/text_form.h"
#include "common/encoding/text_map.h"
#include "common/strings.h"
#include "common/text/identifiers.h"
#include "executor/functions/registry.h"

namespace weir {
namespace {

using namespace type_ids;

std::string parse_ident(std::string_view name) {
  std::string array;
  for (const std::string& part : split_qualified_name(name)) append_element(Value::text(part), array);
  return array;
}

// The oid of what is called `name`, in a directory of names as quote_name_if_needed spells them. If there is
// none, the result is NULL or, if a kind such as "relation" is given, an error.
std::optional<int64_t> find_oid(std::string_view directory, std::string_view name, std::string_view kind) {
  const auto oid_in = [](std::string_view text) { return parse_value(text, kOid, TimeZone()).as<int64_t>(); };
  if (!name.empty() && name.find_first_not_of("0123456789") == std::string_view::npos) return oid_in(name);
  // A type's name may have several words, a length and brackets.
  std::string key = ascii_lower(trim_space(name.substr(0, name.find('('))));
  if (name.find('"') != std::string_view::npos) {
    std::vector<std::string> parts = split_qualified_name(name);
    for (std::string& part : parts) part = quote_name_if_needed(part);
    key = join(parts, ".");
  }
  if (const auto oid = find_in_text_map(directory, key)) return oid_in(*oid);
  if (kind.empty()) return std::nullopt;
  throw SqlError(kind == "relation" ? sqlstate::kUndefinedTable : sqlstate::kUndefinedObject,
                 "{} {} does not exist", kind, quote_name(name))
      .with_hint("to_regclass and to_regtype give NULL for an unknown name.");
}

std::string size_in_units(int64_t bytes) {
  constexpr int64_t kMostShown = 10 * 1024 - 1;
  if (std::abs(static_cast<double>(bytes)) <= kMostShown) return fmt::format("{} bytes", bytes);
  constexpr std::string_view kUnits[] = {"kB", "MB", "GB", "TB", "PB"};
  size_t unit = 0;
  double size = static_cast<double>(bytes) / 1024;
  for (; std::abs(std::round(size)) > kMostShown && unit + 1 < std::size(kUnits); ++unit) size /= 1024;
  return fmt::format("{} {}", std::llround(size), kUnits[unit]);
}

}  // namespace

void add_name_functions(Registry& registry) {
  registry.add("quote_ident", {kText}, kText, quote_name_if_needed);
  registry.add("quote_literal", {kText}, kText, quote_literal);
  registry.add("parse_ident", {kText}, array_of(kText), parse_ident);
  registry.add("pg_size_pretty", {kBigInt}, kText, size_in_units);
  registry.add("catalog entry", {kBytea, kText}, kText, find_in_text_map);
  registry.add("catalog oid", {kBytea, kText, kText}, kOid, find_oid);
}

}  // namespace weir
