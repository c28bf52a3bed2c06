#include "executor/joins/join_operator.h"

#include <algorithm>
#include <utility>

namespace weir {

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

std::vector<size_t> JoinOperator::columns_read(size_t side) const {
  std::vector<size_t> columns;
  for (const PairColumns* used : {&output_columns_, &condition_columns_}) {
    for (const size_t column : used->of_side[side]) {
      if (std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
  }
  return columns;
}

Selection JoinOperator::select(const Pairs& pairs, const TimelinePtr& timeline) {
  if (!condition_) return row_range(0, pairs.size());
  const Batch batch = read(pairs, condition_columns_, timeline, Boundary::None);
  RowErrors errors;
  Selection passed = condition_->select(batch, errors);
  report(std::move(errors), batch);
  return passed;
}

void JoinOperator::keep_joining(Pairs& pairs, const TimelinePtr& timeline) {
  if (!condition_) return;
  const Selection passed = select(pairs, timeline);
  for (size_t i = 0; i < passed.size(); ++i) pairs[i] = pairs[passed[i]];
  pairs.resize(passed.size());
}

std::vector<bool> JoinOperator::test_conditions(const Pairs& pairs, const TimelinePtr& timeline) {
  Pairs candidates;
  Selection places;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].partner == kNoSlot) continue;
    candidates.push_back(pairs[i]);
    places.push_back(i);
  }
  std::vector<bool> joins(pairs.size());
  for (const RowIndex passed : select(candidates, timeline)) joins[places[passed]] = true;
  return joins;
}

size_t JoinOperator::emit_pairs(const Pairs& pairs, const TimelinePtr& timeline, Boundary boundary) {
  Batch batch = read(pairs, output_columns_, timeline, boundary);
  const size_t cost = Queue::load_of(batch);
  emit(std::move(batch));
  return cost;
}

Batch JoinOperator::read(const Pairs& pairs, const PairColumns& columns, const TimelinePtr& timeline,
                         Boundary boundary) {
  const auto of_side = [&](size_t side) {
    if (columns.of_side[side].empty()) return Rows{.count = pairs.size()};
    std::vector<Slot> slots(pairs.size());
    std::ranges::transform(pairs, slots.begin(),
                           [side](Pair pair) { return pair.side == side ? pair.own : pair.partner; });
    return read_side(side, slots, columns.of_side[side]);
  };
  Changes changes{.diffs = std::vector<int8_t>(pairs.size()), .steps = std::vector<StepIndex>(pairs.size())};
  std::ranges::transform(pairs, changes.diffs.begin(), &Pair::diff);
  std::ranges::transform(pairs, changes.steps.begin(), &Pair::step);
  return changes.finish(side_by_side(of_side(kLeft), of_side(kRight)).pick_columns(columns.order), timeline,
                        boundary);
}

}  // namespace weir
