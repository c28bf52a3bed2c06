#include "parser/siddhi_tokens.h"

#include <array>

#include "common/strings.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

// Tokens in a row, of which an empty one matches any word.
struct Lack {
  std::array<std::string_view, 4> words;
  size_t named = 0;  // how many of them are its name
  std::string_view kind;
  std::string_view hint;
};

constexpr std::string_view kExtensionHint =
    "Weir has no extensions. Use one of PostgreSQL's functions, such as abs or upper, or CREATE FUNCTION.";
constexpr std::string_view kConnectorHint = "Use CREATE STREAM or CREATE SINK, WITH (connector = ...).";
constexpr std::string_view kRemovalsHint =
    "In SQL, DSTREAM(query) gives the rows that leave a window, and SUBSCRIBE gives both kinds.";
constexpr std::string_view kRateHint = "In SQL, end the query with EMIT EVERY.";
constexpr std::string_view kTableHint =
    "A query cannot write to a table. A materialized view holds a query's latest rows.";
constexpr std::string_view kForeverHint = "Use min or max in a query with no window.";

// The first that matches counts.
constexpr Lack kLacks[] = {
    {{"@", "source"}, 2, "annotation", kConnectorHint},
    {{"@", "sink"}, 2, "annotation", kConnectorHint},
    {{"@", "primarykey"}, 2, "annotation", "Use CREATE TABLE with a PRIMARY KEY."},
    {{"@", "info"},
     2,
     "annotation",
     "Leave it out: a query has the name of the stream that it inserts into."},
    {{"@", "app", ":", "playback"}, 4, "annotation", "Use CREATE STREAM with a WATERMARK, for event time."},
    {{"@", "purge"},
     2,
     "annotation",
     "In SQL, CREATE STREAM ... WITH (state_ttl = '1 day') AS drops idle keys."},
    {{"@", "", ":", ""}, 4, "annotation", "Leave it out."},
    {{"@", ""}, 2, "annotation", "Leave it out."},
    {{"define", "table"}, 2, "statement", "Use CREATE TABLE. A Siddhi query can join it."},
    {{"define", "window"},
     2,
     "statement",
     "Give each query a window of its own, or use a materialized view."},
    {{"define", "aggregation"}, 2, "statement", "Use a materialized view over [TUMBLE d] for each period."},
    {{"define", "function"}, 2, "statement", "Use CREATE FUNCTION."},
    {{"define", "trigger"},
     2,
     "statement",
     "Use a stream WITH (connector = 'datagen'), or a window with FILL."},
    {{"unique", ":", ""}, 3, "window", "In SQL, [PARTITION BY key ROWS 1] holds each key's latest row."},
    {{"", ":", "", "("}, 3, "extension", kExtensionHint},
    {{"into", "#"},
     2,
     "inner stream",
     "Insert into an ordinary stream with the key among its columns, and name that in the partition too."},
    {{"#", "", "("},
     2,
     "stream function",
     "Compute the columns in the select list. SUBSCRIBE shows a stream's rows."},
    {{"insert", "expired", "events"}, 3, "clause", kRemovalsHint},
    {{"insert", "all", "events"}, 3, "clause", kRemovalsHint},
    {{"output", "every"}, 2, "clause", kRateHint},
    {{"output", "", "every"}, 3, "clause", kRateHint},
    {{"update", "or", "insert"}, 3, "clause", kTableHint},
    {{"convert", "("}, 1, "function", "Write CAST(x AS type)."},
    {{"default", "("}, 1, "function", "Use coalesce."},
    {{"eventtimestamp", "("}, 1, "function", "Read the column rowtime."},
    {{"currenttimemillis", "("}, 1, "function", "Read the column rowtime, which is the same in a replay."},
    {{"minforever", "("}, 1, "function", kForeverHint},
    {{"maxforever", "("}, 1, "function", kForeverHint},
};

class SiddhiTokens {
 public:
  explicit SiddhiTokens(const Tokens& tokens) : tokens_(tokens) {}

  void refuse_lacks(size_t at) const {
    for (const Lack& lack : kLacks) {
      if (!matches(lack, at)) continue;
      throw unsupported(fmt::format("Siddhi's {} \"{}\"", lack.kind, spelling(at, lack.named)), offset(at),
                        lack.hint);
    }
    const bool is_followed_by_name = is_one_of(type(at + 1), {Lexer::IDENTIFIER, Lexer::USER, Lexer::ROLE});
    if (is_one_of(type(at), {Lexer::DELETE, Lexer::UPDATE}) && is_followed_by_name)
      throw unsupported(fmt::format("Siddhi's clause \"{}\"", spelling(at, 1)), offset(at), kTableHint);
    if (type(at) == Lexer::IN && is_followed_by_name)
      throw unsupported("Siddhi's \"in\" on a table", offset(at), "Write x in (select key from t).");
    if (type(at) == Lexer::AS && type(at + 1) == Lexer::STRING) {
      throw unsupported("Siddhi's partition by ranges", offset(at),
                        "Partition with (case when ... then 'a' else 'b' end of S).");
    }
  }

  // A stream and a pattern's first event can look the same for as long as their filters last.
  bool starts_pattern(size_t at) const {
    if (is_one_of(type(at), {Lexer::EVERY, Lexer::NOT, Lexer::OPEN})) return true;
    at += type(at + 1) == Lexer::DOT ? 3 : 1;
    for (size_t depth = 0; at < tokens_.size() && (depth > 0 || type(at) == Lexer::OPEN_BRACKET); ++at) {
      if (type(at) == Lexer::OPEN_BRACKET) ++depth;
      if (type(at) == Lexer::CLOSING_BRACKET) --depth;
    }
    return is_one_of(type(at), {Lexer::EQUALS, Lexer::ARROW, Lexer::COMMA, Lexer::LESS, Lexer::STAR,
                                Lexer::PLUS, Lexer::QUESTION_MARK, Lexer::AND, Lexer::OR});
  }

  bool starts_query(size_t at) const {
    return type(at) == Lexer::FROM && (at == 0 || is_one_of(type(at - 1), {Lexer::BEGIN, Lexer::SEMICOLON}));
  }

 private:
  size_t type(size_t at) const { return at < tokens_.size() ? tokens_[at]->getType() : antlr4::Token::EOF; }
  SourceOffset offset(size_t at) const { return offset_of(tokens_[at].get()); }

  bool matches(const Lack& lack, size_t at) const {
    for (size_t i = 0; i < lack.words.size() && (i < lack.named || !lack.words[i].empty()); ++i) {
      const size_t found = type(at + i);
      const bool fits = lack.words[i].empty()
                            ? found == Lexer::IDENTIFIER || is_keyword(found)
                            : found != antlr4::Token::EOF &&
                                  equals_ignoring_case(tokens_[at + i]->getText(), lack.words[i]);
      if (!fits) return false;
    }
    return true;
  }

  // With a space wherever the statement has any.
  std::string spelling(size_t at, size_t count) const {
    std::string text = tokens_[at]->getText();
    for (size_t i = at + 1; i < at + count; ++i) {
      if (tokens_[i]->getStartIndex() > tokens_[i - 1]->getStopIndex() + 1) text += ' ';
      text += tokens_[i]->getText();
    }
    return text;
  }

  const Tokens& tokens_;
};

}  // namespace

bool starts_siddhi(const antlr4::Token& first) {
  return is_one_of(first.getType(), {Lexer::FROM, Lexer::DEFINE, Lexer::PARTITION}) || first.getText() == "@";
}

void prepare_siddhi(Tokens& tokens) {
  const SiddhiTokens siddhi(tokens);
  for (size_t at = 0; at < tokens.size(); ++at) {
    siddhi.refuse_lacks(at);
    if (siddhi.starts_query(at) && siddhi.starts_pattern(at + 1)) retype(*tokens[at], Lexer::PATTERN_FROM);
  }
}

}  // namespace weir::parsing
