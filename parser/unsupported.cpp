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
  std::string_view after;
};

constexpr std::string_view kAlterHint = "ALTER can add, drop, rename or widen a column.";

constexpr Feature kFeatures[] = {
    {{}, "exclude", "EXCLUDE"},
    {{}, "symmetric", "BETWEEN SYMMETRIC"},
    {{"[", ""}, ":", "a slice of an array", "Use unnest and generate_subscripts."},
    {{"", "like"}, "any", "LIKE ANY", "Join the patterns with OR."},
    {{}, "prepare", "PREPARE", "Prepare the statement through the driver, which uses the protocol for it."},
    {{}, "vacuum", "VACUUM", "Weir frees space by itself."},
    {{}, "unique", "a UNIQUE constraint", "A table may have one PRIMARY KEY."},
    {{}, "check", "a CHECK constraint"},
    {{}, "references", "a foreign key (REFERENCES)"},
    {{}, "foreign", "a foreign key"},
    {{}, "scroll", "a SCROLL cursor", "Cursors only move forward."},
    {{"", "set"}, "default", "ALTER COLUMN SET DEFAULT", kAlterHint},
    {{"", "set"}, "not", "ALTER COLUMN SET NOT NULL", kAlterHint},
    {{}, "drop", "ALTER COLUMN DROP DEFAULT", kAlterHint, "default"},
    {{}, "drop", "ALTER COLUMN DROP NOT NULL", kAlterHint, "not"},
    {{"type", ""}, "using", "ALTER COLUMN TYPE with USING", "CREATE TABLE AS can compute new values."},
    {{}, "owner", "OWNER TO", "GRANT gives another role the use of an object.", "to"},
    {{"", "add"}, "constraint", "adding a constraint", kAlterHint},
    {{"", "add"}, "primary", "adding a primary key", kAlterHint},
    {{"", "drop"}, "constraint", "dropping a constraint", kAlterHint},
    {{"table", "only"}, "", "ALTER TABLE ONLY", "Leave ONLY out: no table inherits from another."},
    {{"", "create"}, "unlogged", "an unlogged table", "A TEMPORARY table is not written to disk."},
    {{"", "on"}, "all", "a grant ON ALL TABLES", "List the objects.", "tables"},
    {{}, "on", "ON COMMIT", "A temporary table keeps its rows until its session ends.", "commit"},
    {{"", "emit"},
     "changes",
     "EMIT CHANGES",
     "SUBSCRIBE to the query to receive its changes. EMIT EVERY 1 ROWS fires a window after each row."},
    {{"", "emit"}, "final", "EMIT FINAL", "Leave it out: a window emits its result once, when it closes."},
    {{"", "lateral"},
     "(",
     "LATERAL before a subquery",
     "Use a join, or a correlated subquery in the select list."},
    {{"", "ignore"}, "nulls", "IGNORE NULLS"},
    {{"index", "concurrently"}, "", "CONCURRENTLY", "Leave it out: CREATE INDEX holds nothing up."},
    {{"set", ""}, "[", "setting one element of an array", "Set the whole array."},
    {{},
     "with",
     "WITH ORDINALITY",
     "Select unnest(a) and generate_subscripts(a, 1) side by side.",
     "ordinality"},
    {{"analyze", "verbose"}, "", "EXPLAIN VERBOSE"},
    {{"explain", "verbose"}, "", "EXPLAIN VERBOSE"},
    {{"with", "recursive"}, "", "WITH RECURSIVE"},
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
    return matches(feature.before[0], 2) && matches(feature.before[1], 1) && matches(feature.at, 0) &&
           (feature.after.empty() || equals_ignoring_case(tokens.get(index + 1)->getText(), feature.after));
  });
  if (found == std::end(kFeatures)) return std::nullopt;
  return unsupported(found->name, offset_of(tokens.get(index)), found->hint);
}

}  // namespace weir::parsing
