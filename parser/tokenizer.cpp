#include "parser/tokenizer.h"

#include <algorithm>

#include "common/limits.h"
#include "common/strings.h"
#include "parser/literals.h"
#include "parser/nodes.h"
#include "parser/siddhi_tokens.h"

namespace weir::parsing {
namespace {

using antlr4::Token;

SqlError lexical_error(std::string_view what, std::string_view text, SourceOffset offset, std::string hint) {
  constexpr size_t kShownBytes = 40;
  return SqlError(sqlstate::kSyntaxError, "{} at or near \"{}\"", what, printable(text, kShownBytes))
      .at(offset)
      .with_hint(std::move(hint));
}

// The text between a token's first and last bytes, in other quotes.
std::string requoted(std::string_view token, char quote) {
  std::string result(1, quote);
  for (const char c : token.substr(1, token.size() - 2)) result.append(c == quote ? 2 : 1, c);
  return result + quote;
}

// Follows a statement's tokens, to limit their nesting and to tell what a token is by where it stands.
class Surroundings {
 public:
  bool expects_row() const {
    return levels_.back().in_values && is_one_of(previous_, {Lexer::VALUES, Lexer::COMMA});
  }

  void take(Token& token) {
    retype(token, type_here(token));
    const size_t type = token.getType();
    const bool continues_rows = is_one_of(type, {Lexer::OPEN, Lexer::LITERAL_ROWS}) ||
                                (type == Lexer::COMMA && previous_ != Lexer::VALUES);
    if (!continues_rows) {
      levels_.back().in_values = type == Lexer::VALUES;
    }
    if (is_one_of(type, {Lexer::OPEN, Lexer::OPEN_BRACKET}) ||
        (type == Lexer::CASE && previous_ != Lexer::AS)) {
      check_depth(levels_.size(), offset_of(&token));
      levels_.push_back({.closer = closer_of(type), .in_position = previous_ == Lexer::POSITION});
    } else if (type == levels_.back().closer) {
      levels_.pop_back();
    }
    previous_ = type;
  }

 private:
  struct Level {
    size_t closer = Token::INVALID_TYPE;
    bool in_position = false;
    bool in_values = false;
  };

  static size_t closer_of(size_t opener) {
    if (opener == Lexer::CASE) return Lexer::END;
    return opener == Lexer::OPEN ? Lexer::CLOSING : Lexer::CLOSING_BRACKET;
  }

  size_t type_here(const Token& token) const {
    const size_t type = token.getType();
    if (previous_ == Lexer::DOT && is_keyword(type)) return Lexer::IDENTIFIER;
    if (type == Lexer::IN && levels_.back().in_position && levels_.back().closer == Lexer::CLOSING) {
      return Lexer::POSITION_IN;
    }
    if (type == Lexer::IDENTIFIER && is_one_of(previous_, {Lexer::NUMBER, Lexer::STRING})) {
      // The d of INTERVAL '1 day' d is an alias.
      const std::string word = token.getText();
      if (time_unit_named(word) && (previous_ == Lexer::NUMBER || word.size() > 1)) return Lexer::TIME_UNIT;
    }
    return type;
  }

  std::vector<Level> levels_ = {Level()};
  size_t previous_ = Token::INVALID_TYPE;
};

// Marks each "(" that encloses a query. In "((SELECT 1) + 2)" and "((SELECT 1) UNION ...)" that depends on
// what follows the inner brackets, which the parser would scan again at every level. Going backwards takes
// one pass.
void mark_query_brackets(Tokens& tokens) {
  const auto type_at = [&](size_t i) { return i < tokens.size() ? tokens[i]->getType() : Token::EOF; };
  std::vector<size_t> closers;
  size_t inner_closer = 0;  // of the "(" met last, which is the next one in the text
  for (size_t i = tokens.size(); i-- > 0;) {
    if (type_at(i) == Lexer::CLOSING) closers.push_back(i);
    if (type_at(i) != Lexer::OPEN) continue;
    const size_t first = type_at(i + 1);
    const bool starts_query =
        is_one_of(first, {Lexer::SELECT, Lexer::WITH, Lexer::TABLE}) ||
        (first == Lexer::VALUES &&
         is_one_of(type_at(i + 2), {Lexer::OPEN, Lexer::QUERY_OPEN, Lexer::LITERAL_ROWS}));
    const bool continues_query =
        is_one_of(first, {Lexer::QUERY_OPEN, Lexer::ISTREAM, Lexer::DSTREAM, Lexer::RSTREAM}) &&
        is_one_of(type_at(inner_closer + 1),
                  {Lexer::CLOSING, Lexer::UNION, Lexer::INTERSECT, Lexer::EXCEPT, Lexer::ORDER, Lexer::LIMIT,
                   Lexer::OFFSET, Lexer::FETCH, Lexer::EMIT, Token::EOF});
    if (starts_query || continues_query) retype(*tokens[i], Lexer::QUERY_OPEN);
    inner_closer = closers.empty() ? tokens.size() : closers.back();
    if (!closers.empty()) closers.pop_back();
  }
}

}  // namespace

size_t FoldedBytes::LA(ssize_t ahead) {
  const size_t index = at_ + static_cast<size_t>(ahead > 0 ? ahead - 1 : ahead);
  if (index >= text_.size()) return EOF;
  const auto byte = static_cast<unsigned char>(text_[index]);
  return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

std::string FoldedBytes::getText(const antlr4::misc::Interval& interval) {
  return std::string(text_.substr(static_cast<size_t>(interval.a), interval.length()));
}

Tokenizer::Tokenizer(std::string_view sql) : sql_(sql), bytes_(sql), lexer_(&bytes_) {
  if (sql.starts_with(kByteOrderMark)) bytes_.seek(kByteOrderMark.size());
}

Tokens Tokenizer::next_statement() {
  std::unique_ptr<Token> token = next_token(Place::BetweenStatements);
  while (token->getType() == Lexer::SEMICOLON) token = next_token(Place::BetweenStatements);
  if (token->getType() == Token::EOF) return {};

  const Place place = starts_siddhi(*token) ? Place::InSiddhi : Place::InSql;
  const bool is_block = token->getType() == Lexer::PARTITION;
  Tokens tokens;
  const auto is_over = [&] {
    if (token->getType() != Lexer::SEMICOLON) return token->getType() == Token::EOF;
    return !is_block || tokens.back()->getType() == Lexer::END;
  };
  Surroundings surroundings;
  for (; !is_over(); token = next_token(place)) {
    if (tokens.size() == limits::kStatementTokens) {
      throw SqlError(sqlstate::kLimitExceeded, "statement has more than {} tokens", limits::kStatementTokens)
          .at(offset_of(token.get()))
          .with_hint("Split it, or load the rows with COPY. Rows of plain literals do not count.");
    }
    if (token->getType() == Lexer::OPEN && surroundings.expects_row())
      token = with_literal_rows(std::move(token));
    surroundings.take(*token);
    tokens.push_back(std::move(token));
  }
  tokens.push_back(std::move(token));
  if (tokens.back()->getType() != Token::EOF)
    tokens.push_back(std::make_unique<antlr4::CommonToken>(Token::EOF));
  mark_query_brackets(tokens);
  if (place == Place::InSiddhi) prepare_siddhi(tokens);
  return tokens;
}

std::unique_ptr<Token> Tokenizer::next_token(Place place) {
  while (true) {
    // The lexer knows nothing of our seeks, and would try every rule on the end of the text.
    lexer_.hitEOF = bytes_.index() >= sql_.size();
    std::unique_ptr<Token> token = lexer_.nextToken();
    if (place == Place::InSiddhi) read_as_siddhi(static_cast<antlr4::CommonToken&>(*token));
    const SourceOffset start = offset_of(token.get());
    switch (token->getType()) {
      case Lexer::BLOCK_COMMENT: skip_block_comment(start); break;
      case Lexer::SLASH_COMMENT:
        if (place == Place::InSql) return token;
        bytes_.seek(std::min(sql_.find_first_of("\r\n", start), sql_.size()));
        break;
      case Lexer::DOLLAR_QUOTE: finish_dollar_quote(*token); return token;
      case Lexer::UNTERMINATED:
        throw lexical_error(
            sql_[start] == '"' ? "unterminated quoted identifier" : "unterminated quoted string",
            sql_.substr(start), start, "Close it. A quote inside is written twice.");
      case Lexer::JUNK:
        throw lexical_error("trailing junk after numeric literal", token->getText(), start,
                            "Put a space between a number and the word after it.");
      default: return token;
    }
  }
}

std::unique_ptr<Token> Tokenizer::with_literal_rows(std::unique_ptr<Token> open) {
  LiteralRows content = read_literal_rows(sql_, open->getStartIndex());
  if (content.rows.empty()) return open;
  bytes_.seek(content.end);
  auto token = std::make_unique<LiteralRowsToken>(open.get());
  token->setType(Lexer::LITERAL_ROWS);
  token->content = std::move(content);
  return token;
}

void Tokenizer::skip_block_comment(SourceOffset start) {
  size_t at = bytes_.index();
  for (size_t depth = 1; depth > 0;) {
    if (at >= sql_.size()) {
      throw lexical_error("unterminated /* comment", sql_.substr(start), start,
                          "Comments nest, so each /* needs a */ of its own.");
    }
    const std::string_view pair = sql_.substr(at, 2);
    if (pair == "/*") ++depth;
    if (pair == "*/") --depth;
    at += pair == "/*" || pair == "*/" ? 2 : 1;
  }
  bytes_.seek(at);
}

// Siddhi has ==, "strings", `names`, and numbers such as 10L and 5sec.
void Tokenizer::read_as_siddhi(antlr4::CommonToken& token) {
  const std::string text = token.getText();
  const size_t start = token.getStartIndex();
  const auto become = [&](size_t type, const std::string& spelling) {
    token.setType(type);
    token.setText(spelling);
  };
  if (token.getType() == Lexer::DOUBLE_EQUALS) become(Lexer::EQUALS, "=");
  if (token.getType() == Lexer::QUOTED_IDENTIFIER) become(Lexer::STRING, requoted(text, '\''));
  if (const size_t closing = text == "`" ? sql_.find('`', start + 1) : std::string_view::npos;
      closing != std::string_view::npos) {
    become(Lexer::QUOTED_IDENTIFIER, requoted(sql_.substr(start, closing + 1 - start), '"'));
    token.setStopIndex(closing);
    bytes_.seek(closing + 1);
  }
  if (token.getType() == Lexer::JUNK && !text.starts_with('$')) {
    become(Lexer::NUMBER, text.substr(0, text.size() - 1));
    const size_t next = bytes_.LA(1);
    const bool is_suffix =
        std::string_view("lLfFdD").find(text.back()) != std::string_view::npos && (next < 'a' || next > 'z');
    if (!is_suffix) bytes_.seek(token.getStopIndex());
  }
}

void Tokenizer::finish_dollar_quote(Token& token) {
  const std::string tag = token.getText();
  const SourceOffset start = offset_of(&token);
  const size_t closing = sql_.find(tag, bytes_.index());
  if (closing == std::string_view::npos) {
    throw lexical_error("unterminated dollar-quoted string", sql_.substr(start), start,
                        fmt::format("Close it with {}.", tag));
  }
  bytes_.seek(closing + tag.size());
  static_cast<antlr4::CommonToken&>(token).setStopIndex(bytes_.index() - 1);
  retype(token, Lexer::STRING);
}

}  // namespace weir::parsing
