#include "executor/functions/text/regex.h"

#include "common/error.h"
#include "executor/functions/text/characters.h"

namespace weir {
namespace {

// RE2's spelling of the escapes in which it differs from PostgreSQL; empty for the others.
std::string_view respelt_escape(char letter) {
  switch (letter) {
    case 'y': return "\\b";
    case 'Y': return "\\B";
    case 'Z': return "\\z";
    case 'b': return "\\x08";
    case 'B': return "\\\\";
    default: return {};
  }
}

// A pattern as RE2 spells it.
struct Respelt {
  // `by_line` is the flag n, under which a negated class matches no newline.
  Respelt(std::string_view source, bool by_line) {
    bool is_in_class = false;
    for (size_t at = 0; at < source.size(); ++at) {
      const char next = at + 1 < source.size() ? source[at + 1] : '\0';
      if (source[at] == '\\') {
        const std::string_view escape = respelt_escape(next);
        pattern += escape.empty() ? source.substr(at, 2) : escape;
        ++at;
      } else if (!is_in_class && source[at] == '[') {
        at += open_class(source.substr(at), by_line) - 1;
        is_in_class = true;
      } else if (const size_t end =
                     source.substr(at).starts_with("[:") ? source.find(":]", at + 2) : source.npos;
                 end != source.npos) {
        pattern += source.substr(at, end + 2 - at);
        at = end + 1;
      } else {
        is_lazy |= !is_in_class && next == '?' && std::string_view("*+?}").find(source[at]) != source.npos;
        is_in_class &= source[at] != ']';
        pattern += source[at];
      }
    }
  }

  // Returns how many bytes it has taken. A ] or - that comes first in a class stands for itself.
  size_t open_class(std::string_view source, bool by_line) {
    const size_t size = source.starts_with("[^") ? 2 : 1;
    pattern += source.substr(0, size);
    if (by_line && size == 2) pattern += "\\n";
    if (size == source.size() || (source[size] != ']' && source[size] != '-')) return size;
    pattern += {'\\', source[size]};
    return size + 1;
  }

  std::string pattern;
  bool is_lazy = false;  // has a quantifier such as *?
};

std::shared_ptr<const RE2> make_re2(std::string_view pattern, std::string flags) {
  // A pattern may start with flags of its own, as in (?in).
  if (const size_t end = pattern.find_first_not_of("cimnqs", 2);
      pattern.starts_with("(?") && end > 2 && end < pattern.size() && pattern[end] == ')' &&
      flags.find('q') == std::string::npos) {
    flags += pattern.substr(2, end - 2);
    pattern.remove_prefix(end + 1);
  }
  RE2::Options options(RE2::Quiet);
  bool by_line = false;
  for (size_t at = 0; at < flags.size(); ++at) {
    switch (flags[at]) {
      case 'c':
      case 'i': options.set_case_sensitive(flags[at] == 'c'); break;
      case 'm':
      case 'n':
      case 's': by_line = flags[at] != 's'; break;
      case 'q': options.set_literal(true); break;
      case 'g': break;
      default:
        throw SqlError(sqlstate::kInvalidParameter, "invalid regular expression option: \"{}\"",
                       first_characters(std::string_view(flags).substr(at), 1))
            .with_hint("The options are c, g, i, m, n, q and s.");
    }
  }
  if (options.literal()) return std::make_shared<const RE2>(pattern, options);
  const Respelt respelt(pattern, by_line);
  options.set_longest_match(!respelt.is_lazy);
  return std::make_shared<const RE2>((by_line ? "(?m)" : "(?s)") + respelt.pattern, options);
}

}  // namespace

bool is_global(std::string_view flags) { return flags.find('g') != std::string_view::npos; }

std::string_view without_global(std::string_view flags, std::string_view function) {
  if (!is_global(flags)) return flags;
  throw SqlError(sqlstate::kInvalidParameter, "{}() does not support the \"global\" option", function);
}

void Regex::compile(std::string_view pattern, std::string_view flags) {
  if (!compiled_ || pattern != pattern_ || flags != flags_) {
    compiled_ = make_re2(pattern, std::string(flags));
    pattern_ = pattern;
    flags_ = flags;
  }
  if (compiled_->ok()) return;
  // The rest of RE2's message quotes the respelt pattern.
  const std::string_view reason = compiled_->error();
  throw SqlError(sqlstate::kInvalidRegex, "invalid regular expression: {}",
                 reason.substr(0, reason.find(':')))
      .with_hint("Back-references, look-ahead and look-behind are not supported.");
}

bool Regex::find_next(std::string_view text, size_t& offset, size_t last_group) {
  groups_.resize(std::min(last_group, group_count()) + 1);
  if (offset > text.size() || !compiled_->Match(text, offset, text.size(), RE2::UNANCHORED, groups_.data(),
                                                static_cast<int>(groups_.size()))) {
    return false;
  }
  offset = groups_[0].end() - text.data();
  if (groups_[0].empty()) offset = next_character(text, offset);
  return true;
}

std::optional<std::string_view> Regex::group(size_t number) const {
  if (number >= groups_.size() || !groups_[number].data()) return std::nullopt;
  return std::string_view(groups_[number].data(), groups_[number].size());
}

}  // namespace weir
