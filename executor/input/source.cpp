#include "executor/input/source.h"

#include <algorithm>
#include <utility>

namespace weir {

SourceOperator::SourceOperator(QueryContext& context, const plan::Plan& plan)
    : Operator(context), plan_inputs_(plan.inputs), uses_time_(plan.uses_time), interleaver_(plan) {
  const auto is_stream = [](const plan::Input& input) { return input.object->is_stream; };
  if (plan.is_ordered && std::ranges::any_of(plan.inputs, is_stream)) sequencer_.emplace(plan.inputs);
}

void SourceOperator::add_leaf(const plan::Node& node) {
  Leaf& leaf = leaves_.emplace_back();
  if (const auto* values = node.as<plan::Values>()) {
    leaf.values = values->rows;
    return;
  }
  const plan::Scan& scan = *node.as<plan::Scan>();
  leaf.input = scan.input;
  const std::vector<size_t>& needed = plan_inputs_[scan.input].ordinals;
  for (const size_t ordinal : scan.ordinals)
    leaf.columns.push_back(std::ranges::find(needed, ordinal) - needed.begin());
}

std::vector<NamedSynopsis> SourceOperator::synopses() {
  std::vector<NamedSynopsis> all = {{"watermarks", &interleaver_}};
  if (sequencer_) all.push_back({"rows waiting for the watermark", &sequencer_->synopsis()});
  return all;
}

StateTables SourceOperator::tables() {
  StateTables all = interleaver_.tables();
  if (sequencer_) std::ranges::move(sequencer_->tables(), std::back_inserter(all));
  return all;
}

size_t SourceOperator::advance() {
  while (arrived_.size() < inputs_.size()) {
    std::optional<Batch> batch = inputs_[arrived_.size()]->pop();
    if (!batch) return 0;
    arrived_.push_back(std::move(*batch));
  }
  const Boundary boundary = arrived_[0].boundary;
  std::vector<Batch> inputs;
  for (size_t i = 0; i < plan_inputs_.size(); ++i) inputs.push_back(admit(i, std::move(arrived_[i])));
  arrived_.clear();

  ++rounds_;
  const bool is_initial = std::exchange(is_initial_, false);
  TimelinePtr timeline;
  if (is_initial) {
    timeline = share(Timeline{Step::initial()});
    for (Batch& input : inputs) input = Batch::in_step(input.rows, timeline);
  } else {
    make_steps(inputs, boundary == Boundary::Query);
    timeline = inputs[0].timeline;
  }

  size_t cost = 0;
  for (size_t i = 0; i < leaves_.size(); ++i) {
    const Leaf& leaf = leaves_[i];
    Batch batch = leaf.input
                      ? inputs[*leaf.input].with_rows(inputs[*leaf.input].rows.pick_columns(leaf.columns))
                      : Batch::in_step(leaf.values.slice(0, is_initial ? leaf.values.count : 0), timeline);
    batch.boundary = boundary;
    cost += Queue::load_of(batch);
    emit(std::move(batch), i);
  }
  return cost;
}

void SourceOperator::make_steps(std::vector<Batch>& inputs, bool is_last) {
  const Time watermark = interleaver_.watermark();
  if (is_last) {
    interleaver_.end_input(inputs);
  } else {
    interleaver_.merge(inputs);
  }
  if (sequencer_) sequencer_->order(inputs, watermark);
}

Batch SourceOperator::admit(size_t input, Batch batch) {
  const plan::Input& wanted = plan_inputs_[input];
  if (!batch.timeline && batch.size() == 0) return Batch::in_step(Rows::empty(wanted.types()), nullptr);
  if (sequencer_ && wanted.object->is_stream) batch = without_late_rows(input, batch);
  if (!sequencer_ && uses_time_ && wanted.object->is_stream && batch.timeline)
    context_.reports.remember_late(batch, rounds_, wanted.shown_columns);
  if (batch.rows.columns.size() != wanted.ordinals.size())
    batch.rows = batch.rows.pick_columns(wanted.ordinals);
  return batch;
}

Batch SourceOperator::without_late_rows(size_t input, const Batch& batch) {
  const auto is_late_row = [](const Step& step) { return step.kind == StepKind::Row && step.is_late(); };
  if (std::ranges::none_of(*batch.timeline, is_late_row)) return batch;
  const size_t visible_columns = plan_inputs_[input].shown_columns;
  Selection on_time;
  for (RowIndex row = 0; row < batch.size(); ++row) {
    if (const Step& step = (*batch.timeline)[batch.step_of(row)]; step.is_late()) {
      context_.reports.add_late({batch.rows, row, visible_columns, step.time, step.watermark});
    } else {
      on_time.push_back(row);
    }
  }
  Timeline steps = *batch.timeline;
  for (Step& step : steps) {
    if (is_late_row(step)) step.kind = StepKind::Other;
  }
  Batch kept = batch.gather(on_time);
  kept.timeline = share(std::move(steps));
  return kept;
}

}  // namespace weir
