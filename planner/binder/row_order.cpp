#include "planner/binder/row_order.h"

#include <algorithm>

namespace weir {

using plan::Expr;
using plan::Node;

namespace {

// Makes a node give columns that one of its inputs has gained.
void pass_columns_on(Node& node, const plan::Columns& added) {
  for (const plan::Column& column : added) {
    if (plan::ids_of(node.columns).contains(column.id)) continue;
    if (auto* project = node.as<plan::Project>()) project->exprs.push_back(Expr::of(column));
    // The columns that these two make must stay last.
    const auto* over = node.as<plan::Over>();
    const ptrdiff_t made = over ? std::ssize(over->calls) : node.as<plan::Expand>() ? 1 : 0;
    node.columns.insert(node.columns.end() - made, column);
  }
  // Their other columns are their input's, place by place.
  if (node.as<plan::Over>()) std::ranges::copy(node.input().columns, node.columns.begin());
  node.derive_properties();
}

bool keeps_declared_order(const Node& node) {
  if (const auto* window = node.as<plan::Window>()) return window->kind == plan::Window::Kind::Unbounded;
  // A subquery in an expression is a left join.
  if (const auto* join = node.as<plan::Join>()) return join->kind == plan::Join::Kind::Left;
  return node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::Sample>() ||
         node.as<plan::Over>() || node.as<plan::Hold>();
}

bool has_declared_order(const Node& node) {
  return !node.declared_order.empty() || (keeps_declared_order(node) && has_declared_order(node.input()));
}

std::vector<plan::SortKey> raise_declared_order(Node& node) {
  if (!node.declared_order.empty()) return node.declared_order;
  const std::vector<plan::SortKey> order = raise_declared_order(node.inputs[0]);
  plan::Columns columns;
  for (const plan::SortKey& key : order)
    columns.push_back(node.input().columns[plan::index_of(node.input().columns, key.column)]);
  pass_columns_on(node, columns);
  return order;
}

// What happens to rows between their stream and an aggregate.
struct Journey {
  bool has_stream = false;
  bool has_event_time = false;
  bool is_sorted = false;  // they pass a window that takes them in time order
  bool is_mixed = false;   // they may enter or leave a group in any order
  bool may_leave = false;  // so the aggregate must tell apart rows of one time
};

bool is_row_wise(const Node& node) {
  const auto* join = node.as<plan::Join>();
  return node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::Expand>() ||
         node.as<plan::Sample>() || (join && join->method == plan::Join::Method::LookUp);
}

bool starts_journey(const Node& node) {
  return node.properties.is_stream && !node.properties.in_windows && !is_row_wise(node);
}

bool passes_rows_on(const Node& node) {
  if (const auto* window = node.as<plan::ClosingWindow>()) return !window->aggregate;
  return is_row_wise(node) || node.as<plan::Window>() || node.as<plan::Join>() || node.as<plan::Union>() ||
         node.as<plan::TopN>() || node.as<plan::Over>() || node.as<plan::Hold>();
}

bool has_one_origin(const Node& node) { return node.inputs.size() == 1 || is_row_wise(node); }

class StampCarrier {
 public:
  StampCarrier(Binder& binder, const std::vector<Expr>& group_keys) : binder_(binder) {
    for (const Expr& key : group_keys) {
      if (key.kind == plan::ExprKind::Column) group_columns_.insert(key.id);
    }
  }

  Journey journey_of(const Node& node) const {
    if (starts_journey(node)) return {true, binder_.time_of(node, false).origin == TimeDomain::Origin::Event};
    if (!passes_rows_on(node)) return {};
    if (!has_one_origin(node)) return journey_of_several(node);

    Journey journey = journey_of(node.input());
    if (const auto* window = node.as<plan::Window>();
        window && window->kind != plan::Window::Kind::Unbounded) {
      const auto is_grouped_by = [&](plan::ColumnId column) { return group_columns_.contains(column); };
      journey.is_sorted |= !window->by_arrival;
      journey.is_mixed |= !std::ranges::all_of(window->partition, is_grouped_by);
      journey.may_leave = true;
    } else if (const auto* closing = node.as<plan::ClosingWindow>();
               closing && closing->kind != kTimeWindow) {
      journey.is_sorted |= !closing->trigger.lateness;
      journey.may_leave |= closing->trigger.lateness.has_value();
    } else if (is_correlated(node) ||
               (!is_row_wise(node) && !node.properties.is_stream && !window && !closing)) {
      journey.is_mixed = journey.may_leave = true;
    }
    return journey;
  }

  // Returns the columns of the stamp: its time, and its position if that is wanted.
  plan::Columns raise(Node& node, bool has_position) {
    if (starts_journey(node)) return stamp(node, has_position);
    if (node.as<plan::Union>()) return raise_through_union(node, has_position);
    std::vector<plan::Columns> stamps;
    for (Node& input : std::span(node.inputs).first(has_one_origin(node) ? 1 : 2)) {
      if (journey_of(input).has_stream)
        pass_columns_on(node, stamps.emplace_back(raise(input, has_position)));
    }
    return stamps.size() == 1 ? stamps[0] : stamp_of_pairs(node, stamps[0], stamps[1]);
  }

 private:
  static constexpr auto kTimeWindow = plan::ClosingWindow::Kind::Time;

  // It will be joined to the values that it reads, and a join gives a key's rows in no order.
  static bool is_correlated(const Node& node) {
    return std::ranges::any_of(node.exprs(),
                               [](const Expr& expr) { return expr.has(plan::ExprKind::Outer); });
  }

  Journey journey_of_several(const Node& node) const {
    Journey journey{.is_mixed = true, .may_leave = true};
    for (const Node& input : node.inputs) {
      const Journey part = journey_of(input);
      if (!part.has_stream && node.as<plan::Union>()) return {};
      journey.has_stream |= part.has_stream;
      journey.has_event_time |= part.has_event_time;
    }
    return journey;
  }

  plan::Columns stamp(Node& stream, bool has_position) {
    plan::Columns columns = {binder_.columns.make(TypeId::BigInt, "rowtime")};
    std::vector<Expr> exprs = {Expr::make(plan::ExprKind::StepTime, TypeId::BigInt, {})};
    if (has_position) {
      columns.push_back(binder_.columns.make(TypeId::BigInt, "arrival"));
      exprs.push_back(Expr::make(plan::ExprKind::StepRow, TypeId::BigInt, {}));
    }
    stream = plan::extend(std::move(stream), columns, std::move(exprs));
    return columns;
  }

  plan::Columns raise_through_union(Node& node, bool has_position) {
    plan::Columns own;
    for (Node& input : node.inputs) {
      plan::Columns columns = input.columns;
      own = raise(input, has_position);
      columns.insert(columns.end(), own.begin(), own.end());
      input = plan::select(std::move(input), columns);
    }
    for (plan::Column& column : own) column = binder_.columns.make(column.type, column.name);
    pass_columns_on(node, own);
    return own;
  }

  // A pair has the stamp of its later row.
  plan::Columns stamp_of_pairs(Node& join, const plan::Columns& left, const plan::Columns& right) {
    plan::Columns columns;
    std::vector<Expr> exprs;
    for (size_t c = 0; c < left.size(); ++c) {
      columns.push_back(binder_.columns.make(left[c].type, left[c].name));
      exprs.push_back(binder_.build.call("greatest", Expr::of(left[c]), Expr::of(right[c])));
    }
    join = plan::extend(std::move(join), columns, std::move(exprs));
    return columns;
  }

  Binder& binder_;
  plan::ColumnSet group_columns_;
};

}  // namespace

std::vector<plan::SortKey> carry_declared_order(Node& rows) {
  if (!has_declared_order(rows)) return {};
  return raise_declared_order(rows);
}

std::optional<RowStamp> carry_stamp(Binder& binder, Node& rows, const std::vector<Expr>& group_keys,
                                    OrderNeed need) {
  StampCarrier carrier(binder, group_keys);
  const Journey journey = carrier.journey_of(rows);
  const bool goes_by_time = need == OrderNeed::OfEventTime || journey.is_sorted;
  const bool comes_out_of_order = goes_by_time && journey.has_event_time && !journey.is_sorted;
  if (!journey.has_stream || !(journey.is_mixed || comes_out_of_order)) return std::nullopt;

  const plan::Columns columns = carrier.raise(rows, journey.may_leave);
  const Expr zero = Expr::constant(Value::bigint(0));
  return RowStamp{goes_by_time ? Expr::of(columns[0]) : zero,
                  journey.may_leave ? Expr::of(columns[1]) : zero};
}

Expr sort_key_for(ExpressionBuilder& build, const Node& rows, const std::vector<plan::SortKey>& order) {
  std::vector<Expr> keys;
  std::vector<SortDirection> directions;
  for (const plan::SortKey& key : order) {
    keys.push_back(Expr::of(rows.columns[plan::index_of(rows.columns, key.column)]));
    directions.push_back({key.descending, key.nulls_first});
  }
  return build.sort_key(std::move(keys), directions);
}

}  // namespace weir
