#include "executor/operators/over.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "executor/operators/net.h"
#include "executor/operators/ordering.h"

namespace weir {
namespace {

SortedPartitions::Shape shape_of(const plan::Node& node) {
  const plan::Over& over = *node.as<plan::Over>();
  const plan::Columns& input = node.input().columns;
  return {.partition = key_of(plan::indexes_of(input, over.partition)),
          .order = sort_layout(over.order, input),
          .places = over.top ? over.top->places : INT64_MAX,
          .dense = over.top && over.top->dense,
          .retracts = node.input().properties.retracts};
}

// Not if every row's frame is its partition, and no call can tell the rows' order.
bool needs_order(const plan::Over& over) {
  const auto sees_order = [](const plan::OverCall& call) {
    return call.kind != plan::OverCall::Kind::Aggregate || call.call.function->order_matters ||
           call.call.distinct;
  };
  return !over.order.empty() || (!over.is_range && (over.start.distance || over.end.distance)) ||
         std::ranges::any_of(over.calls, sees_order);
}

}  // namespace

void StreamOver::consume(Batch round) {
  if (!one_row_a_step_) round = sorted_within_steps(round);
  RowErrors errors;
  const Rows values = frames_.advance(round, errors);
  if (values.count < round.size()) {
    Selection taken = row_range(0, round.size());
    std::erase_if(taken, [&](RowIndex row) { return round.diff_of(row) == kForget; });
    round = round.gather(taken);
  }
  round.diffs = nullptr;
  emit(without_failed(round.with_rows(side_by_side(round.rows, values)), std::move(errors)));
}

RelationOver::RelationOver(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      evaluator_(node),
      partitions_(plan::types_of(node.input().columns), shape_of(node)) {}

void RelationOver::consume(Batch round) {
  const std::vector<Slot>& partition_of = partitions_.stage(round);
  for (size_t first = 0, end = 0; first < round.size(); first = end) {
    end = round.end_of_step(first);
    std::vector<Slot> touched;
    std::unordered_set<Slot> seen;
    for (size_t row = first; row < end; ++row) {
      if (end - first == 1 || seen.insert(partition_of[row]).second) touched.push_back(partition_of[row]);
    }
    list(touched, -1, round.step_of(first));
    for (size_t row = first; row < end; ++row) partitions_.apply(row, round.diff_of(row));
    list(touched, 1, round.step_of(first));
    if (versions_.size() >= context_.batch_rows()) flush(round.timeline, Boundary::None);
  }
  flush(round.timeline, round.boundary);
  partitions_.finish_round();
}

void RelationOver::list(const std::vector<Slot>& partitions, int8_t diff, StepIndex step) {
  for (const Slot partition : partitions) {
    partitions_.list(partition, versions_.rows);
    version_ends_.push_back(versions_.size());
  }
  versions_.diffs.resize(versions_.size(), diff);
  versions_.steps.resize(versions_.size(), step);
}

void RelationOver::flush(const TimelinePtr& timeline, Boundary boundary) {
  RowErrors errors;
  Rows rows = evaluator_.evaluate(partitions_.read(versions_.rows), std::exchange(version_ends_, {}), errors);
  emit(net_of(without_failed(versions_.finish(std::move(rows), timeline, boundary), std::move(errors))));
}

BatchOver::BatchOver(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      evaluator_(node),
      partition_(shape_of(node).partition),
      order_(partition_),
      waits_for_end_(node.as<plan::Over>()->method == plan::Over::Method::Final) {
  const plan::Over& over = *node.as<plan::Over>();
  if (needs_order(over))
    std::ranges::copy(total_order(over.order, node.input().columns), std::back_inserter(order_));
}

void BatchOver::consume(Batch round) {
  if (waits_for_end_) {
    if (round.size() > 0 || parts_.empty()) parts_.push_back(round.rows.detached());
    round = round.boundary == Boundary::Query ? final_batch(concatenate(std::exchange(parts_, {})), round)
                                              : round.gather({});
  }
  round = sorted_within_steps(std::move(round), order_);
  const Keys partitions(round.rows, partition_);
  Selection ends;
  for (RowIndex row = 1; row <= round.size(); ++row) {
    if (row == round.size() || partitions[row] != partitions[row - 1]) ends.push_back(row);
  }
  RowErrors errors;
  Rows rows = evaluator_.evaluate(round.rows, ends, errors);
  emit(without_failed(round.with_rows(std::move(rows)), std::move(errors)));
}

}  // namespace weir
