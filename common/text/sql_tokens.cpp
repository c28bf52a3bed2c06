#include "common/text/sql_tokens.h"

#include <algorithm>
#include <cctype>

#include "common/strings.h"

namespace weir {
namespace {

bool is_name_part(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || byte >= 0x80;
}

// The length of the quoted text at the start of `rest`, whose opening quote is at `open`.
size_t quoted_length(std::string_view rest, size_t open, bool has_escapes) {
  for (size_t at = open + 1; at < rest.size(); ++at) {
    const bool is_quote = rest[at] == rest[open];
    if (is_quote && !rest.substr(at + 1).starts_with(rest[open])) return at + 1;
    if (is_quote || (has_escapes && rest[at] == '\\')) ++at;
  }
  return rest.size();
}

size_t length_through(std::string_view rest, std::string_view end, size_t from) {
  const size_t found = rest.find(end, from);
  return found == std::string_view::npos ? rest.size() : found + end.size();
}

// Comments nest, as in PostgreSQL.
size_t comment_length(std::string_view rest) {
  size_t at = 2;
  for (int depth = 1; depth > 0 && at < rest.size();) {
    const int change = rest.substr(at).starts_with("/*") ? 1 : rest.substr(at).starts_with("*/") ? -1 : 0;
    depth += change;
    at += change == 0 ? 1 : 2;
  }
  return at;
}

size_t token_length(std::string_view rest) {
  if (rest.starts_with("--")) return length_through(rest, "\n", 2);
  if (rest.starts_with("/*")) return comment_length(rest);
  if (rest[0] == '\'' || rest[0] == '"') return quoted_length(rest, 0, false);
  if (rest.starts_with("e'") || rest.starts_with("E'")) return quoted_length(rest, 1, true);
  const size_t word = std::find_if_not(rest.begin() + 1, rest.end(), is_name_part) - rest.begin();
  if (rest[0] == '$' && rest.substr(word).starts_with('$'))
    return length_through(rest, rest.substr(0, word + 1), word + 1);
  return is_name_part(rest[0]) ? word : 1;
}

}  // namespace

std::vector<std::string_view> sql_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (!trim_space(token).empty() && !token.starts_with("--") && !token.starts_with("/*"))
      tokens.push_back(token);
  }
  return tokens;
}

}  // namespace weir
