#include "executor/patterns/fixed_sequence.h"

#include <algorithm>

#include "executor/operators/ordering.h"

namespace weir {

FixedSequence::FixedSequence(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      key_(key_of(plan::indexes_of(node.input().columns, node.as<plan::Pattern>()->partition[0]))),
      within_(node.as<plan::Pattern>()->within),
      one_row_a_step_(node.input().properties.one_row_a_step),
      recent_(plan::types_of(node.input().columns), node.as<plan::Pattern>()->steps.size(), within_) {
  const plan::Pattern& pattern = *node.as<plan::Pattern>();
  const plan::Columns& input = node.input().columns;
  const auto reads_from = [&](size_t step, const std::vector<plan::Pattern::Value>& values) {
    std::vector<Read> reads;
    for (const plan::Pattern::Value& value : values)
      reads.push_back({plan::index_of(input, value.args[0].id), step - value.event});
    return reads;
  };
  outputs_ = reads_from(pattern.steps.size() - 1, pattern.values);
  for (const plan::Pattern::Event& event : pattern.events) {
    EventPredicates& tests = steps_.emplace_back();
    if (!event.own_tests.empty())
      tests.own.emplace(plan::conjunction(event.own_tests), input, context.functions);
    if (event.other_tests.empty()) continue;
    const plan::Expr predicate = plan::conjunction(event.other_tests);
    plan::Columns columns = event.read_columns;
    tests.reads = reads_from(event.step, event.read_values);
    for (size_t c = 0; c < input.size(); ++c) {
      if (!predicate.reads_any({input[c].id})) continue;
      columns.push_back(input[c]);
      tests.reads.push_back({c, 0});
    }
    tests.with_earlier.emplace(predicate, columns, context.functions);
  }
}

void FixedSequence::consume(Batch round) {
  if (!one_row_a_step_) round = sorted_within_steps(round);
  std::vector<Selection> passing = test_alone(round);
  std::vector<Time> times(round.size());
  for (RowIndex row = 0; row < round.size(); ++row) {
    const Step& step = (*round.timeline)[round.step_of(row)];
    times[row] = std::max(step.time, step.watermark);
  }
  Neighbours neighbours = recent_.link(round.rows, Keys(round.rows, key_), std::move(times));
  Selection ends;
  for (size_t step = 0; step < steps_.size(); ++step)
    ends = fill_step(step, std::move(passing[step]), neighbours);
  recent_.keep(neighbours, round.timeline->back().watermark);
  emit(round.with_rows({.count = round.size()}).gather(ends).with_rows(read(outputs_, ends, neighbours)));
}

std::vector<Selection> FixedSequence::test_alone(Batch& round) {
  RowErrors errors;
  std::vector<Selection> passing;
  for (EventPredicates& tests : steps_)
    passing.push_back(tests.own ? tests.own->select(round, errors) : row_range(0, round.size()));
  if (errors.empty()) return passing;
  round = without_failed(std::move(round), std::move(errors));
  return test_alone(round);
}

Selection FixedSequence::fill_step(size_t step, Selection rows, Neighbours& neighbours) {
  if (step > 0) {
    std::erase_if(rows, [&](RowIndex row) {
      const RowIndex previous = neighbours.previous[row];
      if (previous == kNoRow || (neighbours.filled[previous] >> (step - 1) & 1) == 0) return true;
      const Time start = neighbours.times[neighbours.before(previous, step - 1)];
      return within_ && neighbours.times[row] > saturating_add(start, *within_);
    });
  }
  if (EventPredicates& tests = steps_[step]; tests.with_earlier && !rows.empty()) {
    const Batch pairs{.rows = read(tests.reads, rows, neighbours)};
    RowErrors errors;
    Selection passed = tests.with_earlier->select(pairs, errors);
    context_.report(std::move(errors), pairs);
    for (RowIndex& pair : passed) pair = rows[pair];
    rows = std::move(passed);
  }
  for (const RowIndex row : rows) neighbours.filled[row] |= uint64_t{1} << step;
  return rows;
}

Rows FixedSequence::read(const std::vector<Read>& reads, const Selection& rows,
                         const Neighbours& neighbours) {
  Rows values{.count = rows.size()};
  Selection picked(rows.size());
  for (const auto& [column, distance] : reads) {
    for (size_t i = 0; i < rows.size(); ++i) picked[i] = neighbours.before(rows[i], distance);
    values.columns.push_back(neighbours.rows.pick_columns({&column, 1}).gather(picked).columns[0]);
  }
  return values;
}

}  // namespace weir
