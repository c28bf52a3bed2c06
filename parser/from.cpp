// The FROM clause: its items, their windows and the joins between them.

#include "parser/nodes.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"

namespace weir::parsing {
namespace {

using ast::FromPtr;

FromPtr build_joined(Grammar::JoinedContext* context);

ast::SlidingWindow::Kind window_kind(Grammar::WindowSizeContext* size) {
  using Kind = ast::SlidingWindow::Kind;
  if (size->RANGE() && size->RECENT()) {
    throw syntax_error_at(size->stop)
        .with_hint("RECENT counts rows as they arrive: write [ROWS n RECENT] or [RANGE d].");
  }
  if (size->NOW()) return Kind::Now;
  if (size->UNBOUNDED()) return Kind::Unbounded;
  if (size->RANGE()) return Kind::Range;
  return size->RECENT() ? Kind::RecentRows : Kind::Rows;
}

std::optional<ast::SlidingWindow> build_window(Grammar::WindowContext* context) {
  if (!context) return std::nullopt;
  auto* size = context->windowSize();
  const ast::ExprPtr amount = build_expression(size->expression());
  return ast::SlidingWindow{.kind = window_kind(size),
                            .size = size->TIME_UNIT() ? build_duration(amount, size->TIME_UNIT()) : amount,
                            .partition_by = build_expressions(context->expressionList()),
                            .where = build_where(context->where()),
                            .offset = offset_of(context)};
}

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
  return build_bracketed_join(context);
}

FromPtr build_from_item(Grammar::FromItemContext* context) {
  return make_from({.source = build_source(context),
                    .alias = build_name(context->alias()),
                    .column_aliases = build_names(context->nameList()),
                    .window = build_window(context->window()),
                    .offset = offset_of(context)});
}

ast::JoinKind join_kind(Grammar::JoinKindContext* context) {
  switch (context ? first_token(context) : size_t{Lexer::CROSS}) {
    case Lexer::LEFT: return ast::JoinKind::Left;
    case Lexer::RIGHT: return ast::JoinKind::Right;
    case Lexer::FULL: return ast::JoinKind::Full;
    default: return ast::JoinKind::Inner;
  }
}

FromPtr make_join(ast::Join join, SourceOffset offset) {
  return make_from({.source = std::move(join), .offset = offset});
}

FromPtr build_joined(Grammar::JoinedContext* context) {
  FromPtr result = build_from_item(context->fromItem());
  for (auto* join : context->join()) {
    result = make_join({.kind = join_kind(join->joinKind()),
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

FromPtr build_from(const std::vector<Grammar::JoinedContext*>& contexts) {
  FromPtr result;
  for (auto* context : contexts) {
    const FromPtr item = build_joined(context);
    result = result ? make_join({.left = result, .right = item}, offset_of(context)) : item;
  }
  return result;
}

}  // namespace weir::parsing
