#include "parser/nodes.h"

#include <algorithm>

#include "common/limits.h"

namespace weir::parsing {
namespace {

// The measures of a tree, with shared nodes counted each time that a walk would meet them.
struct Extent {
  size_t depth = 0;
  size_t nodes = 1;
  size_t repeated_nodes = 0;
};

template <class Node>
struct Measured : Node {
  Measured(Node&& node, Extent measures) : Node(std::move(node)), extent(measures) {}
  Extent extent;
};

template <class Node>
const Extent& extent_of(const std::shared_ptr<const Node>& node) {
  return static_cast<const Measured<Node>&>(*node).extent;
}

// Sums up the children of one node.
class Measure {
 public:
  template <class Node>
  void add(const std::shared_ptr<const Node>& child, size_t levels = 1) {
    if (!child) return;
    const Extent& part = extent_of(child);
    extent_.depth = std::max(extent_.depth, part.depth + levels);
    extent_.nodes += part.nodes;
    extent_.repeated_nodes += part.repeated_nodes;
  }

  // A query and its clauses are one level between them, so a subquery costs what its brackets show.
  template <class... Parts>
  void add_clauses(const Parts&... parts) {
    (add_clause(parts), ...);
  }

  void add_repeated(size_t nodes) { extent_.repeated_nodes += nodes; }

  // Repeating a leaf costs no more than writing it out would.
  void add_uses(const ast::ExprPtr& shared, size_t uses) {
    add_repeated((extent_of(shared).nodes - 1) * (uses - 1));
  }

  template <class Node>
  std::shared_ptr<const Node> finish(Node node) const {
    check_depth(extent_.depth, node.offset);
    check_repeats(extent_.repeated_nodes, node.offset);
    return std::make_shared<Measured<Node>>(std::move(node), extent_);
  }

 private:
  template <class Part>
  void add_clause(const std::vector<Part>& parts) {
    for (const Part& part : parts) add_clause(part);
  }
  template <class Part>
  void add_clause(const std::optional<Part>& part) {
    if (part) add_clause(*part);
  }
  void add_clause(const ast::ExprPtr& expr) { add(expr, 0); }
  void add_clause(const ast::QueryPtr& query) { add(query); }
  void add_clause(const ast::ObjectName& /*name*/) {}
  void add_clause(const ast::SelectItem& item) { add_clause(item.expr); }
  void add_clause(const ast::OrderItem& item) { add_clause(item.expr); }
  void add_clause(const ast::CommonTable& table) { add(table.query); }
  void add_clause(const ast::Values& values) { add_clause(values.rows); }
  void add_clause(const ast::ToStream& stream) { add(stream.relation); }
  void add_clause(const ast::SetOperation& operation) { add_clauses(operation.left, operation.right); }
  void add_clause(const ast::Select& select) {
    add(select.from, 0);
    add_clauses(select.distinct_on, select.items, select.where, select.group_by, select.having, select.window,
                select.qualify);
  }
  void add_clause(const ast::Sample& sample) { add_clauses(sample.percent, sample.seed); }
  void add_clause(const ast::Emit& emit) { add_clauses(emit.every, emit.lateness); }
  void add_clause(const ast::Window& window) {
    add_clauses(window.size, window.slide, window.shift, window.partition_by, window.where,
                window.time_column, window.epsilon);
    if (window.slide && window.slide == window.size) add_uses(window.size, 2);
  }
  void add_clause(const ast::TableCall& call) {
    for (const ast::ExprPtr& arg : call.args) add(arg);
  }
  void add_clause(const ast::Pattern& pattern) {
    add_clauses(pattern.steps, pattern.within, pattern.partition_by);
  }
  void add_clause(const ast::Pattern::Step& step) { add_clause(step.events); }
  void add_clause(const ast::Pattern::Event& event) { add_clauses(event.filter, event.duration); }
  void add_clause(const ast::Pattern::Key& key) { add_clause(key.expr); }
  void add_clause(const ast::Join& join) {
    add(join.left);
    add(join.right);
    add(join.on);
  }

  Extent extent_;
};

Measure measure(const ast::Expr& expr) {
  Measure total;
  for (const ast::ExprPtr& arg : expr.args) total.add(arg);
  total.add(expr.query);
  total.add(expr.filter);
  total.add(expr.over);
  for (const ast::OrderItem& item : expr.order_by) total.add(item.expr);
  return total;
}

}  // namespace

ast::ExprPtr make_expr(ast::Expr expr) {
  const Measure total = measure(expr);
  return total.finish(std::move(expr));
}

ast::ExprPtr make_sharing(ast::Expr expr, const ast::ExprPtr& shared, size_t uses) {
  Measure total = measure(expr);
  total.add_uses(shared, uses);
  return total.finish(std::move(expr));
}

ast::QueryPtr make_query(ast::Query query) {
  Measure total;
  std::visit([&](const auto& body) { total.add_clauses(body); }, query.body);
  total.add_clauses(query.with, query.order_by, query.limit, query.skip, query.emit);
  return total.finish(std::move(query));
}

ast::FromPtr make_from(ast::FromItem item) {
  Measure total;
  std::visit([&](const auto& source) { total.add_clauses(source); }, item.source);
  total.add_clauses(item.sample, item.filter, item.window);
  return total.finish(std::move(item));
}

ast::OverPtr make_over(ast::Over over, size_t copied_nodes) {
  Measure total;
  total.add_clauses(over.partition_by, over.order_by, over.start.distance, over.end.distance);
  total.add_repeated(copied_nodes);
  return total.finish(std::move(over));
}

size_t count_nodes(const ast::OverPtr& over) { return extent_of(over).nodes; }

ast::ExprPtr make_leaf(ast::ExprKind kind, std::string text, SourceOffset offset) {
  return make_expr({.kind = kind, .offset = offset, .text = std::move(text)});
}

ast::ExprPtr make_call(std::string name, std::vector<ast::ExprPtr> args, SourceOffset offset) {
  return make_expr(
      {.kind = ast::ExprKind::Call, .offset = offset, .text = std::move(name), .args = std::move(args)});
}

ast::ExprPtr make_conjunction(std::vector<ast::ExprPtr> conditions) {
  std::erase(conditions, nullptr);
  if (conditions.size() < 2) return conditions.empty() ? nullptr : conditions.front();
  const SourceOffset offset = conditions.front()->offset;
  return make_call("and", std::move(conditions), offset);
}

ast::ExprPtr make_cast(ast::ExprPtr value, Type type, SourceOffset offset) {
  return make_expr({.kind = ast::ExprKind::Cast, .offset = offset, .args = {std::move(value)}, .type = type});
}

void check_depth(size_t depth, SourceOffset offset) {
  if (depth <= limits::kNesting) return;
  throw SqlError(sqlstate::kTooComplex, "statement is nested more than {} levels deep", limits::kNesting)
      .at(offset)
      .with_hint("Each bracket is a level, and so is each operator, join or UNION in a chain of them.");
}

void check_repeats(size_t nodes, SourceOffset offset) {
  if (nodes <= limits::kRepeatedNodes) return;
  throw SqlError(sqlstate::kTooComplex, "statement is too complex")
      .at(offset)
      .with_hint(
          "BETWEEN and CASE x WHEN repeat their subject, and OVER w repeats its window. Compute the large "
          "part in a subquery, and use its name.");
}

}  // namespace weir::parsing
