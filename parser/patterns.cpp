// Patterns, flattened into a list of steps, and the columns of their events.

#include <charconv>
#include <limits>

#include "parser/nodes.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"

namespace weir::parsing {
namespace {

using ast::Pattern;

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

int64_t whole_number(const antlr4::Token* token) {
  const std::string text = token->getText();
  const char* end = text.data() + text.size();
  int32_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) {
    throw syntax_error_at(token).with_hint(
        fmt::format("Events are counted in whole numbers, up to {}.", std::numeric_limits<int32_t>::max()));
  }
  return number;
}

Pattern::Event build_event(Grammar::PatternOperandContext* context) {
  auto* event = context->patternEvent();
  return {.alias = build_name(event->identifier()),
          .stream = build_object_name(event->objectName()),
          .filter = build_filters(event->eventFilter()),
          .is_absent = context->NOT() != nullptr,
          .duration = build_pattern_duration(context->patternDuration()),
          .offset = offset_of(context)};
}

// One side of AND or OR: an event, in any number of brackets.
Pattern::Event build_side(Grammar::PatternOperandContext* context) {
  if (context->repetition()) {
    throw misshapen("a side of AND or OR cannot have a count", offset_of(context->repetition()),
                    "Make the counted event a step of its own.");
  }
  if (context->patternEvent()) return build_event(context);
  auto* step = context->patternChain()->patternStep(0);
  if (!context->patternChain()->links.empty() || step->EVERY() || !step->links.empty()) {
    throw misshapen("each side of AND or OR must be a single event", offset_of(context),
                    "Match the group in a stream of its own, and name that stream here.");
  }
  return build_side(step->patternOperand(0));
}

Pattern::Step build_logical_step(Grammar::PatternStepContext* context) {
  if (context->links.size() > 1) {
    throw misshapen("AND and OR join only two events", offset_of(context->links[1]),
                    "Match two of them in a stream of its own, and combine that stream with the third.");
  }
  return {.events = build_each(context->patternOperand(), build_side),
          .is_either = context->links.front()->getType() == Lexer::OR,
          .offset = offset_of(context->patternOperand(0))};
}

std::pair<int64_t, int64_t> build_bounds(Grammar::RepetitionContext* context) {
  if (!context) return {1, 1};
  if (context->STAR()) return {0, kNoLimit};
  if (context->PLUS()) return {1, kNoLimit};
  if (context->QUESTION_MARK()) return {0, 1};
  const int64_t least = context->least ? whole_number(context->least) : 0;
  if (!context->COLON()) return {least, least};
  return {least, context->most ? whole_number(context->most) : kNoLimit};
}

class Flattener {
 public:
  Pattern flatten(Grammar::PatternChainContext* context) && {
    add_chain(context);
    pattern_.is_sequence = link_ == Lexer::COMMA;
    return std::move(pattern_);
  }

 private:
  void add_chain(Grammar::PatternChainContext* context) {
    const auto steps = context->patternStep();
    for (size_t i = 0; i < steps.size(); ++i) {
      if (i > 0) take_link(context->links[i - 1]);
      add_step(steps[i]);
    }
  }

  void take_link(const antlr4::Token* link) {
    if (link_ && link_ != link->getType()) {
      throw misshapen("a pattern cannot mix -> and commas", offset_of(link),
                      "Use -> throughout to skip the events that do not fit, or commas for adjacent events.");
    }
    link_ = link->getType();
  }

  void add_step(Grammar::PatternStepContext* context) {
    const size_t every = pattern_.everys.size();
    if (context->EVERY())
      pattern_.everys.push_back({.first = pattern_.steps.size(), .offset = offset_of(context)});
    if (context->links.empty()) {
      add_operand(context->patternOperand(0));
    } else {
      pattern_.steps.push_back(build_logical_step(context));
    }
    if (context->EVERY()) pattern_.everys[every].last = pattern_.steps.size() - 1;
  }

  void add_operand(Grammar::PatternOperandContext* context) {
    if (context->patternEvent()) {
      const auto [least, most] = build_bounds(context->repetition());
      pattern_.steps.push_back(
          {.events = {build_event(context)}, .least = least, .most = most, .offset = offset_of(context)});
    } else if (context->repetition()) {
      throw misshapen("a group cannot have a count", offset_of(context->repetition()),
                      "A count follows one event, as in a=s[x > 0]<2:5>. EVERY (...) repeats a group.");
    } else {
      add_chain(context->patternChain());
    }
  }

  Pattern pattern_;
  std::optional<size_t> link_;
};

}  // namespace

ast::ExprPtr build_pattern_duration(Grammar::PatternDurationContext* context) {
  if (!context) return nullptr;
  ast::ExprPtr total = build_lone_operand(context->operand());
  if (context->units.empty()) return total;
  total = build_duration(total, context->TIME_UNIT(0));
  for (size_t i = 0; i < context->amounts.size(); ++i) {
    const SourceOffset offset = offset_of(context->amounts[i]);
    const ast::ExprPtr amount = make_leaf(ast::ExprKind::Number, context->amounts[i]->getText(), offset);
    total = make_call("+", {total, build_duration(amount, context->TIME_UNIT(i + 1))}, offset);
  }
  return total;
}

ast::ExprPtr build_filters(const std::vector<Grammar::EventFilterContext*>& contexts) {
  std::vector<ast::ExprPtr> filters;
  filters.reserve(contexts.size());
  for (auto* filter : contexts) filters.push_back(build_expression(filter->expression()));
  return make_conjunction(std::move(filters));
}

Pattern build_unkeyed_pattern(Grammar::PatternChainContext* chain, Grammar::WithinContext* within) {
  Pattern pattern = Flattener().flatten(chain);
  if (within) pattern.within = build_pattern_duration(within->patternDuration());
  return pattern;
}

Pattern build_pattern(Grammar::PatternContext* context) {
  Pattern pattern = build_unkeyed_pattern(context->patternChain(), context->within());
  if (auto* keys = context->patternKeys()) {
    for (ast::ExprPtr& key : build_expressions(keys->expressionList()))
      pattern.partition_by.push_back({.expr = std::move(key)});
  }
  return pattern;
}

ast::ExprPtr build_event_column(Grammar::EventColumnContext* context) {
  using Kind = ast::EventIndex::Kind;
  const Kind counted = context->LAST() ? Kind::FromLast : Kind::FromFirst;
  return make_expr({.kind = ast::ExprKind::EventColumn,
                    .offset = offset_of(context),
                    .text = build_name(context->name).text,
                    .qualifier = build_name(context->step).text,
                    .event = {.kind = context->STAR() ? Kind::All : counted,
                              .n = context->NUMBER() ? whole_number(context->NUMBER()->getSymbol()) : 0}});
}

}  // namespace weir::parsing
