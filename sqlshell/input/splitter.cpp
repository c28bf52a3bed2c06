#include "sqlshell/input/splitter.h"

#include <algorithm>
#include <utility>

#include "common/strings.h"

namespace weir::shell {
namespace {

bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

bool continues_tag(char c) { return starts_name(c) || (c >= '0' && c <= '9'); }

bool continues_name(char c) { return continues_tag(c) || c == '$'; }

// The `$tag$` at the start of `text`, or "".
std::string_view dollar_quote(std::string_view text) {
  if (text.size() < 2 || text[0] != '$' || !(text[1] == '$' || starts_name(text[1]))) return "";
  const size_t end = std::ranges::find_if_not(text.substr(1), continues_tag) - text.begin();
  return text.substr(end).starts_with('$') ? text.substr(0, end + 1) : "";
}

}  // namespace

std::vector<Command> Splitter::feed(std::string_view line, size_t line_number) {
  std::vector<Command> commands;
  if (is_between_commands()) line = without_byte_order_mark(line);
  while (!line.empty()) {
    if (is_between_commands()) {
      if (line.starts_with("--") || line.starts_with("//")) break;
      if (line.starts_with('\\')) {
        commands.push_back({std::string(trim_space(line)), line_number});
        break;
      }
      if (line.starts_with(';') || trim_space(line.substr(0, 1)).empty()) {
        line.remove_prefix(1);
        continue;
      }
      pending_ = {"", line_number};
      first_word_.clear();
      in_statement_ = !line.starts_with("/*");
    }
    const bool ends_statement = state_ == State::Plain && line.starts_with(';') && !is_in_block();
    const size_t length = state_ == State::Plain ? scan_plain(line) : scan_enclosed(line);
    pending_.text.append(line.substr(0, length));
    line.remove_prefix(length);
    if (ends_statement) {
      commands.push_back(std::exchange(pending_, {}));
      in_statement_ = false;
    }
  }
  return commands;
}

std::optional<Command> Splitter::finish() {
  if (is_between_commands()) return std::nullopt;
  Command last{std::string(trim_space(pending_.text)), pending_.line};
  *this = {};
  return last;
}

size_t Splitter::enter(State state, std::string_view closer, size_t length) {
  state_ = state;
  closer_ = closer;
  return length;
}

size_t Splitter::scan_plain(std::string_view rest) {
  if (rest.starts_with("--") || (rest.starts_with("//") && is_siddhi())) return rest.size();
  if (rest.starts_with("/*")) {
    comment_depth_ = 1;
    return enter(State::Comment, "*/", 2);
  }
  if (rest.starts_with("E'") || rest.starts_with("e'")) return enter(State::EscapeString, "'", 2);
  // A doubled quote needs no care here: it closes one string and opens the next.
  if (rest[0] == '\'' || rest[0] == '"') return enter(State::Quoted, rest.substr(0, 1), 1);
  if (const std::string_view tag = dollar_quote(rest); !tag.empty())
    return enter(State::Quoted, tag, tag.size());
  return starts_name(rest[0]) ? scan_name(rest) : 1;
}

// A name is passed whole, so that its last letter or a dollar sign in it opens no quote.
size_t Splitter::scan_name(std::string_view rest) {
  const std::string_view name(rest.begin(), std::ranges::find_if_not(rest, continues_name));
  if (first_word_.empty()) first_word_ = ascii_lower(name);
  follows_end_ = equals_ignoring_case(name, "end");
  return name.size();
}

size_t Splitter::scan_enclosed(std::string_view rest) {
  if (state_ == State::EscapeString && (rest.starts_with('\\') || rest.starts_with("''"))) {
    return std::min<size_t>(2, rest.size());
  }
  if (state_ == State::Comment && rest.starts_with("/*")) {
    ++comment_depth_;
    return 2;
  }
  if (!rest.starts_with(closer_)) return 1;
  if (state_ != State::Comment || --comment_depth_ == 0) state_ = State::Plain;
  return closer_.size();
}

}  // namespace weir::shell
