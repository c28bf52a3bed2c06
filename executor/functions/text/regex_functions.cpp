#include "common/strings.h"
#include "common/types/constrain.h"
#include "executor/functions/registry.h"
#include "executor/functions/text/characters.h"
#include "executor/functions/text/regex.h"

namespace weir {
namespace {

using namespace type_ids;
using std::string_view;

int64_t at_least(int64_t least, int64_t value, string_view parameter) {
  if (value >= least) return value;
  throw SqlError(sqlstate::kInvalidParameter, "invalid value for parameter \"{}\": {}", parameter, value);
}

// A start beyond the end finds nothing, not even an empty match.
size_t offset_of(string_view text, int64_t start) {
  const int64_t skipped = at_least(1, start, "start") - 1;
  const string_view before = first_characters(text, skipped);
  return static_cast<int64_t>(utf8_length(before)) < skipped ? text.size() + 1 : before.size();
}

std::optional<TextSlice> slice_of(std::optional<string_view> group) {
  if (!group) return std::nullopt;
  return TextSlice{*group};
}

// \1 to \9 stand for groups, \& for the whole match, and \\ for a backslash.
void append_replacement(const Regex& regex, string_view replacement, std::string& out) {
  for (size_t at = 0; at < replacement.size(); ++at) {
    const char escaped = replacement[at] == '\\' && at + 1 < replacement.size() ? replacement[at + 1] : '\0';
    if (escaped == '&' || (escaped >= '1' && escaped <= '9')) {
      out += regex.group(escaped == '&' ? 0 : escaped - '0').value_or("");
      ++at;
    } else {
      out += replacement[at];
      if (escaped == '\\') ++at;
    }
    constrain_size(out.size());
  }
}

// Replaces the n-th match from `start` on, or all if n is 0. The first three arguments are the text,
// the pattern and the replacement.
string_view replace_matches(Regex& regex, RawRow row, int64_t start, int64_t n, string_view flags,
                            std::string& out) {
  const string_view text = row.text(0);
  const string_view replacement = row.text(2);
  const size_t last_group = replacement.find('\\') == string_view::npos ? 0 : 9;
  size_t offset = offset_of(text, start);
  at_least(0, n, "n");
  regex.compile(row.text(1), flags);
  const char* copied = text.data();
  for (int64_t found = 1; (n == 0 || found <= n) && regex.find_next(text, offset, last_group); ++found) {
    if (found < n) continue;
    const string_view match = *regex.group(0);
    out.append(copied, match.data());
    append_replacement(regex, replacement, out);
    copied = match.data() + match.size();
  }
  return out.append(copied, text.data() + text.size());
}

void add_operator(Registry& registry, string_view name, string_view flags, bool negated) {
  registry.add(name, {kText, kText}, kBoolean,
               [regex = Regex(), flags, negated](string_view text, string_view pattern) mutable {
                 regex.compile(pattern, flags);
                 return regex.occurs_in(text) != negated;
               });
}

// regexp_like(text, pattern [, flags])
struct RegexLike {
  bool operator()(RawRow row) {
    regex.compile(row.text(1), without_global(row.text(2), "regexp_like"));
    return regex.occurs_in(row.text(0));
  }
  Regex regex;
};

// regexp_count(text, pattern [, start [, flags]])
struct Count {
  int64_t operator()(RawRow row) {
    size_t offset = offset_of(row.text(0), row.integer(2, 1));
    regex.compile(row.text(1), without_global(row.text(3), "regexp_count"));
    int64_t count = 0;
    while (regex.find_next(row.text(0), offset)) ++count;
    return count;
  }
  Regex regex;
};

// regexp_substr(text, pattern [, start [, n [, flags [, group]]]])
struct NthMatch {
  std::optional<TextSlice> operator()(RawRow row) {
    size_t offset = offset_of(row.text(0), row.integer(2, 1));
    const int64_t n = at_least(1, row.integer(3, 1), "n");
    size_t group = at_least(0, row.integer(5, 0), "subexpr");
    regex.compile(row.text(1), without_global(row.text(4), "regexp_substr"));
    if (group == 1 && regex.group_count() == 0) group = 0;
    for (int64_t found = 0; found < n; ++found) {
      if (!regex.find_next(row.text(0), offset, group)) return std::nullopt;
    }
    return slice_of(regex.group(group));
  }
  Regex regex;
};

// substring(text, pattern): the first group, or the whole match if the pattern has none.
struct Substring {
  std::optional<TextSlice> operator()(string_view text, string_view pattern) {
    regex.compile(pattern, "");
    const size_t group = std::min<size_t>(regex.group_count(), 1);
    size_t offset = 0;
    if (!regex.find_next(text, offset, group)) return std::nullopt;
    return slice_of(regex.group(group));
  }
  Regex regex;
};

// regexp_replace(text, pattern, replacement [, flags])
struct Replace {
  string_view operator()(RowContext& context, RawRow row) {
    const string_view flags = row.text(3);
    return replace_matches(regex, row, 1, is_global(flags) ? 0 : 1, flags, context.buffer());
  }
  Regex regex;
};

// regexp_replace(text, pattern, replacement, start [, n [, flags]])
struct ReplaceNth {
  string_view operator()(RowContext& context, RawRow row) {
    return replace_matches(regex, row, row.integer(3), row.integer(4, 1), row.text(5), context.buffer());
  }
  Regex regex;
};

}  // namespace

void add_regex_functions(Registry& registry) {
  add_operator(registry, "~", "", false);
  add_operator(registry, "~*", "i", false);
  add_operator(registry, "!~", "", true);
  add_operator(registry, "!~*", "i", true);
  registry.add("substring", {kText, kText}, kText, Substring{});
  registry.add_with_optional("regexp_like", {kText, kText, kText}, 2, kBoolean, loop_over(RegexLike{}));
  registry.add_with_optional("regexp_count", {kText, kText, kInteger, kText}, 2, kInteger,
                             loop_over(Count{}));
  registry.add_with_optional("regexp_substr", {kText, kText, kInteger, kInteger, kText, kInteger}, 2, kText,
                             loop_over(NthMatch{}));
  registry.add_with_optional("regexp_replace", {kText, kText, kText, kText}, 3, kText, loop_over(Replace{}));
  registry.add_with_optional("regexp_replace", {kText, kText, kText, kInteger, kInteger, kText}, 4, kText,
                             loop_over(ReplaceNth{}));
}

}  // namespace weir
