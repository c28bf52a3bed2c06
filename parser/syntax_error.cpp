#include "parser/syntax_error.h"

#include <algorithm>

#include "common/strings.h"
#include "grammar/WeirParser.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

using antlr4::Token;
using antlr4::misc::IntervalSet;
using Grammar = weir_grammar::WeirParser;

IntervalSet first_tokens(const antlr4::Parser& parser, size_t rule) {
  const antlr4::atn::ATN& atn = parser.getATN();
  return atn.nextTokens(atn.ruleToStartState[rule]);
}

// How a hint names a type of token; "" for one that is only another's double.
std::string spelling(const antlr4::Parser& parser, size_t type) {
  switch (type) {
    case Lexer::IDENTIFIER: return "a name";
    case Lexer::NUMBER: return "a number";
    case Lexer::STRING: return "a string";
    case Lexer::TIME_UNIT: return "a unit of time";
    case Lexer::POSITION_IN: return "IN";
    case Lexer::SEMICOLON: return "the end of the statement";
    default: break;
  }
  const std::string quoted(parser.getVocabulary().getLiteralName(type));
  if (quoted.empty()) return "";
  const std::string text = quoted.substr(1, quoted.size() - 2);
  return is_keyword(type) ? ascii_upper(text) : '"' + text + '"';
}

// Where a name is expected, the keywords that would pass as one are left out.
std::vector<std::string> spellings(const antlr4::Parser& parser, IntervalSet expected) {
  for (const size_t rule : {Grammar::RuleLabel, Grammar::RuleIdentifier, Grammar::RulePlainWord}) {
    const IntervalSet names = first_tokens(parser, rule);
    if (!names.subtract(expected).isEmpty()) continue;
    expected = expected.subtract(names);
    expected.add(Lexer::IDENTIFIER);
  }
  std::vector<std::string> result;
  for (const ssize_t type : expected.toList()) {
    std::string text = type > 0 ? spelling(parser, static_cast<size_t>(type)) : "";
    if (!text.empty()) result.push_back(std::move(text));
  }
  return result;
}

std::string nearest_keyword(const Token* token, const std::vector<std::string>& expected) {
  constexpr size_t kShortestTypo = 3;
  const std::string word = token->getText();
  return token->getType() == Lexer::IDENTIFIER && word.size() >= kShortestTypo ? suggest(word, expected) : "";
}

std::string list_if_few(std::vector<std::string> expected) {
  constexpr size_t kFew = 8;
  if (expected.empty() || expected.size() > kFew) return "";
  const std::string last = std::move(expected.back());
  expected.pop_back();
  return fmt::format("Expected {}{}{}.", join(expected, ", "), expected.empty() ? "" : " or ", last);
}

}  // namespace

SqlError syntax_error_at(const Token* token) {
  constexpr size_t kShownBytes = 100;
  if (token->getType() == Token::EOF) {
    return SqlError(sqlstate::kSyntaxError, "syntax error at end of input").at(offset_of(token));
  }
  return SqlError(sqlstate::kSyntaxError, "syntax error at or near \"{}\"",
                  printable(token->getText(), kShownBytes))
      .at(offset_of(token));
}

SqlError misshapen(std::string_view problem, SourceOffset offset, std::string hint) {
  return SqlError(sqlstate::kSyntaxError, "{}", problem).at(offset).with_hint(std::move(hint));
}

void WatchedTokens::consume() {
  CommonTokenStream::consume();
  furthest_ = std::max(furthest_, index());
}

void ThrowOnError::sync(antlr4::Parser* parser) {
  const size_t index = tokens_.index();
  if (!choices_.empty() && choices_.back().token_index != index) {
    std::erase_if(choices_, [&](const Choice& choice) { return choice.token_index + 1 < index; });
  }
  choices_.push_back({index, parser->getState(), parser->getContext()});
}

void ThrowOnError::reportError(antlr4::Parser* parser, const antlr4::RecognitionException& /*cause*/) {
  throw describe(*parser);
}

Token* ThrowOnError::recoverInline(antlr4::Parser* parser) {
  sync(parser);
  throw describe(*parser);
}

SqlError ThrowOnError::describe(antlr4::Parser& parser) {
  tokens_.fill();
  const size_t index = tokens_.furthest();
  if (auto unsupported = recognise_unsupported(tokens_, index)) return std::move(*unsupported);
  return syntax_error_at(tokens_.get(index)).with_hint(hint(parser, index));
}

std::string ThrowOnError::hint(antlr4::Parser& parser, size_t index) const {
  const Token* token = tokens_.get(index);
  const size_t type = token->getType();
  if (type == Lexer::SLASH_COMMENT)
    return "// starts a comment only between statements. Use -- here, or / to divide.";
  if (type == Lexer::DOUBLE_EQUALS) return "SQL compares with a single =.";

  const IntervalSet expected = expected_at(parser, index);
  const std::vector<std::string> words = spellings(parser, expected);
  std::string text = nearest_keyword(token, words);
  // A misspelt keyword often passes as an alias, and then the token after it fails.
  if (text.empty() && index > 0) {
    text = nearest_keyword(tokens_.get(index - 1), spellings(parser, expected_at(parser, index - 1)));
  }
  if (text.empty() && is_keyword(type) && expected.contains(size_t{Lexer::IDENTIFIER})) {
    text = fmt::format("{} is a reserved word. To use it as a name, quote it: \"{}\".",
                       spelling(parser, type), ascii_lower(token->getText()));
  }
  if (text.empty()) text = list_if_few(words);
  if (text.empty() && (type == Token::EOF || type == Lexer::SEMICOLON)) {
    text =
        expected.contains(size_t{Lexer::CLOSING}) ? "A \")\" is missing." : "The statement is not complete.";
  }
  return text.empty() ? "Look for a missing comma, operator or bracket just before this." : text;
}

IntervalSet ThrowOnError::expected_at(antlr4::Parser& parser, size_t index) const {
  IntervalSet expected;
  for (const Choice& choice : choices_) {
    if (choice.token_index == index)
      expected.addAll(parser.getATN().getExpectedTokens(choice.state, choice.context));
  }
  return expected;
}

}  // namespace weir::parsing
