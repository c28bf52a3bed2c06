#include "common/text/identifiers.h"

#include <algorithm>

#include "common/strings.h"
#include "common/text/text_scanner.h"

namespace weir {
namespace {

constexpr std::string_view kReservedWords[] = {"all",
                                               "and",
                                               "any",
                                               "array",
                                               "as",
                                               "asc",
                                               "between",
                                               "both",
                                               "case",
                                               "cast",
                                               "check",
                                               "constraint",
                                               "create",
                                               "current_date",
                                               "current_schema",
                                               "current_timestamp",
                                               "current_user",
                                               "default",
                                               "desc",
                                               "distinct",
                                               "dstream",
                                               "else",
                                               "end",
                                               "except",
                                               "false",
                                               "fetch",
                                               "for",
                                               "foreign",
                                               "from",
                                               "group",
                                               "having",
                                               "ilike",
                                               "in",
                                               "intersect",
                                               "into",
                                               "is",
                                               "isnull",
                                               "istream",
                                               "lateral",
                                               "leading",
                                               "like",
                                               "limit",
                                               "localtimestamp",
                                               "not",
                                               "notnull",
                                               "null",
                                               "on",
                                               "or",
                                               "order",
                                               "primary",
                                               "references",
                                               "returning",
                                               "rstream",
                                               "select",
                                               "session_user",
                                               "some",
                                               "symmetric",
                                               "table",
                                               "then",
                                               "to",
                                               "trailing",
                                               "true",
                                               "union",
                                               "unique",
                                               "user",
                                               "using",
                                               "when",
                                               "where",
                                               "with"};

bool is_in_bare_name(char c) {
  return is_letter(c) || is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

// Consumes a bare or quoted name. Returns "" if none comes next.
std::string take_name(TextScanner& in) {
  if (in.peek() != '"') return is_digit(in.peek()) ? "" : ascii_lower(in.take_while(is_in_bare_name));
  std::string name;
  while (in.accept('"')) {
    name += in.take_while([](char c) { return c != '"'; });
    if (!in.accept('"')) return "";
    if (in.peek() == '"') name += '"';
  }
  return name;
}

}  // namespace

std::span<const std::string_view> reserved_words() { return kReservedWords; }

std::string quote_name_if_needed(std::string_view name) {
  const bool is_bare = !name.empty() && !is_digit(name[0]) &&
                       name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
                       !std::ranges::binary_search(kReservedWords, name);
  return is_bare ? std::string(name) : quote_name(name);
}

std::vector<std::string> split_qualified_name(std::string_view text) {
  TextScanner in(text);
  std::vector<std::string> parts;
  while (parts.empty() || (!parts.back().empty() && in.accept('.'))) {
    in.skip_space();
    parts.push_back(take_name(in));
    in.skip_space();
  }
  if (in.at_end() && !parts.back().empty()) return parts;
  throw SqlError(sqlstate::kInvalidParameter, "string is not a valid identifier: {}", quote_input(text))
      .with_hint("Put a name that is not one plain word in double quotes.");
}

}  // namespace weir
