// The FROM clause: its items and the joins between them.

#include "parser/nodes.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

using ast::FromPtr;

FromPtr build_joined(Grammar::JoinedContext* context);

ast::Join build_bracketed_join(Grammar::FromItemContext* context) {
  const FromPtr inner = build_joined(context->joined());
  if (!std::holds_alternative<ast::Join>(inner->source) || !inner->alias.text.empty()) {
    throw syntax_error_at(context->CLOSING()->getSymbol())
        .with_hint("Brackets in FROM enclose a query or a join.");
  }
  return std::get<ast::Join>(inner->source);
}

decltype(ast::FromItem::source) build_source(Grammar::FromItemContext* context) {
  if (auto* name = context->objectName()) return build_object_name(name);
  if (auto* subquery = context->subquery()) return build_query(subquery->query());
  if (auto* stream = context->toStream()) return build_to_stream(stream);
  if (auto* pattern = context->pattern()) return build_pattern(pattern);
  if (auto* call = context->tableCall()) {
    return ast::TableCall{build_called_name(call->calledName()), build_expressions(call->expressionList())};
  }
  return build_bracketed_join(context);
}

std::optional<ast::Sample> build_sample(Grammar::FromItemContext* item) {
  Grammar::SampleContext* context = item->sample();
  if (!context) return std::nullopt;
  if (item->tableCall() || item->pattern())
    throw unsupported("TABLESAMPLE on a function or a pattern", offset_of(context),
                      "Put it in a subquery, and sample that.");
  if (const ast::Name method = build_name(context->identifier()); method.text != "bernoulli")
    throw unsupported("TABLESAMPLE " + method.text, method.offset,
                      "Use BERNOULLI, which draws each row on its own.");
  return ast::Sample{build_expression(context->percent), build_expression(context->seed)};
}

FromPtr build_from_item(Grammar::FromItemContext* context) {
  return make_from({.source = build_source(context),
                    .alias = build_name(context->alias()),
                    .column_aliases = build_names(context->nameList()),
                    .sample = build_sample(context),
                    .window = build_window(context->window()),
                    .offset = offset_of(context)});
}

FromPtr make_join(ast::Join join, SourceOffset offset) {
  return make_from({.source = std::move(join), .offset = offset});
}

FromPtr build_joined(Grammar::JoinedContext* context) {
  FromPtr result = build_from_item(context->fromItem());
  for (auto* join : context->join()) {
    result = make_join({.kind = build_join_kind(join->joinKind()),
                        .left = result,
                        .right = build_from_item(join->fromItem()),
                        .on = build_expression(join->expression()),
                        .using_columns = build_names(join->nameList()),
                        .natural = join->NATURAL() != nullptr},
                       offset_of(join));
  }
  return result;
}

}  // namespace

ast::JoinKind build_join_kind(Grammar::JoinKindContext* context) {
  switch (context ? first_token(context) : size_t{Lexer::CROSS}) {
    case Lexer::LEFT: return ast::JoinKind::Left;
    case Lexer::RIGHT: return ast::JoinKind::Right;
    case Lexer::FULL: return ast::JoinKind::Full;
    default: return ast::JoinKind::Inner;
  }
}

FromPtr build_from(const std::vector<Grammar::JoinedContext*>& contexts) {
  FromPtr result;
  for (auto* context : contexts) {
    const FromPtr item = build_joined(context);
    result = result ? make_join({.left = result, .right = item}, offset_of(context)) : item;
  }
  return result;
}

}  // namespace weir::parsing
