#include "connectors/formats/dialect.h"

#include <algorithm>
#include <charconv>

#include "common/strings.h"
#include "connectors/formats/record.h"

namespace weir {
namespace {

// The text format writes each control character as a backslash and the letter below it.
constexpr std::string_view kControls = "\b\f\n\r\t\v";
constexpr std::string_view kControlLetters = "bfnrtv";

bool contains(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

// Takes what follows a backslash off `rest`, which is not empty.
char take_escape(std::string_view& rest) {
  const bool is_hex = rest[0] == 'x';
  const std::string_view digits = is_hex ? rest.substr(1, 2) : rest.substr(0, 3);
  unsigned code = 0;
  const auto [end, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hex ? 16 : 8);
  if (error == std::errc()) {
    rest.remove_prefix(end - rest.data());
    return static_cast<char>(code);
  }
  const char c = rest[0];
  rest.remove_prefix(1);
  return contains(kControlLetters, c) ? kControls[kControlLetters.find(c)] : c;
}

std::string without_backslashes(std::string_view rest) {
  std::string value;
  while (!rest.empty()) {
    const char c = rest[0];
    rest.remove_prefix(1);
    value += c == '\\' && !rest.empty() ? take_escape(rest) : c;
  }
  check_text(value);
  return value;
}

std::string without_quotes(std::string_view raw, const Syntax& syntax) {
  std::string value;
  bool quoted = false;
  for (size_t i = 0; i < raw.size(); ++i) {
    const bool is_last = i + 1 == raw.size();
    if (quoted && raw[i] == syntax.escape && !is_last &&
        (raw[i + 1] == syntax.quote || raw[i + 1] == syntax.escape)) {
      value += raw[++i];
    } else if (raw[i] != syntax.quote) {
      value += raw[i];
    } else if (quoted && !is_last && !syntax.quotes_open_anywhere) {
      throw SqlError(sqlstate::kBadCopyFormat, "text follows the closing quote of {}", printable(raw, 100))
          .with_hint("Close each quote, and double one that is part of a value, or set the option escape.");
    } else {
      quoted = !quoted;
    }
  }
  return value;
}

std::string_view trim_blanks(std::string_view raw) {
  while (raw.starts_with(' ')) raw.remove_prefix(1);
  while (raw.ends_with(' ')) raw.remove_suffix(1);
  return raw;
}

void write_escaped(std::string_view value, char delimiter, std::string& out) {
  size_t written = 0;
  for (size_t i = 0; i < value.size(); ++i) {
    const char c = value[i];
    const bool is_control = c >= '\b' && c <= '\r';
    if (!is_control && c != '\\' && c != delimiter) continue;
    out.append(value, written, i - written) += '\\';
    out += is_control ? kControlLetters[kControls.find(c)] : c;
    written = i + 1;
  }
  out.append(value, written);
}

char read_character(OptionReader& options, std::string_view name, char otherwise) {
  const auto given = options.text(name);
  if (!given) return otherwise;
  if (*given == "\\t") return '\t';
  if (given->size() != 1 || contains("\r\n", given->front())) {
    throw options.invalid(name, "It must be a single one-byte character, and no line break.");
  }
  return given->front();
}

}  // namespace

FieldText Dialect::read_field(std::string_view raw, Column& holder) const {
  if (skips_leading_spaces) raw.remove_prefix(std::min(raw.find_first_not_of(' '), raw.size()));
  if (raw == null) return {};
  if (!is_csv()) return contains(raw, '\\') ? hold_field(without_backslashes(raw), holder) : raw;
  const std::string_view text = syntax.quotes_open_anywhere ? raw : trim_blanks(raw);
  if (text.size() >= 2 && text.front() == syntax.quote && text.back() == syntax.quote) {
    const std::string_view inside = text.substr(1, text.size() - 2);
    if (!contains(inside, syntax.quote) &&
        (syntax.escape == syntax.quote || !contains(inside, syntax.escape))) {
      return inside;
    }
  }
  const bool is_quoted =
      syntax.quotes_open_anywhere ? contains(text, syntax.quote) : text.starts_with(syntax.quote);
  return is_quoted ? hold_field(without_quotes(text, syntax), holder) : raw;
}

void Dialect::write_field(std::string_view value, bool force_quotes, std::string& out) const {
  if (!is_csv()) return write_escaped(value, syntax.delimiter, out);
  const auto is_special = [&](char c) {
    return c == syntax.delimiter || c == syntax.quote || c == '\n' || c == '\r';
  };
  if (!force_quotes && value != null && std::ranges::none_of(value, is_special)) {
    out += value;
    return;
  }
  out += syntax.quote;
  for (const char c : value) {
    if (c == syntax.quote || c == syntax.escape) out += syntax.escape;
    out += c;
  }
  out += syntax.quote;
}

Dialect read_dialect(OptionReader& options, bool is_csv, char default_delimiter, Origin origin) {
  Dialect dialect{.null = options.text("null").value_or(is_csv ? "" : "\\N"), .values = {.origin = origin}};
  Syntax& syntax = dialect.syntax;
  syntax.delimiter = read_character(options, "delimiter", default_delimiter);
  syntax.quote = is_csv ? read_character(options, "quote", '"') : '\0';
  syntax.escape = is_csv ? read_character(options, "escape", syntax.quote) : '\\';
  syntax.quotes_open_anywhere = origin == Origin::Copy;

  if (syntax.delimiter == syntax.quote) {
    throw options.invalid(options.text("quote") ? "quote" : "delimiter",
                          "The delimiter and the quote must differ.");
  }
  if (!is_csv && contains("\\.abcdefghijklmnopqrstuvwxyz0123456789", syntax.delimiter)) {
    throw options.invalid("delimiter", "After a backslash this character has another meaning.");
  }
  if (dialect.null.find_first_of(std::string{syntax.delimiter, syntax.quote} + "\r\n") != std::string::npos) {
    throw options.invalid("null", "It must not hold the delimiter, the quote or a line break.");
  }
  return dialect;
}

}  // namespace weir
