#include "executor/patterns/pattern.h"

#include <algorithm>

#include "executor/operators/ordering.h"

namespace weir {

Pattern::Pattern(QueryContext& context, const plan::Node& node)
    : Operator(context),
      layout_(*node.as<plan::Pattern>()),
      state_(node, layout_),
      matcher_(context, node, layout_, state_),
      tables_(state_, matcher_),
      output_(node, node.as<plan::Pattern>()->values, context.functions) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const plan::Node& input = node.inputs[i];
    streams_.push_back({EventTests(node, i, layout_, context.functions),
                        key_of(plan::indexes_of(input.columns, node.as<plan::Pattern>()->partition[i])),
                        input.properties.one_row_a_step});
  }
}

std::vector<NamedSynopsis> Pattern::synopses() {
  return {{"partial matches", &state_},
          {"deadlines", &matcher_.deadlines()},
          {"event count", &matcher_.events_seen()}};
}

size_t Pattern::advance() {
  std::vector<Batch> rounds = rounds_.take(inputs_);
  if (rounds.empty()) return 0;
  size_t cost = 0;
  for (size_t i = 0; i < rounds.size(); ++i) {
    prepare(i, rounds[i]);
    cost += Queue::load_of(rounds[i]);
  }

  StepCursor cursor(rounds[0]);
  for (StepIndex step = 0; cursor.next(); ++step) {
    matcher_.pass_time(cursor);
    const Time now = std::max(cursor.step().time, cursor.step().watermark);
    for (size_t i = 0; i < rounds.size(); ++i) {
      Input& stream = streams_[i];
      for (RowIndex& row = stream.next_row; row < rounds[i].size() && rounds[i].step_of(row) == step; ++row) {
        constexpr RowIndex kAhead = 64;
        if (row % kAhead == kAhead - 1) check_in(matcher_.matches.size() * sizeof(Step));
        if (row % kAhead == 0)
          matcher_.finder().look_ahead(i, stream.tests, stream.keys, row,
                                       std::min<size_t>(row + kAhead, rounds[i].size()));
        if (!stream.tests.has_failed(row))
          matcher_.take({i, rounds[i].rows, stream.tests, row, stream.keys[row]}, cursor.index(), now);
      }
    }
  }

  RowErrors errors;
  Rows rows = output_.read(state_, matcher_.matches.rows, errors);
  for (const Slot match : matcher_.matches.rows) state_.erase(match);
  state_.finish_round();
  emit(without_failed(matcher_.matches.finish(std::move(rows), cursor.timeline(), rounds[0].boundary),
                      std::move(errors)));
  return cost;
}

void Pattern::prepare(size_t input, Batch& round) {
  Input& stream = streams_[input];
  if (!stream.one_row_a_step) round = sorted_within_steps(round);
  RowErrors errors;
  stream.tests.run(round, state_.events(input), errors);
  context_.report(std::move(errors), round);
  stream.keys = state_.find_keys(Keys(round.rows, stream.key));
  stream.next_row = 0;
}

}  // namespace weir
