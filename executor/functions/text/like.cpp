// LIKE and ILIKE. A pattern is cut at each % into pieces, and each piece takes the first place that it
// fits. That is never worse than a later place, so there is no backtracking.

#include "common/strings.h"
#include "executor/functions/registry.h"
#include "executor/functions/text/characters.h"

namespace weir {
namespace {

using namespace type_ids;
using std::string_view;

constexpr size_t kNoMatch = string_view::npos;
// Stands for _ in a piece. UTF-8 has no such byte.
constexpr char kAnyCharacter = '\xFF';

// The offset after the piece, if it fits at `at`.
size_t match_at(string_view text, size_t at, string_view piece) {
  for (const char byte : piece) {
    if (at == text.size() || (byte != kAnyCharacter && byte != text[at])) return kNoMatch;
    at = byte == kAnyCharacter ? next_character(text, at) : at + 1;
  }
  return at;
}

// The offset after the first place, from `at` on, where the piece fits.
size_t match_from(string_view text, size_t at, string_view piece) {
  const string_view literal = piece.substr(0, piece.find(kAnyCharacter));
  while (at < text.size() && (at = find_text(text, literal, at)) != kNoMatch) {
    const size_t end = match_at(text, at + literal.size(), piece.substr(literal.size()));
    if (end != kNoMatch) return end;
    at = next_character(text, at);
  }
  return kNoMatch;
}

class LikePattern {
 public:
  explicit LikePattern(string_view pattern) : pieces_(1) {
    for (size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] == '%') {
        if (pieces_.size() == 1 || !pieces_.back().empty()) pieces_.emplace_back();
      } else if (pattern[at] != '\\') {
        pieces_.back() += pattern[at] == '_' ? kAnyCharacter : pattern[at];
      } else if (++at < pattern.size()) {
        pieces_.back() += pattern[at];
      } else {
        throw SqlError(sqlstate::kInvalidEscape, "LIKE pattern must not end with escape character");
      }
    }
    last_length_ = static_cast<int64_t>(utf8_length(pieces_.back()));
  }

  bool matches(string_view text) const {
    size_t at = match_at(text, 0, pieces_.front());
    if (pieces_.size() == 1) return at == text.size();
    for (size_t i = 1; i + 1 < pieces_.size() && at != kNoMatch; ++i) at = match_from(text, at, pieces_[i]);
    return at != kNoMatch &&
           match_at(last_characters(text.substr(at), last_length_), 0, pieces_.back()) != kNoMatch;
  }

 private:
  std::vector<std::string> pieces_;  // only the first and the last may be empty
  int64_t last_length_;              // in characters
};

class Like {
 public:
  Like(bool ignores_case, bool negated) : ignores_case_(ignores_case), negated_(negated) {}

  bool operator()(RowContext& context, string_view text, string_view pattern) {
    if (pattern != source_) {
      compiled_ = LikePattern(folded(context, pattern));
      source_ = pattern;
    }
    return compiled_.matches(folded(context, text)) != negated_;
  }

 private:
  string_view folded(RowContext& context, string_view text) const {
    if (!ignores_case_) return text;
    std::string& out = context.buffer();
    convert_case(text, LetterCase::Lower, out);
    return out;
  }

  bool ignores_case_;
  bool negated_;
  std::string source_;
  LikePattern compiled_{""};
};

// Rewrites the pattern of LIKE ... ESCAPE so that its escape character is the backslash.
string_view like_escape(RowContext& context, string_view pattern, string_view escape) {
  if (utf8_length(escape) > 1) {
    throw SqlError(sqlstate::kInvalidEscape, "invalid escape string")
        .with_hint("Escape string must be empty or one character.");
  }
  std::string& out = context.buffer();
  for (bool escaped = false; !pattern.empty();) {
    const string_view character = first_characters(pattern, 1);
    pattern.remove_prefix(character.size());
    const bool escapes = !escaped && character == escape;
    if (escapes || (!escaped && character == "\\")) out += '\\';
    if (!escapes) out += character;
    escaped = escapes;
  }
  return out;
}

}  // namespace

void add_like_operators(Registry& registry) {
  registry.add("~~", {kText, kText}, kBoolean, Like(false, false));
  registry.add("~~*", {kText, kText}, kBoolean, Like(true, false));
  registry.add("!~~", {kText, kText}, kBoolean, Like(false, true));
  registry.add("!~~*", {kText, kText}, kBoolean, Like(true, true));
  registry.add("like_escape", {kText, kText}, kText, like_escape);
}

}  // namespace weir
