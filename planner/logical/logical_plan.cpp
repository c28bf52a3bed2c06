#include "planner/logical/logical_plan.h"

#include "planner/logical/one_of.h"

namespace weir::plan {
namespace {

// Shifts the ids in each part of a plan that it is given.
class ColumnShifter {
 public:
  explicit ColumnShifter(ColumnId shift) : shift_(shift) {}

  void apply(Node& node) const {
    std::visit([this](auto& operation) { apply(operation); }, node.operation);
    each(node.columns, node.properties.time_offsets, node.declared_order, node.inputs);
  }

 private:
  void each(auto&... parts) const { (apply(parts), ...); }

  template <class T>
  void apply(std::vector<T>& parts) const {
    for (T& part : parts) apply(part);
  }
  template <class T>
  void apply(std::optional<T>& part) const {
    if (part) apply(*part);
  }
  void apply(ColumnId& id) const { id += shift_; }
  void apply(Expr& expr) const {
    if (expr.kind == ExprKind::Column) apply(expr.id);
    apply(expr.args);
  }
  void apply(TimeOffsets& offsets) const {
    TimeOffsets shifted;
    for (const auto& [id, offset] : offsets) shifted[id + shift_] = offset;
    offsets = std::move(shifted);
  }
  void apply(Column& column) const { apply(column.id); }
  void apply(SortKey& key) const { apply(key.column); }
  void apply(JoinKey& key) const { each(key.left, key.right); }
  void apply(AggregateCall& call) const { each(call.args, call.filter); }
  void apply(OverCall& call) const { apply(call.call); }
  void apply(Pattern::Value& value) const { each(value.args, value.filter); }
  void apply(Pattern::Comparison& test) const { each(test.own, test.earlier); }
  void apply(Pattern::Event& event) const {
    each(event.own_tests, event.comparisons, event.other_tests, event.read_values, event.read_columns);
  }

  void apply(Scan& scan) const { apply(scan.time_offsets); }
  void apply(Filter& filter) const { apply(filter.predicate); }
  void apply(Project& project) const { apply(project.exprs); }
  void apply(Expand& expand) const { apply(expand.args); }
  void apply(Window& window) const { apply(window.partition); }
  void apply(ClosingWindow& window) const { each(window.partition, window.aggregate); }
  void apply(Aggregate& aggregate) const { each(aggregate.keys, aggregate.calls); }
  void apply(Join& join) const { each(join.keys, join.conditions); }
  void apply(TopN& top) const { each(top.partition, top.order); }
  void apply(Over& over) const {
    each(over.partition, over.order, over.start.limit, over.end.limit, over.range_value, over.calls);
  }
  void apply(Sort& sort) const { apply(sort.order); }
  void apply(Retime& retime) const { apply(retime.column); }
  void apply(Expire& expire) const { apply(expire.keys); }
  void apply(Pattern& pattern) const { each(pattern.events, pattern.partition, pattern.values); }
  void apply(Shared& shared) const { apply(shared.shift); }
  void apply(OneOf<Values, Union, SetOperation, Limit, ToStream, Snapshots, Hold, Net, Sample> auto&
             /*names_no_column*/) const {}

  ColumnId shift_;
};

}  // namespace

void shift_columns(Node& root, ColumnId shift) { ColumnShifter(shift).apply(root); }

void inline_subplans(Node& root) {
  if (const auto* shared = root.as<Shared>()) {
    Node copy = *shared->subplan;
    shift_columns(copy, shared->shift);
    copy.columns = std::move(root.columns);
    root = std::move(copy);
  }
  for (Node& input : root.inputs) inline_subplans(input);
}

}  // namespace weir::plan
