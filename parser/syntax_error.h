#pragma once

#include <vector>

#include "parser/tokenizer.h"

namespace weir::parsing {

// `syntax error at or near "token"`, or `at end of input`.
SqlError syntax_error_at(const antlr4::Token* token);

// A syntax error that the grammar lets through.
SqlError misshapen(std::string_view problem, SourceOffset offset, std::string hint);

// Remembers the furthest token that the parser has looked at. When parsing fails, that is the first token
// which no statement could have there.
class WatchedTokens final : public antlr4::CommonTokenStream {
 public:
  using CommonTokenStream::CommonTokenStream;

  void consume() override;
  size_t furthest() const { return furthest_; }

 private:
  size_t furthest_ = 0;
};

// Throws a SqlError at the first mistake, with a hint drawn from what the grammar would have accepted.
class ThrowOnError final : public antlr4::DefaultErrorStrategy {
 public:
  explicit ThrowOnError(WatchedTokens& tokens) : tokens_(tokens) {}

  // The parser calls this before each choice.
  void sync(antlr4::Parser* parser) override;
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& cause) override;
  antlr4::Token* recoverInline(antlr4::Parser* parser) override;

 private:
  struct Choice {
    size_t token_index;
    size_t state;
    antlr4::RuleContext* context;
  };

  SqlError describe(antlr4::Parser& parser);
  std::string hint(antlr4::Parser& parser, size_t index) const;
  antlr4::misc::IntervalSet expected_at(antlr4::Parser& parser, size_t index) const;

  WatchedTokens& tokens_;
  std::vector<Choice> choices_;  // those made at the last two tokens
};

}  // namespace weir::parsing
