#include "executor/operators/join_operator.h"

#include <algorithm>
#include <utility>

namespace weir {

void JoinOperator::Pairs::add(size_t side, Slot own, Slot partner, int8_t diff, StepIndex step) {
  slots[side].push_back(own);
  slots[1 - side].push_back(partner);
  changes.add(side, diff, step);
}

JoinOperator::JoinOperator(QueryContext& context, const plan::Node& node)
    : Operator(context), output_columns_(locate(node, node.columns)) {
  const plan::Join& join = *node.as<plan::Join>();
  is_outer_ = {join.kind != plan::Join::Kind::Inner, join.kind == plan::Join::Kind::Full};
  for (const size_t side : {kLeft, kRight}) {
    for (const plan::JoinKey& pair : join.keys) {
      const size_t index = plan::index_of(node.inputs[side].columns, side == kLeft ? pair.left : pair.right);
      keys_[side].columns.push_back({.index = index});
      if (!pair.nulls_match) keys_[side].strict_columns.push_back(index);
    }
  }
  if (join.conditions.empty()) return;

  const plan::Expr condition = plan::conjunction(join.conditions);
  plan::ColumnSet read;
  condition.collect_columns(read);
  plan::Columns columns;
  for (const plan::Node& input : node.inputs) {
    std::ranges::copy_if(input.columns, std::back_inserter(columns),
                         [&](const auto& c) { return read.contains(c.id); });
  }
  condition_columns_ = locate(node, columns);
  condition_.emplace(condition, columns, context.functions);
}

JoinOperator::PairColumns JoinOperator::locate(const plan::Node& join, const plan::Columns& wanted) {
  const plan::ColumnSet left = plan::ids_of(join.inputs[kLeft].columns);
  const size_t from_left =
      std::ranges::count_if(wanted, [&](const auto& column) { return left.contains(column.id); });
  PairColumns located;
  for (const plan::Column& column : wanted) {
    const size_t side = left.contains(column.id) ? kLeft : kRight;
    located.order.push_back((side == kLeft ? 0 : from_left) + located.of_side[side].size());
    located.of_side[side].push_back(plan::index_of(join.inputs[side].columns, column.id));
  }
  return located;
}

std::vector<bool> JoinOperator::test_conditions(const Pairs& pairs, const TimelinePtr& timeline) {
  std::vector<bool> joins(pairs.size());
  Pairs candidates;
  Selection places;
  for (size_t i = 0; i < joins.size(); ++i) {
    if (pairs.slots[kLeft][i] == kNoSlot || pairs.slots[kRight][i] == kNoSlot) continue;
    joins[i] = !condition_;
    if (!condition_) continue;
    candidates.add(kLeft, pairs.slots[kLeft][i], pairs.slots[kRight][i], pairs.changes.diffs[i],
                   pairs.changes.steps[i]);
    places.push_back(i);
  }
  if (!condition_) return joins;
  const Batch batch = read(std::move(candidates), condition_columns_, timeline, Boundary::None);
  RowErrors errors;
  for (const RowIndex row : condition_->select(batch, errors)) joins[places[row]] = true;
  context_.report(std::move(errors), batch);
  return joins;
}

size_t JoinOperator::emit_pairs(Pairs pairs, const TimelinePtr& timeline, Boundary boundary) {
  Batch batch = read(std::move(pairs), output_columns_, timeline, boundary);
  const size_t cost = Queue::load_of(batch);
  emit(std::move(batch));
  return cost;
}

Batch JoinOperator::read(Pairs pairs, const PairColumns& columns, const TimelinePtr& timeline,
                         Boundary boundary) {
  const auto of_side = [&](size_t side) { return read_side(side, pairs.slots[side], columns.of_side[side]); };
  return pairs.changes.finish(side_by_side(of_side(kLeft), of_side(kRight)).pick_columns(columns.order),
                              timeline, boundary);
}

}  // namespace weir
