#include "planner/binder/decorrelation.h"

#include <algorithm>

#include "planner/logical/one_of.h"

namespace weir {

using plan::Columns;
using plan::Expr;
using plan::Node;

namespace {

Columns operator+(Columns a, const Columns& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

void add_ids(const Columns& columns, std::vector<plan::ColumnId>& ids) {
  std::ranges::transform(columns, std::back_inserter(ids), &plan::Column::id);
}

// Pushes the domain down to where nothing depends on it, and joins it there.
class Decorrelator {
 public:
  Decorrelator(Binder& binder, const std::vector<Correlation>& correlations, const Node& domain)
      : binder_(binder), correlations_(correlations), domain_(domain) {}

  // The result has the node's columns, and the domain's under the ids of `keys`.
  Node push(Node node, const Columns& keys) {
    if (!depends(node))
      return plan::join(plan::as_relation(std::move(node)), domain_as(keys), plan::Join::Kind::Inner, {});
    for (Expr& expr : node.exprs()) {
      expr = plan::substitute(std::move(expr), [&](const Expr& part) {
        const std::optional<size_t> place = place_of(part);
        return place ? std::optional(Expr::of(keys[*place])) : std::nullopt;
      });
    }
    return std::visit([&](auto& operation) { return push_through(operation, node, keys); }, node.operation);
  }

 private:
  std::optional<size_t> place_of(const Expr& part) const {
    const auto found = std::ranges::find(correlations_, part.id, &Correlation::id);
    if (part.kind != plan::ExprKind::Outer || found == correlations_.end()) return std::nullopt;
    return found - correlations_.begin();
  }

  bool depends(const Node& root) const {
    const auto is_correlated = [&](const Expr& expr) {
      return expr.any([&](const Expr& part) { return place_of(part).has_value(); });
    };
    return root.any([&](const Node& node) { return std::ranges::any_of(node.exprs(), is_correlated); });
  }

  Columns copy_of(Columns columns) {
    for (plan::Column& column : columns) column = binder_.columns.make(column.type, column.name);
    return columns;
  }

  Node domain_as(const Columns& keys) const {
    std::vector<Expr> values;
    std::ranges::transform(domain_.columns, std::back_inserter(values), Expr::of);
    return plan::project(domain_, std::move(values), keys);
  }

  // The input's own columns stay last, in their order.
  Node push_into(Node& input, const Columns& keys) {
    const Columns columns = keys + input.columns;
    return plan::select(push(std::move(input), keys), columns);
  }

  // For a node that only has to pass the keys on.
  Node pass_on(Node& node, const Columns& keys) {
    return Node::over(push_into(node.inputs[0], keys), std::move(node.operation), keys + node.columns);
  }

  Node push_through(plan::Filter& /*filter*/, Node& node, const Columns& keys) { return pass_on(node, keys); }
  Node push_through(plan::Expand& /*expand*/, Node& node, const Columns& keys) { return pass_on(node, keys); }
  Node push_through(plan::SetOperation& /*operation*/, Node& node, const Columns& keys) {
    return pass_on(node, keys);
  }

  Node push_through(plan::Project& project, Node& node, const Columns& keys) {
    for (auto key = keys.rbegin(); key != keys.rend(); ++key)
      project.exprs.insert(project.exprs.begin(), Expr::of(*key));
    return pass_on(node, keys);
  }

  Node push_through(plan::TopN& top, Node& node, const Columns& keys) {
    add_ids(keys, top.partition);
    return pass_on(node, keys);
  }

  Node push_through(plan::Over& over, Node& node, const Columns& keys) {
    if (over.method == plan::Over::Method::InTimeOrder || node.properties.in_windows) throw needs_a_stream();
    add_ids(keys, over.partition);
    return pass_on(node, keys);
  }

  Node push_through(plan::Window& window, Node& node, const Columns& keys) {
    if (window.kind == plan::Window::Kind::Rows || window.kind == plan::Window::Kind::Range)
      throw needs_a_stream();
    return push(std::move(node.inputs[0]), keys);
  }

  Node push_through(plan::Aggregate& aggregate, Node& node, const Columns& keys) {
    // A join gives the rows of a key in no order when it first meets that key.
    const auto picks_by_order = [](const plan::AggregateCall& call) {
      return call.function->name == "first" || call.function->name == "last" ||
             (call.function->name == "array_agg" && call.function->order_matters) ||
             call.function->sketching == Sketching::Adds;
    };
    if (binder_.mode == QueryMode::Continuous && std::ranges::any_of(aggregate.calls, picks_by_order)) {
      throw unsupported("below an aggregate that follows the order of its rows, in a continuous query")
          .with_hint("Give it an ORDER BY, as in first(value ORDER BY id).");
    }
    const bool always_has_a_row = aggregate.keys.empty();
    for (auto key = keys.rbegin(); key != keys.rend(); ++key)
      aggregate.keys.insert(aggregate.keys.begin(), key->id);
    Node grouped = pass_on(node, keys);
    if (!always_has_a_row) return grouped;
    return plan::keep_empty_groups(std::move(grouped), domain_as(copy_of(keys)), binder_.columns);
  }

  Node push_through(plan::Union& all, Node& node, const Columns& keys) {
    for (Node& input : node.inputs) input = push_into(input, copy_of(keys));
    return Node::make(all, std::move(node.inputs), keys + node.columns);
  }

  Node push_through(plan::Join& join, Node& node, const Columns& keys) {
    if (join.kind == plan::Join::Kind::Full) throw unsupported("in or below a FULL JOIN");
    Node right = std::move(node.inputs[1]);
    if (depends(right)) {
      const Columns right_keys = copy_of(keys);
      right = push(std::move(right), right_keys);
      for (size_t k = 0; k < keys.size(); ++k)
        join.conditions.push_back(is_same(binder_.build, Expr::of(keys[k]), Expr::of(right_keys[k])));
    }
    return plan::join(push(std::move(node.inputs[0]), keys), plan::as_relation(std::move(right)), join.kind,
                      std::move(join.conditions));
  }

  // Those with no inputs depend on nothing, and so never come here.
  template <plan::OneOf<plan::ClosingWindow, plan::Sort, plan::Limit, plan::ToStream, plan::Snapshots,
                        plan::Hold, plan::Retime, plan::Expire, plan::Net, plan::Pattern, plan::Sample,
                        plan::Scan, plan::Values, plan::Shared>
                Kind>
  Node push_through(Kind& /*operation*/, Node& /*node*/, const Columns& /*keys*/) {
    throw needs_a_stream();
  }

  SqlError needs_a_stream() const {
    return unsupported("before a window, ISTREAM or EMIT, or under a closing window");
  }

  SqlError unsupported(std::string_view where) const {
    return SqlError(sqlstate::kNotSupported, "a subquery cannot read the query around it {}", where)
        .at(correlations_[0].value.offset)
        .with_hint("Put that part in a subquery in FROM, and the condition outside it.");
  }

  Binder& binder_;
  const std::vector<Correlation>& correlations_;
  const Node& domain_;
};

}  // namespace

Node decorrelate(Binder& binder, Node subquery, const std::vector<Correlation>& correlations,
                 const Node& domain) {
  return Decorrelator(binder, correlations, domain).push(std::move(subquery), domain.columns);
}

Expr is_same(ExpressionBuilder& build, Expr a, Expr b) {
  return build.call("not", build.call("is_distinct_from", std::move(a), std::move(b)));
}

}  // namespace weir
