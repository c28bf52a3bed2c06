#include <algorithm>
#include <array>

#include "common/options/secrets.h"
#include "common/strings.h"
#include "common/text/sql_tokens.h"

namespace weir {
namespace {

bool is_string_token(std::string_view token) { return token[0] != '"' && token.find_first_of("'$") < 2; }

bool may_hold_secret(std::string_view option) {
  const std::string name = ascii_lower(option);
  return std::ranges::any_of(std::array{"url", "headers", "password", "secret", "token", "credential",
                                        "proxy", "jaas", "key.pem", "user.info", "oauthbearer.config"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

}  // namespace

std::string hide_literal_secrets(std::string_view sql) {
  const std::vector<std::string_view> tokens = sql_tokens(sql);
  const auto is = [&](size_t at, std::string_view word) {
    return at < tokens.size() && equals_ignoring_case(tokens[at], word);
  };
  std::string shown;
  size_t copied = 0;
  const auto hide = [&](size_t at) {
    const size_t start = tokens[at].data() - sql.data();
    shown.append(sql.substr(copied, start - copied)).append("'***'");
    copied = start + tokens[at].size();
  };

  int depth = 0;  // of parentheses, from a list of options inwards
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (depth == 0 && is(at, "password") && is_string_token(tokens[at + 1])) hide(at + 1);
    if (is(at, "(") && (depth > 0 || is(at - 1, "with") || is(at - 1, "set"))) ++depth;
    if (is(at, ")") && depth > 0) --depth;
    if (depth != 1 || !(is(at, "(") || is(at, ","))) continue;

    std::string name(tokens[at + 1]);
    size_t value = at + 2;
    for (; is(value, ".") && value + 1 < tokens.size(); value += 2)
      name.append(".").append(tokens[value + 1]);
    if (is(value, "=")) ++value;
    const bool is_literal =
        value < tokens.size() && !is(value, ",") && !is(value, ")") && !is(value + 1, "(");
    if (!is_literal || !may_hold_secret(name)) continue;
    hide(value);
    at = value;
  }
  return shown.append(sql.substr(copied));
}

}  // namespace weir
