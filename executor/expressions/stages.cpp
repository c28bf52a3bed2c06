#include "executor/expressions/stages.h"

namespace weir {
namespace {

Batch keep(const Batch& batch, const Selection& rows, Selection* tags) {
  if (rows.size() == batch.size()) return batch;
  if (tags) {
    for (size_t i = 0; i < rows.size(); ++i) (*tags)[i] = (*tags)[rows[i]];
    tags->resize(rows.size());
  }
  return batch.gather(rows);
}

}  // namespace

bool Stages::can_run(const plan::Node& node) {
  return node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::ToStream>();
}

void Stages::append(const plan::Node& node) {
  const plan::Columns& input = node.input().columns;
  if (const auto* filter = node.as<plan::Filter>()) {
    FilterStage stage{Evaluator(filter->predicate, input, functions_), {}};
    for (const plan::Column& column : node.columns) stage.columns.push_back(plan::index_of(input, column.id));
    stages_.emplace_back(std::move(stage));
  } else if (const auto* project = node.as<plan::Project>()) {
    ProjectStage stage;
    for (const plan::Expr& expr : project->exprs) stage.exprs.emplace_back(expr, input, functions_);
    stages_.emplace_back(std::move(stage));
  } else {
    stages_.emplace_back(ToStreamStage{node.as<plan::ToStream>()->deleted ? int8_t{-1} : int8_t{1}});
  }
}

Batch Stages::apply(Batch batch, Selection* tags) {
  for (auto& stage : stages_)
    batch = std::visit([&](auto& typed) { return apply(typed, batch, tags); }, stage);
  return batch;
}

Batch Stages::apply(FilterStage& stage, const Batch& batch, Selection* tags) {
  RowErrors errors;
  const Selection passed = stage.predicate.select(batch, errors);
  report_(std::move(errors), batch);
  return keep(batch.with_rows(batch.rows.pick_columns(stage.columns)), passed, tags);
}

Batch Stages::apply(ProjectStage& stage, const Batch& batch, Selection* tags) {
  RowErrors errors;
  Rows rows{.count = batch.size()};
  rows.columns.reserve(stage.exprs.size());
  for (Evaluator& expr : stage.exprs) rows.columns.push_back(expr.evaluate(batch, errors));
  if (errors.empty()) return batch.with_rows(std::move(rows));
  const Selection good = rows_without(errors, batch.size());
  report_(std::move(errors), batch);
  return keep(batch.with_rows(std::move(rows)), good, tags);
}

Batch Stages::apply(const ToStreamStage& stage, const Batch& batch, Selection* tags) {
  Selection wanted;
  if (batch.timeline->front().kind != StepKind::Initial) {
    for (RowIndex row = 0; row < batch.size(); ++row) {
      if (batch.diff_of(row) == stage.wanted_diff) wanted.push_back(row);
    }
  }
  Batch stream = keep(batch, wanted, tags);
  stream.diffs = nullptr;
  return stream;
}

}  // namespace weir
