#include "executor/over/over.h"

#include <algorithm>
#include <utility>

#include "executor/operators/ordering.h"

namespace weir {
namespace {

// A partition need not be sorted if every row's frame is all of it, and no call can tell the rows' order.
bool needs_order(const plan::Over& over) {
  const auto sees_order = [](const plan::OverCall& call) {
    return call.kind != plan::OverCall::Kind::Aggregate || call.call.function->order_matters ||
           call.call.distinct;
  };
  return !over.order.empty() || (!over.is_range && (over.start.distance || over.end.distance)) ||
         std::ranges::any_of(over.calls, sees_order);
}

}  // namespace

StreamOver::StreamOver(QueryContext& context, const plan::Node& node)
    : RoundOperator(context), one_row_a_step_(node.input().properties.one_row_a_step), frames_(node) {
  if (node.as<plan::Over>()->waits_for_peers)
    peers_.emplace(plan::types_of(node.input().columns),
                   plan::indexes_of(node.input().columns, node.as<plan::Over>()->partition));
}

std::vector<NamedSynopsis> StreamOver::synopses() {
  std::vector<NamedSynopsis> all = {{"frames", &frames_}};
  if (peers_) all.push_back({"rows waiting for their peers", &*peers_});
  return all;
}

StateTables StreamOver::tables() {
  StateTables all = frames_.tables();
  if (peers_) all.push_back(peers_->table());
  return all;
}

void StreamOver::consume(Batch round) {
  if (!one_row_a_step_) round = sorted_within_steps(round);
  if (peers_) round = peers_->release(round);
  RowErrors errors;
  const Rows values = frames_.advance(round, errors, checking_in());
  if (values.count < round.size()) {
    Selection taken = row_range(0, round.size());
    std::erase_if(taken, [&](RowIndex row) { return round.diff_of(row) == kForget; });
    round = round.gather(taken);
  }
  round.diffs = nullptr;
  emit(without_failed(round.with_rows(side_by_side(round.rows, values)), std::move(errors)));
}

BatchOver::BatchOver(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      evaluator_(node),
      partition_(key_of(plan::indexes_of(node.input().columns, node.as<plan::Over>()->partition))),
      order_(partition_),
      waits_for_end_(node.as<plan::Over>()->method == plan::Over::Method::Final) {
  const plan::Over& over = *node.as<plan::Over>();
  if (needs_order(over))
    std::ranges::copy(total_order(over.order, node.input().columns), std::back_inserter(order_));
}

void BatchOver::consume(Batch round) {
  if (waits_for_end_) {
    if (round.size() > 0 || parts_.empty()) parts_.push_back(round.rows.detached());
    parts_bytes_ += round.rows.own_bytes();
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
  Rows rows = evaluator_.evaluate(round.rows, ends, errors, checking_in());
  emit(without_failed(round.with_rows(std::move(rows)), std::move(errors)));
}

}  // namespace weir
