#include "parser/parser.h"

#include <algorithm>
#include <mutex>

#include "parser/literals.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"

namespace weir {
namespace {

using namespace parsing;

// None at the end of the script.
std::vector<ast::Statement> parse_next(Tokenizer& tokenizer, std::string_view sql) {
  // All lexers and parsers share ANTLR's prediction caches, which older runtimes do not guard well.
  static std::mutex antlr_mutex;
  const std::scoped_lock lock(antlr_mutex);

  Tokens statement_tokens = tokenizer.next_statement();
  if (statement_tokens.empty()) return {};
  const SourceOffset start = offset_of(statement_tokens.front().get());
  antlr4::ListTokenSource source(std::move(statement_tokens));
  WatchedTokens tokens(&source);
  Grammar parser(&tokens);
  parser.removeErrorListeners();
  parser.setErrorHandler(std::make_shared<ThrowOnError>(tokens));
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
      antlr4::atn::PredictionMode::SLL);
  std::vector<ast::Statement> statements = build_statements(parser.statement(), sql);
  for (ast::Statement& statement : statements) statement.offset = start;
  return statements;
}

}  // namespace

std::vector<ast::Statement> parse_sql(std::string_view sql) {
  check_encoding(sql);
  Tokenizer tokenizer(sql);
  std::vector<ast::Statement> statements;
  while (true) {
    std::vector<ast::Statement> next = parse_next(tokenizer, sql);
    if (next.empty()) return statements;
    std::ranges::move(next, std::back_inserter(statements));
  }
}

ast::QueryPtr parse_query(std::string_view sql) { return std::get<ast::QueryPtr>(parse_sql(sql).at(0).body); }

ast::ExprPtr parse_expression(std::string_view sql) {
  return std::get<ast::Select>(parse_query(fmt::format("SELECT {}", sql))->body).items.at(0).expr;
}

}  // namespace weir
