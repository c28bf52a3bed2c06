#include "planner/binder/window_binder.h"

#include <algorithm>

#include "common/limits.h"
#include "planner/binder/select_binder.h"

namespace weir {

using plan::ClosingWindow;
using plan::Expr;
using plan::Node;
using WindowKind = ast::Window::Kind;
using Mode = plan::Trigger::Mode;

namespace {

SqlError misuse(SourceOffset offset, std::string_view message, std::string hint) {
  return SqlError(sqlstate::kWindowingError, "{}", message).at(offset).with_hint(std::move(hint));
}

void require_time_column(const Expr& column, const Node& stream) {
  const plan::TimeOffsets& offsets = stream.properties.time_offsets;
  const auto found = column.kind == plan::ExprKind::Column ? offsets.find(column.id) : offsets.end();
  if (found != offsets.end() && found->second.is_exact()) return;
  throw misuse(column.offset, "externalTime needs the column that is the stream's event time",
               fmt::format("Create the stream with WATERMARK FOR {0} AS {0}, or derive one from it that has.",
                           to_string(column)));
}

plan::Window::Approximation bind_approximation(Binder& binder, const ast::Expr& written) {
  constexpr double kLeastEpsilon = 1e-5;
  const double epsilon = binder.bind_number(written, "APPROXIMATE").value_or(kLeastEpsilon);
  if (epsilon >= kLeastEpsilon && epsilon < 1) return {epsilon, written.offset};
  throw SqlError(sqlstate::kInvalidParameter, "APPROXIMATE {} is out of range", epsilon)
      .at(written.offset)
      .with_hint("It is a relative error, from 0.00001 and less than 1: 0.01 allows 1%.");
}

void slide(Binder& binder, const ast::Window& window, std::vector<Expr> keys, Bound& item) {
  plan::Window planned;
  if (window.kind == WindowKind::Rows || window.kind == WindowKind::RecentRows) {
    planned = {.kind = plan::Window::Kind::Rows,
               .size = binder.bind_size(*window.size, "ROWS"),
               .by_arrival = window.kind == WindowKind::RecentRows};
    item.node = binder.compute(std::move(item.node), std::move(keys), planned.partition);
  } else if (window.kind != WindowKind::Unbounded) {
    // Rows leave by their own times, whatever their partitions.
    const Type time = binder.time_of(item.node, true).type;
    planned = {
        .kind = plan::Window::Kind::Range,
        .size = window.kind == WindowKind::Now ? 1 : binder.bind_duration(*window.size, time, "RANGE", 1)};
  }
  if (window.epsilon) planned.approximation = bind_approximation(binder, *window.epsilon);
  item.node = Node::over(std::move(item.node), std::move(planned));
}

ClosingWindow bind_extent(Binder& binder, const ast::Window& window, Type time) {
  if (window.kind == WindowKind::Session)
    return {.kind = ClosingWindow::Kind::Session,
            .size = binder.bind_duration(*window.size, time, "SESSION", 1)};
  ClosingWindow spec{.fill = window.fill};
  if (window.kind == WindowKind::CountHopping) {
    spec.kind = ClosingWindow::Kind::Count;
    spec.size = binder.bind_size(*window.size, "a window's size");
    spec.slide = binder.bind_size(*window.slide, "SLIDE");
  } else {
    spec.size = binder.bind_duration(*window.size, time, "a window's size", 1);
    spec.slide = binder.bind_duration(*window.slide, time, "SLIDE", 1);
  }
  if (spec.size / spec.slide > limits::kOverlappingWindows && binder.context.parameters.values) {
    throw SqlError(sqlstate::kLimitExceeded, "each row would be in more than {} windows",
                   limits::kOverlappingWindows)
        .at(window.slide->offset)
        .with_hint("Slide by more, or leave SLIDE out for a result that changes with every row.");
  }
  if (window.shift) spec.shift = binder.bind_duration(*window.shift, time, "OFFSET", 0) % spec.slide;
  if (!window.time_zone) return spec;
  if (!time.is_timestamp())
    throw misuse(window.time_zone->offset, "BIGINT time has no time zone",
                 "Use OFFSET to shift the windows.");
  try {
    const TimeZone zone = TimeZone::named(window.time_zone->text);
    if (!zone.is_utc()) spec.zone = zone;
  } catch (SqlError& error) {
    throw std::move(error).at(window.time_zone->offset);
  }
  return spec;
}

plan::Trigger bind_trigger(Binder& binder, const ast::Emit& emit, ClosingWindow::Kind kind, Type time) {
  if (kind == ClosingWindow::Kind::Count)
    throw misuse(emit.offset, "a count window takes no EMIT", "Use SLIDE to say how often it fires.");
  plan::Trigger trigger{.mode = Mode::Retracting};
  if (emit.mode == ast::Emit::Mode::Accumulating) trigger.mode = Mode::Accumulating;
  if (emit.mode == ast::Emit::Mode::Discarding) trigger.mode = Mode::Discarding;
  if (emit.every && emit.every_counts_rows) trigger.every_rows = binder.bind_size(*emit.every, "EMIT EVERY");
  if (emit.every && !emit.every_counts_rows)
    trigger.every_ticks = binder.bind_duration(*emit.every, time, "EMIT EVERY", 1);
  if (emit.lateness) trigger.lateness = binder.bind_duration(*emit.lateness, time, "ALLOW LATENESS", 0);
  if (kind == ClosingWindow::Kind::Session && trigger.lateness && trigger.mode != Mode::Retracting) {
    throw misuse(emit.offset, "ALLOW LATENESS on a session window needs RETRACTING",
                 "A late row can join two sessions, whose results must then be taken back.");
  }
  return trigger;
}

bool has_aggregate(const Functions& functions, const ast::Expr& expr) {
  if (expr.kind == ast::ExprKind::Call && !expr.over && !functions.aggregate(expr.text).empty()) return true;
  return std::ranges::any_of(expr.args,
                             [&](const ast::ExprPtr& arg) { return has_aggregate(functions, *arg); });
}

// Whether an expression has a name that only the window itself will define.
bool reads_bounds(const ast::ExprPtr& key) {
  const ast::Expr& expr = *key;
  if (expr.kind == ast::ExprKind::Column && (expr.text == "window_start" || expr.text == "window_end"))
    return expr.qualifier.empty();
  return std::ranges::any_of(expr.args, reads_bounds);
}

// What a key of GROUP BY stands for, if it is a position or an alias.
ast::ExprPtr spelled_out(const ast::ExprPtr& key, const ast::Select& select, const Scope& scope) {
  if (const auto position = position_in_list(*key, select.items.size(), "GROUP BY"))
    return select.items[*position].expr;
  if (key->kind != ast::ExprKind::Column || scope.find(*key)) return key;
  for (const ast::SelectItem& item : select.items) {
    if (item.alias.text == key->text) return item.expr;
  }
  return key;
}

bool have_same_windows(const ClosingWindow& a, const ClosingWindow& b) {
  const auto extent = [](const ClosingWindow& window) {
    return std::tuple(window.kind, window.size, window.slide, window.shift,
                      window.zone.value_or(TimeZone()).name());
  };
  return a.kind == ClosingWindow::Kind::Time && extent(a) == extent(b);
}

}  // namespace

void require_stream(const Bound& item, const ast::Window& window, const std::string& name) {
  if (item.window)
    throw misuse(window.offset, "this query has two windows on one stream", "Leave one of them out.");
  if (item.node.properties.is_stream) return;
  throw SqlError(sqlstate::kWrongObjectType, "a window must follow a stream, and {} is a relation", name)
      .at(window.offset)
      .with_hint("Leave the window out, or make a stream of the relation's new rows with ISTREAM(...).");
}

void apply_window(Binder& binder, const ast::Window& window, const ast::Emit* emit,
                  const std::string& relation, Bound& item) {
  ExpressionBinder inside(binder, item.scope, "a window");
  if (window.where) {
    Expr predicate = inside.bind_predicate(*window.where);
    item.node = plan::filter(inside.attach_subqueries(std::move(item.node)), {std::move(predicate)});
  }
  std::vector<Expr> keys;
  for (const ast::ExprPtr& key : window.partition_by)
    keys.push_back(binder.build.typed(inside.bind_plain(*key)));
  if (window.time_column) require_time_column(inside.bind_plain(*window.time_column), item.node);
  if (!window.closes()) {
    slide(binder, window, std::move(keys), item);
    return;
  }

  const Type time = binder.time_of(item.node, true).type;
  ClosingWindow spec = bind_extent(binder, window, time);
  if (emit) spec.trigger = bind_trigger(binder, *emit, spec.kind, time);
  item.node = binder.compute(std::move(item.node), keys, spec.partition);
  plan::Columns columns = {binder.columns.make(TypeId::BigInt, "window"),
                           binder.columns.make(time, "window_start"),
                           binder.columns.make(time, "window_end")};
  item.window = {
      spec, Expr::of(columns[0]), Expr::of(columns[1]), Expr::of(columns[2]), std::move(keys), window.offset};
  name_bounds(*item.window, relation, item.scope);
  columns.insert(columns.end(), item.node.columns.begin(), item.node.columns.end());
  item.node = Node::over(std::move(item.node), std::move(spec), std::move(columns));
}

ast::Window in_brackets(Binder& binder, const ast::Select& select, const Scope& scope) {
  ast::Window window = *select.window;
  if (window.kind == WindowKind::Hopping && bind_constant(binder, *window.size, "SIZE").type.is_integer())
    window.kind = WindowKind::CountHopping;
  if (window.kind != WindowKind::Hopping) {
    for (const ast::SelectItem& key : select.group_by)
      window.partition_by.push_back(spelled_out(key.expr, select, scope));
  }
  const auto aggregates = [&](const ast::SelectItem& item) {
    return has_aggregate(binder.context.functions, *item.expr);
  };
  if (select.group_by.empty() && std::ranges::any_of(select.items, aggregates)) {
    for (const ast::SelectItem& item : select.items) {
      if (item.expr->kind == ast::ExprKind::Column) window.partition_by.push_back(item.expr);
    }
  }
  std::erase_if(window.partition_by, reads_bounds);
  return window;
}

void name_bounds(const BlockWindow& window, const std::string& relation, Scope& scope) {
  // The stream may be the result of other windows, and have their bounds as columns.
  scope.shadow("window_start");
  scope.shadow("window_end");
  scope.add({relation, "window_start", window.start, true});
  scope.add({relation, "window_end", window.end, true});
}

std::optional<BlockWindow> join_windows(ExpressionBuilder& build, const Bound& left, const Bound& right,
                                        plan::Join::Kind kind, std::vector<Expr>& conditions, Scope& scope) {
  if (!left.window && !right.window) return std::nullopt;
  BlockWindow window = left.window ? *left.window : *right.window;
  if (!left.window || !right.window) {
    if ((left.window ? right : left).node.properties.is_stream) {
      throw misuse(window.offset, "a stream with a closing window cannot be joined to one with none",
                   "Give both the same window, or put the one that has it in a subquery.");
    }
    if (kind == plan::Join::Kind::Full || (kind == plan::Join::Kind::Left && right.window)) {
      throw misuse(window.offset, "this outer join keeps rows that are in no window",
                   "Put the stream with the window on the left of a LEFT JOIN, or in a subquery.");
    }
    return window;
  }

  const BlockWindow& other = *right.window;
  if (!have_same_windows(window.spec, other.spec)) {
    throw misuse(other.offset, "two streams join window by window only if they have the same time window",
                 "Give both the same TUMBLE or RANGE ... SLIDE, or join them by a condition on their times.");
  }
  if (window.spec.trigger.fires_again() && window.spec.trigger.mode != Mode::Retracting) {
    throw misuse(other.offset, "joined windows that fire more than once must be RETRACTING",
                 "Leave out DISCARDING or ACCUMULATING.");
  }
  conditions.push_back(build.call("=", window.id, other.id));
  if (kind == plan::Join::Kind::Full) {
    for (Expr BlockWindow::* part : {&BlockWindow::id, &BlockWindow::start, &BlockWindow::end})
      window.*part = build.coalesce({window.*part, other.*part});
  }
  window.partition.insert(window.partition.end(), other.partition.begin(), other.partition.end());
  window.spec.fill |= other.spec.fill;
  scope.merge_hidden("window_start", window.start);
  scope.merge_hidden("window_end", window.end);
  return window;
}

}  // namespace weir
