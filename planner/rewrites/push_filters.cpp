#include <algorithm>
#include <array>

#include "planner/rewrites/rewrites.h"

namespace weir::plan {
namespace {

using Predicates = std::vector<Expr>;

// Removes and returns the predicates that `may_move` allows. One that can fail stays behind any earlier
// one that stays, which may be its guard.
Predicates take_movable(Predicates& predicates, const std::function<bool(const Expr&)>& may_move) {
  Predicates moved;
  Predicates kept;
  for (Expr& predicate : predicates) {
    const bool moves = predicate.is_pure() && may_move(predicate) && (kept.empty() || !predicate.can_fail());
    (moves ? moved : kept).push_back(std::move(predicate));
  }
  predicates = std::move(kept);
  return moved;
}

Predicates take_reading(Predicates& predicates, const ColumnSet& columns) {
  return take_movable(predicates, [&](const Expr& predicate) { return predicate.reads_only(columns); });
}

// Reads exprs[i] in place of columns[i].
Predicates in_terms_of(Predicates predicates, const Columns& columns, const std::vector<Expr>& exprs) {
  for (Expr& predicate : predicates) {
    predicate = substitute(std::move(predicate), [&](const Expr& part) {
      return part.kind == ExprKind::Column ? std::optional(exprs[index_of(columns, part.id)]) : std::nullopt;
    });
  }
  return predicates;
}

class FilterPusher {
 public:
  explicit FilterPusher(ColumnMaker& columns) : columns_(columns) {}

  Node push(Node node, Predicates predicates) {
    if (auto* own = node.as<Filter>()) {
      Predicates all = conjuncts_of(std::move(own->predicate));
      std::ranges::move(predicates, std::back_inserter(all));
      return push(std::move(node.inputs[0]), std::move(all));
    }
    if (node.as<Join>()) {
      push_into_join(node, predicates);
    } else if (node.as<Union>()) {
      push_into_union(node, take_reading(predicates, ids_of(node.columns)));
    } else if (!node.inputs.empty()) {
      Predicates passing = take_passing(node, predicates);
      node.inputs[0] = push(std::move(node.inputs[0]), std::move(passing));
    }
    node.derive_properties();
    return filter(std::move(node), std::move(predicates));
  }

 private:
  // Those that may go below a node with one input.
  static Predicates take_passing(const Node& node, Predicates& predicates) {
    if (const auto* project = node.as<Project>()) {
      ColumnSet copied;
      for (size_t i = 0; i < node.columns.size(); ++i) {
        if (project->exprs[i].kind == ExprKind::Column) copied.insert(node.columns[i].id);
      }
      return in_terms_of(take_reading(predicates, copied), node.columns, project->exprs);
    }
    if (const auto* aggregate = node.as<Aggregate>(); aggregate && !aggregate->keys.empty()) {
      return take_reading(predicates, {aggregate->keys.begin(), aggregate->keys.end()});
    }
    // Below a ROWS window a predicate would change which rows are the last. Below the others it would see
    // rows that never reach it in a one-shot query, so it must be one that cannot fail.
    const auto* window = node.as<Window>();
    const bool passes = node.as<ToStream>() || (window && window->kind != Window::Kind::Rows);
    return take_movable(predicates, [&](const Expr& predicate) { return passes && !predicate.can_fail(); });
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
        key_columns.push_back(columns_.column_for(key_exprs[side][k]));
        (side == 0 ? join.keys[k].left : join.keys[k].right) = key_columns.back().id;
      }
      node.inputs[side] =
          extend(push(std::move(node.inputs[side]), std::move(pushed[side])), key_columns, key_exprs[side]);
    }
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

  ColumnMaker& columns_;
};

}  // namespace

Node push_filters_down(Node root, ColumnMaker& columns) {
  return FilterPusher(columns).push(std::move(root), {});
}

}  // namespace weir::plan
