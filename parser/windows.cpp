// Windows over streams, in both spellings, and the EMIT clause that fires them.

#include <set>

#include "parser/syntax_error.h"
#include "parser/tree.h"

namespace weir::parsing {
namespace {

using Kind = ast::Window::Kind;

bool counts_rows(Grammar::PeriodContext* context) { return context && (context->ROW() || context->ROWS()); }

Kind window_kind(Grammar::WindowSizeContext* size) {
  if (size->RANGE() && size->RECENT()) {
    throw syntax_error_at(size->stop)
        .with_hint("RECENT counts rows as they arrive: write [ROWS n RECENT] or [RANGE d].");
  }
  if (size->NOW()) return Kind::Now;
  if (size->UNBOUNDED()) return Kind::Unbounded;
  if (size->SESSION()) return Kind::Session;
  if (size->TUMBLE()) return counts_rows(size->period()) ? Kind::CountHopping : Kind::Hopping;
  if (size->RANGE()) return size->SLIDE() ? Kind::Hopping : Kind::Range;
  if (size->SLIDE()) return Kind::CountHopping;
  return size->RECENT() ? Kind::RecentRows : Kind::Rows;
}

void set_size(ast::Window& window, Grammar::WindowSizeContext* context) {
  if (context->TUMBLE()) {
    window.size = build_amount(context->period());
    window.slide = window.size;
  } else if (context->ROWS()) {
    window.size = build_expression(context->count);
    window.slide = build_expression(context->step);
  } else {
    window.size = build_amount(context->length);
    window.slide = build_amount(context->slide);
  }
}

void set_options(ast::Window& window, const std::vector<Grammar::WindowOptionContext*>& options) {
  std::set<size_t> given;
  for (auto* option : options) {
    if (option->APPROXIMATE()) {
      if (!window.size || window.closes() || window.epsilon)
        throw syntax_error_at(option->start)
            .with_hint("APPROXIMATE follows ROWS n or RANGE d, with no SLIDE.");
      window.epsilon = build_expression(option->expression());
      continue;
    }
    if (window.kind != Kind::Hopping) {
      throw syntax_error_at(option->start)
          .with_hint("OFFSET, TIME ZONE and FILL follow TUMBLE d or RANGE d SLIDE s.");
    }
    if (!given.insert(first_token(option)).second) {
      throw syntax_error_at(option->start)
          .with_hint("A window takes each of OFFSET, TIME ZONE and FILL once.");
    }
    if (option->OFFSET()) window.shift = build_amount(option->duration());
    if (option->ZONE()) window.time_zone = {build_string(option->stop), offset_of(option->stop)};
    if (option->FILL()) window.fill = true;
  }
}

Kind hopping_kind(const ast::Expr& size, const ast::Expr& slide) {
  const bool is_count = size.kind == ast::ExprKind::Number;
  if (is_count != (slide.kind == ast::ExprKind::Number)) {
    throw misshapen("SIZE and ADVANCE BY must both count rows or both be durations", slide.offset,
                    "A bare integer counts rows. Give both a unit of time, or neither.");
  }
  return is_count ? Kind::CountHopping : Kind::Hopping;
}

std::optional<ast::Emit::Mode> emit_mode(Grammar::EmitContext* context) {
  if (context->RETRACTING()) return ast::Emit::Mode::Retracting;
  if (context->ACCUMULATING()) return ast::Emit::Mode::Accumulating;
  if (context->DISCARDING()) return ast::Emit::Mode::Discarding;
  return std::nullopt;
}

}  // namespace

std::optional<ast::Window> build_window(Grammar::WindowContext* context) {
  if (!context) return std::nullopt;
  ast::Window window{.kind = window_kind(context->windowSize()),
                     .partition_by = build_expressions(context->expressionList()),
                     .where = build_where(context->where()),
                     .offset = offset_of(context)};
  set_size(window, context->windowSize());
  set_options(window, context->windowOption());
  return window;
}

std::optional<ast::Window> build_ksql_window(Grammar::KsqlWindowContext* context) {
  if (!context) return std::nullopt;
  ast::Window window{
      .kind = Kind::Session, .size = build_amount(context->length), .offset = offset_of(context)};
  if (context->SESSION()) return window;
  window.slide = context->slide ? build_amount(context->slide) : window.size;
  window.kind = hopping_kind(*window.size, *window.slide);
  return window;
}

std::optional<ast::Emit> build_emit(Grammar::EmitContext* context) {
  if (!context) return std::nullopt;
  return ast::Emit{.every = build_amount(context->period()),
                   .every_counts_rows = counts_rows(context->period()),
                   .lateness = build_amount(context->duration()),
                   .mode = emit_mode(context),
                   .offset = offset_of(context)};
}

}  // namespace weir::parsing
