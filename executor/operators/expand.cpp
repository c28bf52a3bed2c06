#include "executor/operators/expand.h"

#include <algorithm>

#include "executor/expressions/function_library.h"

namespace weir {

Expand::Expand(QueryContext& context, const plan::Node& node)
    : Operator(context),
      expander_(table_function_of(*node.as<plan::Expand>()->function).make_expander(context.functions)),
      strict_arguments_(table_function_of(*node.as<plan::Expand>()->function).strict_arguments),
      args_(plan::indexes_of(node.input().columns, node.as<plan::Expand>()->args)),
      keeps_empty_(node.as<plan::Expand>()->keeps_empty),
      result_(node.columns.back().type) {
  for (const plan::Column& column : std::span(node.columns).first(node.columns.size() - 1))
    passed_on_.push_back(plan::index_of(node.input().columns, column.id));
}

size_t Expand::advance() {
  if (!input_) {
    input_ = inputs_[0]->pop();
    if (!input_) return 0;
    row_ = 0;
  }
  Column values(result_, 0);
  Selection sources;
  RowErrors errors;
  while (row_ < input_->size() && sources.size() < context_.batch_rows()) {
    const size_t room = context_.batch_rows() - sources.size();
    const size_t given = is_expanding_ || start_row(errors) ? expander_->next(room, values) : 0;
    if (given == 0 && owes_a_row_) {
      values.resize(sources.size() + 1);
      values.set_null(sources.size());
    }
    sources.resize(values.size(), row_);
    owes_a_row_ = false;
    is_expanding_ = given == room;
    if (!is_expanding_) ++row_;
  }
  report(std::move(errors), *input_);

  Batch batch = input_->with_rows(input_->rows.pick_columns(passed_on_)).gather(sources);
  batch.rows.columns.push_back(share(std::move(values)));
  if (row_ < input_->size()) {
    batch.boundary = Boundary::None;
  } else {
    input_.reset();
  }
  const size_t cost = std::max<size_t>(Queue::load_of(batch), 1);
  emit(std::move(batch));
  return cost;
}

bool Expand::start_row(RowErrors& errors) {
  std::vector<const Column*> args;
  for (const size_t arg : args_) args.push_back(input_->rows.columns[arg].get());
  owes_a_row_ = keeps_empty_;
  const auto strict = std::span(args).first(std::min(args.size(), strict_arguments_));
  if (std::ranges::any_of(strict, [&](const Column* arg) { return arg->is_null(row_); })) return false;
  try {
    expander_->start(args, row_);
    return true;
  } catch (const SqlError& error) {
    errors.push_back({row_, error});
    owes_a_row_ = false;
    return false;
  }
}

}  // namespace weir
