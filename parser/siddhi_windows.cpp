// Siddhi's #window handlers, as the windows that they stand for.

#include "common/strings.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

using Kind = ast::Window::Kind;

struct Handler {
  std::string_view name;
  Kind kind;
  size_t arguments;
  std::string_view example;
};

constexpr Handler kHandlers[] = {
    {"time", Kind::Range, 1, "time(1 min)"},
    {"length", Kind::Rows, 1, "length(10)"},
    {"timebatch", Kind::Hopping, 1, "timeBatch(1 min)"},
    {"lengthbatch", Kind::CountHopping, 1, "lengthBatch(10)"},
    {"externaltime", Kind::Range, 2, "externalTime(ts, 1 min)"},
};

std::string_view hint_for_missing(const std::string& name) {
  if (name == "session") return "In SQL, write [PARTITION BY key SESSION gap].";
  if (name == "externaltimebatch") return "Use timeBatch on a stream that has a WATERMARK on that column.";
  if (name == "sort") return "In SQL, write a materialized view with ORDER BY and LIMIT.";
  if (name == "timelength") return "In SQL, write [ROWS n] and compare the rows' times in WHERE.";
  if (name == "cron") return "In SQL, write [TUMBLE d] with OFFSET or TIME ZONE.";
  if (name == "delay") return "In SQL, write DSTREAM(SELECT * FROM s [RANGE d]).";
  if (name == "hopping" || name == "hoping") return "In SQL, write [RANGE d SLIDE s].";
  return "Weir has time, length, timeBatch, lengthBatch and externalTime.";
}

}  // namespace

std::optional<ast::Window> build_window_handler(Grammar::WindowHandlerContext* context) {
  if (!context) return std::nullopt;
  const std::string written = context->IDENTIFIER()->getText();
  const std::string name = ascii_lower(written);
  const SourceOffset offset = offset_of(context->IDENTIFIER());
  const auto* handler = std::ranges::find(kHandlers, name, &Handler::name);
  if (handler == std::end(kHandlers))
    throw unsupported(fmt::format("Siddhi's window \"{}\"", written), offset, hint_for_missing(name));

  std::vector<ast::ExprPtr> args = build_each(context->patternDuration(), build_pattern_duration);
  // A start time of 0 is the alignment that TUMBLE has anyway.
  if (handler->kind == Kind::Hopping && args.size() == 2 && args[1]->text == "0") args.pop_back();
  const std::string hint = fmt::format("Write #window.{}.", handler->example);
  if (args.size() < handler->arguments)
    throw misshapen(fmt::format("window \"{}\" lacks an argument", written), offset, hint);
  if (args.size() > handler->arguments) {
    throw unsupported(fmt::format("this argument of Siddhi's window \"{}\"", written),
                      args[handler->arguments]->offset, hint);
  }
  ast::Window window{.kind = handler->kind, .size = args.back(), .offset = offset};
  if (window.closes()) window.slide = window.size;
  if (args.size() == 2) window.time_column = args[0];
  return window;
}

}  // namespace weir::parsing
