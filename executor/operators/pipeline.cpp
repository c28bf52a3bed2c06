#include "executor/operators/pipeline.h"

namespace weir {

bool Pipeline::can_run(const plan::Node& node) {
  return node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::ToStream>();
}

void Pipeline::append(const plan::Node& node) {
  const plan::Columns& input = node.input().columns;
  if (const auto* filter = node.as<plan::Filter>()) {
    FilterStage stage{Evaluator(filter->predicate, input, context_.functions), {}};
    for (const plan::Column& column : node.columns) stage.columns.push_back(plan::index_of(input, column.id));
    stages_.emplace_back(std::move(stage));
  } else if (const auto* project = node.as<plan::Project>()) {
    ProjectStage stage;
    for (const plan::Expr& expr : project->exprs) stage.exprs.emplace_back(expr, input, context_.functions);
    stages_.emplace_back(std::move(stage));
  } else {
    stages_.emplace_back(ToStreamStage{node.as<plan::ToStream>()->deleted ? int8_t{-1} : int8_t{1}});
  }
}

void Pipeline::consume(Batch batch) {
  for (auto& stage : stages_) batch = std::visit([&](auto& typed) { return apply(typed, batch); }, stage);
  emit(std::move(batch));
}

Batch Pipeline::apply(FilterStage& stage, const Batch& batch) {
  RowErrors errors;
  const Selection passed = stage.predicate.select(batch, errors);
  context_.report(std::move(errors), batch);
  const Batch narrow = batch.with_rows(batch.rows.pick_columns(stage.columns));
  return passed.size() == batch.size() ? narrow : narrow.gather(passed);
}

Batch Pipeline::apply(ProjectStage& stage, const Batch& batch) {
  RowErrors errors;
  Rows rows{.count = batch.size()};
  rows.columns.reserve(stage.exprs.size());
  for (Evaluator& expr : stage.exprs) rows.columns.push_back(expr.evaluate(batch, errors));
  if (errors.empty()) return batch.with_rows(std::move(rows));
  const Selection good = rows_without(errors, batch.size());
  context_.report(std::move(errors), batch);
  return batch.with_rows(std::move(rows)).gather(good);
}

Batch Pipeline::apply(const ToStreamStage& stage, const Batch& batch) {
  Selection wanted;
  if (batch.timeline->front().kind != StepKind::Initial) {
    for (RowIndex row = 0; row < batch.size(); ++row) {
      if (batch.diff_of(row) == stage.wanted_diff) wanted.push_back(row);
    }
  }
  Batch stream = wanted.size() == batch.size() ? batch : batch.gather(wanted);
  stream.diffs = nullptr;
  return stream;
}

}  // namespace weir
