#include <algorithm>
#include <span>

#include "common/limits.h"
#include "planner/binder/pattern_binder.h"

// Which patterns can run, and how each part of a filter is best tested.
namespace weir {

using plan::Expr;
using PatternStep = ast::Pattern::Step;
using Event = ast::Pattern::Event;
using EventValue = plan::Pattern::Value;

namespace {

SqlError invalid(SourceOffset offset, std::string_view message, std::string hint) {
  return SqlError(sqlstate::kSyntaxError, "{}", message).at(offset).with_hint(std::move(hint));
}

bool is_optional(const PatternStep& step) { return step.least == 0; }

void check_absence(const ast::Pattern& pattern, const PatternStep& step, const Event& event) {
  if (pattern.is_sequence)
    throw invalid(event.offset, "NOT cannot stand in a sequence",
                  "Its events are adjacent anyway. To wait for an absence, use -> in place of commas.");
  if (std::all_of(pattern.steps.data(), &step, is_optional))
    throw invalid(event.offset, "a pattern cannot start with NOT",
                  "An absence counts from an event. Put the step that starts it first, as in EVERY a=orders "
                  "-> NOT payments FOR 30 SECONDS.");
  if (step.least != 1 || step.most != 1)
    throw invalid(step.offset, "NOT cannot have a count", "Leave the count out.");
  if (!event.duration && (step.is_either || std::ranges::all_of(step.events, &Event::is_absent)))
    throw invalid(event.offset, "this NOT would never end",
                  "Say how long it lasts, with FOR 30 SECONDS, or what ends it, with AND c=stream.");
}

void check_every(const ast::Pattern& pattern, const ast::Pattern::Every& every) {
  if (pattern.is_sequence) {
    if (every.first == 0) return;
    throw invalid(every.offset, "in a sequence, EVERY can only come first",
                  "Move it, or use -> in place of commas.");
  }
  for (const ast::Pattern::Every& other : pattern.everys) {
    if (&other != &every && other.first <= every.first && every.last <= other.last)
      throw SqlError(sqlstate::kNotSupported, "EVERY cannot stand inside another EVERY")
          .at(every.offset)
          .with_hint("Put them one after the other, as in EVERY a=A -> EVERY b=B.");
  }
  if (std::ranges::all_of(std::span(pattern.steps).subspan(every.first, every.last + 1 - every.first),
                          is_optional))
    throw invalid(every.offset, "this EVERY needs no event, so it would re-arm for ever",
                  "Make one of its counts start at 1.");
}

// Whether it is NULL whenever a column that it reads is.
bool passes_nulls_on(const Expr& expr) {
  return !expr.any([](const Expr& part) {
    const bool is_arithmetic =
        part.is_call("+") || part.is_call("-") || part.is_call("*") || part.is_call("/");
    const bool is_cast = part.kind == plan::ExprKind::Cast || part.kind == plan::ExprKind::ImplicitCast;
    return !part.args.empty() && !is_arithmetic && !is_cast;
  });
}

// If the expression reads just the first or just the last of one event: that, in terms of its input's
// columns.
std::optional<plan::Pattern::Comparison> earlier_side(const Expr& side, const plan::Columns& columns,
                                                      const std::vector<EventValue>& values) {
  plan::ColumnSet read;
  side.collect_columns(read);
  if (read.empty() || !side.reads_only(plan::ids_of(columns))) return std::nullopt;
  const EventValue& first = values[plan::index_of(columns, *read.begin())];
  for (const plan::ColumnId id : read) {
    const EventValue& value = values[plan::index_of(columns, id)];
    if (value.pick == EventValue::Pick::Aggregate || value.n != 0 || value.event != first.event ||
        value.pick != first.pick)
      return std::nullopt;
  }
  Expr earlier = plan::substitute(side, [&](const Expr& part) {
    return part.kind == plan::ExprKind::Column
               ? std::optional(values[plan::index_of(columns, part.id)].args[0])
               : std::nullopt;
  });
  return {{.earlier = std::move(earlier),
           .event = first.event,
           .of_first = first.pick == EventValue::Pick::FromFirst}};
}

std::optional<plan::Pattern::Comparison> as_comparison(const Expr& test, const plan::Columns& columns,
                                                       const std::vector<EventValue>& values) {
  constexpr std::string_view kComparisons[] = {"=", "<>", "<", "<=", ">", ">="};
  if (test.kind != plan::ExprKind::Call || std::ranges::count(kComparisons, test.function->name) == 0)
    return std::nullopt;
  const Type left = test.args[0].type;
  const Type right = test.args[1].type;
  if (left.id != right.id && !(left.is_integer() && right.is_integer()) &&
      !(left.is_string() && right.is_string()))
    return std::nullopt;
  const auto has = [&](char symbol) { return test.function->name.find(symbol) != std::string::npos; };
  for (const size_t own : {0, 1}) {
    std::optional<plan::Pattern::Comparison> comparison = earlier_side(test.args[1 - own], columns, values);
    if (!comparison || test.args[own].reads_any(plan::ids_of(columns))) continue;
    comparison->own = test.args[own];
    comparison->if_less = has(own == 0 ? '<' : '>');
    comparison->if_equal = has('=');
    comparison->if_greater = has(own == 0 ? '>' : '<');
    comparison->text = to_string(test);
    return comparison;
  }
  return std::nullopt;
}

}  // namespace

void check_shape(const ast::Pattern& pattern) {
  size_t events = 0;
  for (const PatternStep& step : pattern.steps) {
    if (step.most < std::max<int64_t>(step.least, 1))
      throw invalid(step.offset, "this step's count can never be met",
                    "In <m:n>, n is at least m, and at least 1.");
    for (const Event& event : step.events) {
      if (event.is_absent) check_absence(pattern, step, event);
      if (++events <= limits::kPatternEvents) continue;
      throw SqlError(sqlstate::kTooComplex, "a pattern can name at most {} events", limits::kPatternEvents)
          .at(event.offset)
          .with_hint("Use a count, such as <10>, for a step that repeats.");
    }
  }
  if (std::ranges::all_of(pattern.steps, is_optional))
    throw invalid(pattern.steps[0].offset, "this pattern would match with no event",
                  "Make one of its counts start at 1.");
  for (const ast::Pattern::Every& every : pattern.everys) check_every(pattern, every);
}

void add_test(Expr test, const plan::Columns& columns, const std::vector<EventValue>& values,
              plan::Pattern& pattern, size_t event) {
  plan::Pattern::Event& target = pattern.events[event];
  // One that can fail stays behind an earlier one, which may be its guard.
  const bool may_go_first = test.is_pure() && (target.other_tests.empty() || !test.can_fail());
  if (may_go_first && !test.reads_any(plan::ids_of(columns))) {
    target.own_tests.push_back(std::move(test));
    return;
  }
  if (auto comparison =
          may_go_first && !pattern.is_fixed_sequence ? as_comparison(test, columns, values) : std::nullopt) {
    const plan::Pattern::Step& step = pattern.steps[pattern.events[comparison->event].step];
    const bool is_always_there = comparison->event != event && step.least > 0 && !step.is_either;
    if (is_always_there || passes_nulls_on(comparison->earlier)) {
      target.comparisons.push_back(std::move(*comparison));
      return;
    }
  }
  for (size_t c = 0; c < columns.size(); ++c) {
    if (!test.reads_any({columns[c].id}) || plan::ids_of(target.read_columns).contains(columns[c].id))
      continue;
    target.read_columns.push_back(columns[c]);
    target.read_values.push_back(values[c]);
  }
  target.other_tests.push_back(std::move(test));
}

}  // namespace weir
