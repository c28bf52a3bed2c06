#include <algorithm>
#include <array>
#include <utility>

#include "planner/logical/time_bounds.h"
#include "planner/optimiser/passes.h"

namespace weir::plan {
namespace {

using Predicates = std::vector<Expr>;

// Reads exprs[i] in place of columns[i].
Predicates in_terms_of(Predicates predicates, const Columns& columns, const std::vector<Expr>& exprs) {
  for (Expr& predicate : predicates) {
    predicate = substitute(std::move(predicate), [&](const Expr& part) {
      return part.kind == ExprKind::Column ? std::optional(exprs[index_of(columns, part.id)]) : std::nullopt;
    });
  }
  return predicates;
}

// The greatest value that a predicate such as `column <= 3` lets the column have.
std::optional<int64_t> upper_bound_on(ColumnId column, const Expr& predicate) {
  for (const size_t side : {0, 1}) {
    const bool is_strict = predicate.is_call(side == 0 ? "<" : ">");
    if (!is_strict && !predicate.is_call(side == 0 ? "<=" : ">=") && !predicate.is_call("=")) continue;
    const Expr& operand = predicate.args[side];
    const Expr& bound = predicate.args[1 - side];
    if (operand.kind != ExprKind::Column || operand.id != column || bound.kind != ExprKind::Constant)
      continue;
    if (bound.type.is_integer() && !bound.value.is_null() && bound.value.as<int64_t>() > (is_strict ? 1 : 0))
      return bound.value.as<int64_t>() - (is_strict ? 1 : 0);
  }
  return std::nullopt;
}

// A bound on a place lets a ranking leave out the rows after it. One on row_number makes it a top-N.
void keep_top_places(Node& node, Predicates& predicates) {
  Over& over = *node.as<Over>();
  if (over.method == Over::Method::InTimeOrder || !std::ranges::all_of(over.calls, &OverCall::counts_places))
    return;
  for (size_t c = 0; c < over.calls.size(); ++c) {
    const ColumnId place = node.columns[node.input().columns.size() + c].id;
    for (auto predicate = predicates.begin(); predicate != predicates.end(); ++predicate) {
      const std::optional<int64_t> most = upper_bound_on(place, *predicate);
      if (!most) continue;
      if (over.calls[c].kind == OverCall::Kind::RowNumber) {
        node.inputs[0] = Node::over(std::move(node.inputs[0]), TopN{over.partition, over.order, 0, most});
        if (most == 1 || !predicate->is_call("=")) predicates.erase(predicate);
      } else {
        over.top = {*most, over.calls[c].kind == OverCall::Kind::DenseRank};
      }
      return;
    }
  }
}

class FilterPusher {
 public:
  enum class Reach : uint8_t { Scans, JoinsAndRanks };

  FilterPusher(Analysis& analysis, Reach reach) : analysis_(analysis), reach_(reach) {}

  Node push(Node node, Predicates predicates) {
    if (auto* own = node.as<Filter>()) {
      Predicates all = conjuncts_of(std::move(own->predicate));
      std::ranges::move(predicates, std::back_inserter(all));
      const bool drops_columns = node.columns.size() < node.input().columns.size();
      Node rows = push(std::move(node.inputs[0]), std::move(all));
      return drops_columns ? select(std::move(rows), node.columns) : std::move(rows);
    }
    if (node.as<Join>()) {
      push_into_join(node, predicates);
    } else if (node.as<Union>()) {
      push_into_union(node,
                      is_worth_passing(node) ? take_reading(predicates, ids_of(node.columns)) : Predicates());
    } else if (node.as<Pattern>()) {
      for (Node& input : node.inputs) input = push(std::move(input), {});
    } else if (!node.inputs.empty()) {
      if (node.as<Over>()) keep_top_places(node, predicates);
      Predicates passing = take_passing(node, predicates);
      node.inputs[0] = push(std::move(node.inputs[0]), std::move(passing));
    }
    node.derive_properties();
    return filter(std::move(node), std::move(predicates));
  }

 private:
  // Removes and returns the predicates that `may_move` allows. One that can fail stays behind any earlier
  // one that stays, which may be its guard.
  Predicates take_movable(Predicates& predicates, const std::function<bool(const Expr&)>& may_move) const {
    Predicates moved;
    Predicates kept;
    for (Expr& predicate : predicates) {
      const bool moves =
          predicate.is_pure() && may_move(predicate) && (kept.empty() || !analysis_.can_fail(predicate));
      (moves ? moved : kept).push_back(std::move(predicate));
    }
    predicates = std::move(kept);
    return moved;
  }

  Predicates take_reading(Predicates& predicates, const ColumnSet& columns) const {
    return take_movable(predicates, [&](const Expr& predicate) { return predicate.reads_only(columns); });
  }

  bool is_worth_passing(const Node& node) const {
    return reach_ == Reach::Scans ||
           node.any([](const Node& part) { return part.as<Join>() || part.as<Over>(); });
  }

  // Removes and returns the predicates that may go below a node with one input.
  Predicates take_passing(Node& node, Predicates& predicates) const {
    // Once filters are in place, a view's end is a Project like any other.
    const bool hides_rows = node.as<Project>() && std::exchange(node.as<Project>()->hides_rows, false);
    if (!is_worth_passing(node)) return {};
    if (const auto* project = node.as<Project>()) {
      ColumnSet copied;
      for (size_t i = 0; i < node.columns.size(); ++i) {
        if (project->exprs[i].kind == ExprKind::Column) copied.insert(node.columns[i].id);
      }
      const auto may_pass = [&](const Expr& predicate) {
        return predicate.reads_only(copied) && !(hides_rows && analysis_.can_fail(predicate));
      };
      return in_terms_of(take_movable(predicates, may_pass), node.columns, project->exprs);
    }
    if (const auto* aggregate = node.as<Aggregate>(); aggregate && !aggregate->keys.empty()) {
      return take_reading(predicates, {aggregate->keys.begin(), aggregate->keys.end()});
    }
    if (const auto* over = node.as<Over>())
      return take_reading(predicates, {over->partition.begin(), over->partition.end()});
    // Below a ROWS window a predicate would change which rows are the last. Below the others it would see
    // rows that never reach it in a one-shot query, so it must be one that cannot fail.
    const auto* window = node.as<Window>();
    const auto* closing = node.as<ClosingWindow>();
    const bool passes = node.as<ToStream>() || node.as<Expand>() ||
                        (window && window->kind != Window::Kind::Rows) ||
                        (closing && closing->kind == ClosingWindow::Kind::Time && !closing->aggregate &&
                         !closing->trigger.fires_again());
    const ColumnSet below = ids_of(node.input().columns);
    return take_movable(predicates, [&](const Expr& predicate) {
      return passes && !analysis_.can_fail(predicate) && predicate.reads_only(below);
    });
  }

  void push_into_union(Node& node, const Predicates& predicates) {
    for (Node& input : node.inputs) {
      std::vector<Expr> own;
      std::ranges::transform(input.columns, std::back_inserter(own), Expr::of);
      input = push(std::move(input), in_terms_of(predicates, node.columns, own));
    }
  }

  void push_into_join(Node& node, Predicates& above) {
    Join& join = *node.as<Join>();
    const ColumnSet left = ids_of(node.inputs[0].columns);
    const ColumnSet right = ids_of(node.inputs[1].columns);
    if (join.kind == Join::Kind::Inner) {
      std::ranges::move(take_reading(above, ids_of(node.columns)), std::back_inserter(join.conditions));
    }
    const Predicates all_conditions = join.conditions;
    const std::array key_exprs = take_keys(join, left, right);

    Predicates to_left;
    Predicates to_right;
    if (join.kind != Join::Kind::Full) {
      to_left = take_reading(join.kind == Join::Kind::Inner ? join.conditions : above, left);
      to_right = take_reading(join.conditions, right);
    }
    std::array pushed = {std::move(to_left), std::move(to_right)};
    for (const size_t side : {0, 1}) {
      Columns key_columns;
      for (size_t k = 0; k < join.keys.size(); ++k) {
        key_columns.push_back(analysis_.columns.column_for(key_exprs[side][k]));
        (side == 0 ? join.keys[k].left : join.keys[k].right) = key_columns.back().id;
      }
      node.inputs[side] =
          extend(push(std::move(node.inputs[side]), std::move(pushed[side])), key_columns, key_exprs[side]);
    }
    if (join.kind == Join::Kind::Inner)
      join.interval = find_interval(all_conditions, node.inputs[0], node.inputs[1]);
  }

  // Turns equalities between the sides into keys, and returns each side's expressions for them.
  static std::array<std::vector<Expr>, 2> take_keys(Join& join, const ColumnSet& left,
                                                    const ColumnSet& right) {
    std::array<std::vector<Expr>, 2> exprs;
    std::erase_if(join.conditions, [&](const Expr& condition) {
      const bool nulls_match = condition.is_call("not") && condition.args[0].is_call("is_distinct_from");
      if ((!nulls_match && !condition.is_call("=")) || !condition.is_pure()) return false;
      const std::vector<Expr>& operands = nulls_match ? condition.args[0].args : condition.args;
      for (const size_t first : {0, 1}) {
        const Expr& of_left = operands[first];
        const Expr& of_right = operands[1 - first];
        if (!of_left.reads_only(left) || !of_right.reads_only(right) || of_left.reads_only({}) ||
            of_right.reads_only({}))
          continue;
        exprs[0].push_back(of_left);
        exprs[1].push_back(of_right);
        join.keys.push_back({.nulls_match = nulls_match});
        return true;
      }
      return false;
    });
    return exprs;
  }

  Analysis& analysis_;
  Reach reach_;
};

}  // namespace

Node push_filters(Node root, Analysis& analysis) {
  return FilterPusher(analysis, FilterPusher::Reach::Scans).push(std::move(root), {});
}

Node push_filters_to_joins_and_ranks(Node root, Analysis& analysis) {
  return FilterPusher(analysis, FilterPusher::Reach::JoinsAndRanks).push(std::move(root), {});
}

}  // namespace weir::plan
