#include <algorithm>
#include <utility>

#include "planner/binder/expression_binder.h"
#include "planner/binder/row_order.h"
#include "planner/logical/time_bounds.h"

// Window functions: f(...) OVER (...). Calls that share a window become one Over node.
namespace weir {

using plan::Expr;
using plan::Node;
using plan::Over;
using CallKind = plan::OverCall::Kind;
using BoundKind = ast::FrameBound::Kind;

namespace {

struct WindowFunction {
  std::string_view name;
  CallKind kind;
  size_t least_args = 0;
  size_t most_args = 0;
};

constexpr WindowFunction kWindowFunctions[] = {
    {"row_number", CallKind::RowNumber},       {"rank", CallKind::Rank},
    {"dense_rank", CallKind::DenseRank},       {"percent_rank", CallKind::PercentRank},
    {"cume_dist", CallKind::CumeDist},         {"ntile", CallKind::Ntile, 1, 1},
    {"first_value", CallKind::NthValue, 1, 1}, {"last_value", CallKind::LastValue, 1, 1},
    {"nth_value", CallKind::NthValue, 2, 2},   {"lag", CallKind::NthValue, 1, 3},
    {"lead", CallKind::NthValue, 1, 3},
};

const WindowFunction* window_function(const std::string& name) {
  const auto* found = std::ranges::find(kWindowFunctions, name, &WindowFunction::name);
  return found == std::end(kWindowFunctions) ? nullptr : found;
}

bool has_frame(CallKind kind) {
  return kind == CallKind::Aggregate || kind == CallKind::NthValue || kind == CallKind::LastValue;
}

// A call's window, with its frame's distances bound as far as they can be before the method is known.
struct WindowShape {
  struct Bound {
    bool operator==(const Bound&) const = default;

    BoundKind kind;
    std::optional<Expr> distance;
  };

  bool operator==(const WindowShape&) const = default;

  std::vector<Expr> partition;
  std::vector<Expr> order;
  std::vector<SortDirection> directions;
  bool is_range = true;
  Bound start{BoundKind::UnboundedPreceding};
  Bound end{BoundKind::CurrentRow};
};

class OverPlanner {
 public:
  explicit OverPlanner(Binder& binder) : binder_(binder), build_(binder.build) {}

  WindowShape shape_of(const WindowCall& call) {
    WindowShape shape{call.partition, call.order, call.directions};
    if (call.only_row) {
      shape.is_range = false;
      shape.start = shape.end = {*call.only_row > 0 ? BoundKind::Following : BoundKind::Preceding,
                                 Expr::constant(Value::bigint(std::abs(*call.only_row)))};
    } else if (has_frame(call.kind) && call.borrows_order && call.over->is_range) {
      shape.end = {BoundKind::UnboundedFollowing};
    } else if (has_frame(call.kind)) {
      shape.is_range = call.over->is_range;
      shape.start = bind_bound(call.over->start, shape.is_range);
      shape.end = bind_bound(call.over->end, shape.is_range);
    }
    return shape;
  }

  // Whether each row's result is known once the stream has passed the row's time.
  static bool follows_stream(const Node& rows, const WindowShape& shape, CallKind kind) {
    if (!rows.properties.is_stream || rows.properties.in_windows || shape.order.size() != 1) return false;
    const std::optional<TickRange> offset = plan::time_offset_of(shape.order[0], rows);
    const bool needs_later_rows = kind == CallKind::PercentRank || kind == CallKind::CumeDist ||
                                  kind == CallKind::Ntile || shape.end.kind > BoundKind::CurrentRow;
    return offset && offset->is_exact() && !shape.directions[0].descending && !needs_later_rows;
  }

  Node add_node(Node rows, const WindowShape& shape, std::vector<WindowCall> calls) {
    rows_ = std::move(rows);
    Over over{.is_range = shape.is_range};
    if (follows_stream(rows_, shape, calls[0].kind)) over.method = Over::Method::InTimeOrder;
    const bool is_stream = over.method == Over::Method::InTimeOrder;
    for (const Expr& key : shape.partition) over.partition.push_back(column_of(key));
    for (size_t k = 0; k < shape.order.size() && !is_stream; ++k)
      over.order.push_back(
          {column_of(shape.order[k]), shape.directions[k].descending, shape.directions[k].nulls_first});
    over.start = plan_bound(shape, shape.start, over);
    over.end = plan_bound(shape, shape.end, over);
    over.waits_for_peers = is_stream && over.is_range && over.end.distance == 0 &&
                           std::ranges::any_of(calls, has_frame, &WindowCall::kind);

    plan::Columns results;
    for (WindowCall& call : calls) {
      results.push_back(call.call.result);
      over.calls.push_back(
          {call.kind,
           plan_call(build_, std::move(call.call), [&](Expr expr) { return column_of(std::move(expr)); }),
           call.n});
    }
    results.insert(results.begin(), rows_.columns.begin(), rows_.columns.end());
    return Node::over(std::move(rows_), std::move(over), std::move(results));
  }

 private:
  WindowShape::Bound bind_bound(const ast::FrameBound& bound, bool is_range) {
    if (!bound.distance) return {bound.kind};
    if (!is_range)
      return {bound.kind,
              Expr::constant(Value::bigint(binder_.bind_size(*bound.distance, "a frame's distance", 0)))};
    return {bound.kind, bind_constant(binder_, *bound.distance, "a frame's distance")};
  }

  plan::FrameBound plan_bound(const WindowShape& shape, const WindowShape::Bound& bound, Over& over) {
    if (!bound.distance)
      return {bound.kind == BoundKind::CurrentRow ? std::optional<int64_t>(0) : std::nullopt};
    const int sign = bound.kind == BoundKind::Preceding ? -1 : 1;
    if (!shape.is_range) return {sign * bound.distance->value.as<int64_t>()};
    if (over.method == Over::Method::InTimeOrder)
      return {sign * binder_.ticks_of(*bound.distance, shape.order[0].type, "a frame's distance", 0)};

    const Expr distance = checked_distance(shape, *bound.distance);
    const bool adds = (sign > 0) != shape.directions[0].descending;
    Expr key = shape.order[0];
    if (key.type.is_integer()) key = build_.coerce(std::move(key), TypeId::Numeric, Coercion::Implicit);
    const Expr limit = build_.call(adds ? "+" : "-", key, distance);
    if (!over.range_value)
      over.range_value = column_of(build_.coerce(key, limit.type.id, Coercion::Implicit));
    const Type type = rows_.columns[plan::index_of(rows_.columns, *over.range_value)].type;
    return {sign, column_of(build_.coerce(limit, type.id, Coercion::Implicit))};
  }

  Expr checked_distance(const WindowShape& shape, Expr distance) {
    if (shape.order.size() != 1) {
      throw SqlError(sqlstate::kWindowingError, "RANGE with a distance needs exactly one ORDER BY column")
          .at(distance.offset)
          .with_hint("Order by one number or time, or use ROWS.");
    }
    const Type key = shape.order[0].type;
    if (!key.is_number() && !key.is_timestamp() && key.id != TypeId::Date && key.id != TypeId::Interval) {
      throw SqlError(sqlstate::kNotSupported, "RANGE with a distance cannot be ordered by type {}",
                     key.name())
          .at(distance.offset)
          .with_hint("Order by a number or a time, or use ROWS.");
    }
    if (distance.type.id == TypeId::Unknown || !key.is_number())
      distance = build_.coerce(std::move(distance), key.is_number() ? key.id : TypeId::Interval,
                               Coercion::Implicit, "a frame's distance");
    const std::optional<Value> is_valid =
        build_.evaluate(build_.call(">=", distance, Expr::constant({TypeId::Unknown, std::string("0")})));
    if (!is_valid || (!is_valid->is_null() && is_valid->as<bool>())) return distance;
    throw SqlError(sqlstate::kInvalidParameter, "a frame's distance must be zero or more")
        .at(distance.offset)
        .with_hint("PRECEDING and FOLLOWING give the direction.");
  }

  plan::ColumnId column_of(Expr expr) {
    std::vector<plan::ColumnId> id;
    rows_ = binder_.compute(std::move(rows_), {std::move(expr)}, id);
    return id[0];
  }

  Binder& binder_;
  ExpressionBuilder& build_;
  Node rows_;
};

Expr add_call(Binder& binder, WindowCall call, std::vector<WindowCall>& calls) {
  OverPlanner planner(binder);
  for (const WindowCall& known : calls) {
    if (known.kind == call.kind && known.n == call.n && known.call.same_as(call.call) &&
        planner.shape_of(known) == planner.shape_of(call))
      return Expr::of(known.call.result);
  }
  call.call.result = binder.columns.make(call.call.result.type, call.call.result.name);
  return Expr::of(calls.emplace_back(std::move(call)).call.result);
}

}  // namespace

std::vector<Expr*> WindowCall::exprs() {
  std::vector<Expr*> all;
  for (std::vector<Expr>* list : {&call.args, &partition, &order}) {
    for (Expr& expr : *list) all.push_back(&expr);
  }
  if (call.filter) all.push_back(&*call.filter);
  return all;
}

bool is_window_function(const std::string& name) { return window_function(name) != nullptr; }

Expr ExpressionBinder::bind_window_call(const ast::Expr& expr) {
  if (!expr.over) {
    throw SqlError(sqlstate::kWrongObjectType, "window function {} requires an OVER clause", expr.text)
        .with_hint("Add one, such as OVER (PARTITION BY key ORDER BY time).");
  }
  if (!window_calls) {
    throw SqlError(sqlstate::kWindowingError, "window functions are not allowed here")
        .with_hint("They stand in the select list, QUALIFY and ORDER BY, and not inside one another.");
  }
  std::vector<WindowCall>& calls = *std::exchange(window_calls, nullptr);
  WindowCall call{.directions = directions_of(expr.over->order_by), .over = expr.over};
  for (const ast::ExprPtr& key : expr.over->partition_by) call.partition.push_back(build_.typed(bind(*key)));
  for (const ast::OrderItem& key : expr.over->order_by) call.order.push_back(build_.typed(bind(*key.expr)));
  bind_window_arguments(expr, call);
  std::optional<Expr> otherwise =
      call.only_row && expr.args.size() == 3 ? std::optional(bind(*expr.args[2])) : std::nullopt;
  window_calls = &calls;
  Expr value = add_call(binder_, call, calls);
  if (!otherwise) return value;

  // The default is for when there is no such row, not for when its value is NULL.
  call.call = {.args = {Expr::constant(Value::boolean(true))},
               .result = {.type = TypeId::Boolean, .name = "has a row"}};
  return build_.choose({add_call(binder_, std::move(call), calls), std::move(value), std::move(*otherwise)});
}

void ExpressionBinder::bind_window_arguments(const ast::Expr& expr, WindowCall& call) {
  const WindowFunction* function = window_function(expr.text);
  if (!binder_.context.functions.aggregate(expr.text).empty()) {
    call.call = bind_arguments(expr);
    return;
  }
  if (!function || expr.distinct || expr.filter || !expr.order_by.empty()) {
    throw SqlError(sqlstate::kWrongObjectType, "{} is not an aggregate function", expr.text)
        .with_hint(function ? "Only an aggregate takes DISTINCT, FILTER or ORDER BY."
                            : "OVER follows an aggregate, or a window function such as row_number or lag.");
  }
  if (expr.args.size() < function->least_args || expr.args.size() > function->most_args) {
    const size_t least = function->least_args;
    const size_t most = function->most_args;
    throw SqlError(sqlstate::kUndefinedFunction, "function {} has the wrong number of arguments", expr.text)
        .with_hint(least == most ? fmt::format("It takes {}.", least)
                                 : fmt::format("It takes from {} to {}.", least, most));
  }
  call.kind = function->kind;
  const bool is_fraction = call.kind == CallKind::PercentRank || call.kind == CallKind::CumeDist;
  call.call.result = {.type = is_fraction ? TypeId::Double : TypeId::BigInt, .name = expr.text + "()"};
  if (call.kind == CallKind::Ntile) {
    call.n = binder_.bind_size(*expr.args[0], "ntile");
    call.call.result.type = TypeId::Integer;
  }
  if (!has_frame(call.kind)) return;

  const Expr& value = call.call.args.emplace_back(build_.typed(bind(*expr.args[0])));
  call.call.result = {.type = value.type, .name = fmt::format("{}({})", expr.text, to_string(value))};
  if (expr.text == "nth_value") call.n = binder_.bind_size(*expr.args[1], "nth_value");
  if (expr.text != "lag" && expr.text != "lead") return;
  const int64_t distance =
      expr.args.size() > 1 ? binder_.bind_size(*expr.args[1], expr.text + "'s distance", -INT32_MAX) : 1;
  call.only_row = expr.text == "lag" ? -distance : distance;
}

void order_window_calls(Node& rows, std::vector<WindowCall>& calls) {
  for (WindowCall& call : calls) {
    const bool sees_order =
        call.kind == CallKind::Aggregate
            ? call.call.function->order_matters || !call.over->is_range
            : has_frame(call.kind) || call.kind == CallKind::RowNumber || call.kind == CallKind::Ntile;
    if (!call.order.empty() || !sees_order) continue;
    for (const plan::SortKey& key : carry_declared_order(rows)) {
      call.order.push_back(Expr::of(rows.columns[plan::index_of(rows.columns, key.column)]));
      call.directions.push_back({key.descending, key.nulls_first});
      call.borrows_order = true;
    }
  }
}

Node attach_window_calls(Binder& binder, Node rows, std::vector<WindowCall> calls) {
  OverPlanner planner(binder);
  const auto keeps_stream = [&](const WindowCall& call) {
    return OverPlanner::follows_stream(rows, planner.shape_of(call), call.kind);
  };
  // These go first, while there still is a stream.
  std::ranges::stable_partition(calls, keeps_stream);
  while (!calls.empty()) {
    const WindowShape shape = planner.shape_of(calls[0]);
    const bool is_stream = keeps_stream(calls[0]);
    const auto others = std::ranges::stable_partition(calls, [&](const WindowCall& call) {
      return planner.shape_of(call) == shape && keeps_stream(call) == is_stream;
    });
    std::vector<WindowCall> alike(calls.begin(), others.begin());
    calls.erase(calls.begin(), others.begin());
    rows = planner.add_node(std::move(rows), shape, std::move(alike));
  }
  return rows;
}

}  // namespace weir
