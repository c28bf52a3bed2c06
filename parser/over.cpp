// The windows of functions: OVER, its frame, and the names that a WINDOW clause defines.

#include <map>

#include "parser/nodes.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {

struct NamedWindows {
  struct Definition {
    ast::OverPtr over;
    bool has_frame = false;
  };

  std::map<std::string, Definition> definitions;
  size_t copied_nodes =
      0;  // checked at each use, since all of a SELECT's copies are made before it is measured
};

namespace {

using Bound = ast::FrameBound::Kind;
using Definition = NamedWindows::Definition;

SqlError invalid_window(std::string_view problem, SourceOffset offset, std::string hint) {
  return SqlError(sqlstate::kWindowingError, "{}", problem).at(offset).with_hint(std::move(hint));
}

Grammar::QueryContext* query_around(antlr4::RuleContext* context) {
  while (context && context->getRuleIndex() != Grammar::RuleQuery) {
    context = static_cast<antlr4::RuleContext*>(context->parent);
  }
  return static_cast<Grammar::QueryContext*>(context);
}

Definition use_window(Grammar::IdentifierContext* context) {
  const ast::Name name = build_name(context);
  const auto* query = query_around(context);
  NamedWindows* windows = query ? query->windows.get() : nullptr;
  if (!windows || !windows->definitions.contains(name.text)) {
    throw SqlError(sqlstate::kUndefinedObject, "window \"{}\" does not exist", name.text)
        .at(name.offset)
        .with_hint(
            "Define it in the same SELECT, with WINDOW name AS (...), before any window that builds on it.");
  }
  const Definition& definition = windows->definitions.at(name.text);
  windows->copied_nodes += count_nodes(definition.over);
  check_repeats(windows->copied_nodes, name.offset);
  return definition;
}

// The named window that `context` adds to. It may add only what that one leaves open.
ast::OverPtr use_as_base(Grammar::WindowSpecContext* context) {
  const Definition base = use_window(context->identifier());
  const std::string name = build_name(context->identifier()).text;
  if (context->PARTITION()) {
    throw invalid_window(fmt::format("cannot override PARTITION BY clause of window \"{}\"", name),
                         offset_of(context->PARTITION()), "Put PARTITION BY in that window's definition.");
  }
  if (context->orderBy() && !base.over->order_by.empty()) {
    throw invalid_window(fmt::format("cannot override ORDER BY clause of window \"{}\"", name),
                         offset_of(context->orderBy()), "Keep one ORDER BY.");
  }
  if (base.has_frame) {
    throw invalid_window(fmt::format("cannot copy window \"{}\" because it has a frame clause", name),
                         offset_of(context->identifier()),
                         "To use it as it is, write its name after OVER with no parentheses.");
  }
  return base.over;
}

ast::FrameBound build_bound(Grammar::FrameBoundContext* context) {
  if (context->CURRENT()) return {Bound::CurrentRow};
  if (context->UNBOUNDED())
    return {context->PRECEDING() ? Bound::UnboundedPreceding : Bound::UnboundedFollowing};
  return {context->PRECEDING() ? Bound::Preceding : Bound::Following, build_amount(context->duration())};
}

void set_frame(ast::Over& over, Grammar::FrameContext* context) {
  if (context->GROUPS()) throw unsupported("a GROUPS frame", offset_of(context), "Use ROWS or RANGE.");
  over.is_range = context->RANGE() != nullptr;
  over.start = build_bound(context->frameBound(0));
  if (context->BETWEEN()) over.end = build_bound(context->frameBound(1));
  check_frame(over, offset_of(context));
}

ast::OverPtr build_spec(Grammar::WindowSpecContext* context, SourceOffset offset) {
  const ast::OverPtr base = context->identifier() ? use_as_base(context) : nullptr;
  ast::Over over = base ? *base : ast::Over{.partition_by = build_expressions(context->expressionList())};
  over.offset = offset;
  if (context->orderBy()) over.order_by = build_order_by(context->orderBy());
  if (context->frame()) set_frame(over, context->frame());
  return make_over(std::move(over), base ? count_nodes(base) : 0);
}

}  // namespace

void check_frame(const ast::Over& over, SourceOffset offset) {
  if (over.start.kind == Bound::UnboundedFollowing || over.end.kind == Bound::UnboundedPreceding ||
      over.start.kind > over.end.kind) {
    throw invalid_window("a frame cannot end before it starts", offset,
                         "Write the earlier bound first, as in BETWEEN 2 PRECEDING AND CURRENT ROW. A single "
                         "bound is the start, and the frame ends at the current row.");
  }
  if (over.is_range && (over.start.distance || over.end.distance) && over.order_by.size() != 1) {
    throw invalid_window("RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column", offset,
                         "Order by the column that the distance is measured on, or count ROWS.");
  }
}

void define_windows(Grammar::SelectContext* context) {
  auto* clause = context->windowClause();
  auto& windows = query_around(context)->windows;
  windows = clause ? std::make_shared<NamedWindows>() : nullptr;
  if (!clause) return;
  for (auto* named : clause->namedWindow()) {
    const ast::Name name = build_name(named->identifier());
    auto* spec = named->windowSpec();
    const Definition definition{build_spec(spec, name.offset), spec->frame() != nullptr};
    if (!windows->definitions.emplace(name.text, definition).second) {
      throw invalid_window(fmt::format("window \"{}\" is already defined", name.text), name.offset,
                           "Give each window a name of its own.");
    }
  }
}

ast::OverPtr build_over(Grammar::OverContext* context) {
  if (!context) return nullptr;
  if (context->windowSpec()) return build_spec(context->windowSpec(), offset_of(context));
  const ast::OverPtr named = use_window(context->identifier()).over;
  ast::Over over = *named;
  over.offset = offset_of(context);
  return make_over(std::move(over), count_nodes(named));
}

}  // namespace weir::parsing
