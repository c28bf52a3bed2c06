#include "parser/unsupported.h"

#include <algorithm>
#include <array>

#include "common/strings.h"
#include "parser/tokenizer.h"

namespace weir::parsing {
namespace {

// Words around the token at which parsing failed. An empty one matches any token.
struct Feature {
  std::array<std::string_view, 2> before;  // the nearest last
  std::string_view at;
  std::string_view name;
  std::string_view hint;
};

constexpr std::string_view kSlidingHint = "Sliding windows are available: [RANGE d], [ROWS n] and [NOW].";
constexpr std::string_view kListHint = "Write x IN (a, b, ...), or compare with a subquery.";

constexpr Feature kFeatures[] = {
    {{}, "slide", "a closing window (SLIDE)", kSlidingHint},
    {{}, "tumble", "a closing window (TUMBLE)", kSlidingHint},
    {{}, "session", "a closing window (SESSION)", kSlidingHint},
    {{}, "approximate", "an APPROXIMATE window", kSlidingHint},
    {{}, "window", "the WINDOW clause", kSlidingHint},
    {{}, "emit", "EMIT", "SUBSCRIBE to a query to receive its changes."},
    {{}, "over", "a window function (OVER)"},
    {{}, "qualify", "QUALIFY"},
    {{}, "tablesample", "TABLESAMPLE"},
    {{}, "rstream", "RSTREAM", "ISTREAM and DSTREAM give the rows that a relation gains and loses."},
    {{}, "lateral", "LATERAL"},
    {{}, "symmetric", "BETWEEN SYMMETRIC"},
    {{}, "array", "ARRAY", kListHint},
    {{}, "alter", "ALTER", "Drop the object and create it again."},
    {{}, "grant", "GRANT"},
    {{}, "revoke", "REVOKE"},
    {{}, "unique", "a UNIQUE constraint", "A table may have one PRIMARY KEY."},
    {{}, "check", "a CHECK constraint"},
    {{}, "references", "a foreign key (REFERENCES)"},
    {{}, "foreign", "a foreign key"},
    {{}, "scroll", "a SCROLL cursor", "Cursors only move forward."},
    {{"", "create"}, "function", "CREATE FUNCTION"},
    {{"or", "replace"}, "function", "CREATE FUNCTION"},
    {{"", "create"}, "index", "CREATE INDEX"},
    {{"", "create"}, "role", "CREATE ROLE"},
    {{"", "create"}, "temp", "a temporary object"},
    {{"", "create"}, "temporary", "a temporary object"},
    {{"", "pattern"}, "(", "PATTERN"},
    {{"", "any"}, "(", "ANY over an array", kListHint},
    {{"from", ""}, "(", "a function in FROM"},
    {{"join", ""}, "(", "a function in FROM"},
    {{"", "explain"}, "analyze", "EXPLAIN ANALYZE"},
    {{"explain", "analyze"}, "", "EXPLAIN ANALYZE"},
    {{"explain", "verbose"}, "", "EXPLAIN with options"},
    {{"explain", "("}, "", "EXPLAIN with options"},
    {{"with", "recursive"}, "", "WITH RECURSIVE"},
    {{"within", "group"}, "(", "WITHIN GROUP"},
    {{"fetch", "backward"}, "", "FETCH BACKWARD", "Cursors only move forward."},
    {{"", "for"}, "update", "FOR UPDATE"},
};

}  // namespace

SqlError unsupported(std::string_view feature, SourceOffset offset, std::string_view hint) {
  return SqlError(sqlstate::kNotSupported, "{} is not supported", feature)
      .at(offset)
      .with_hint(std::string(hint));
}

std::optional<SqlError> recognise_unsupported(antlr4::TokenStream& tokens, size_t index) {
  const auto matches = [&](std::string_view word, size_t back) {
    return word.empty() || (back <= index && equals_ignoring_case(tokens.get(index - back)->getText(), word));
  };
  const auto* found = std::ranges::find_if(kFeatures, [&](const Feature& feature) {
    return matches(feature.before[0], 2) && matches(feature.before[1], 1) && matches(feature.at, 0);
  });
  if (found == std::end(kFeatures)) return std::nullopt;
  return unsupported(found->name, offset_of(tokens.get(index)), found->hint);
}

}  // namespace weir::parsing
