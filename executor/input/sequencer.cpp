#include "executor/input/sequencer.h"

#include <algorithm>

#include "executor/operators/step_merge.h"

namespace weir {
namespace {

std::vector<std::vector<Type>> needed_types(const std::vector<plan::Input>& inputs) {
  std::vector<std::vector<Type>> types;
  types.reserve(inputs.size());
  for (const plan::Input& input : inputs) types.push_back(input.types());
  return types;
}

}  // namespace

// One round's work. The vectors that say so have an entry for each input.
struct Sequencer::Round {
  struct Released {
    std::vector<RowChunks::Place> places;
    std::vector<StepIndex> steps;
  };

  explicit Round(const std::vector<Batch>& batches)
      : inputs(batches),
        arrived(*batches[0].timeline),
        stored(batches.size()),
        next_row(batches.size()),
        released(batches.size()),
        moved_to(arrived.size()) {}

  const std::vector<Batch>& inputs;
  const Timeline& arrived;
  std::vector<RowChunks::Place> stored;  // for each input, that of its next row
  std::vector<size_t> next_row;          // for each input
  std::vector<Released> released;        // for each input
  std::vector<bool> changes_relation;    // for each step that arrived
  std::vector<StepIndex> moved_to;       // for each step that arrived
  Timeline ordered;
  Time watermark = kNoTime;
};

Sequencer::Sequencer(const std::vector<plan::Input>& inputs) : waiting_(needed_types(inputs)) {
  for (size_t i = 0; i < inputs.size(); ++i)
    (inputs[i].object->is_stream ? streams_ : relations_).push_back(i);
}

StateTables Sequencer::tables() {
  StateTables all;
  for (const size_t input : streams_) all.push_back(waiting_.table(input));
  return all;
}

bool Sequencer::needs_no_waiting(const Timeline& timeline) const {
  return waiting_.empty() && std::ranges::all_of(timeline, [](const Step& step) {
           return step.kind != StepKind::Row || step.time == step.watermark;
         });
}

void Sequencer::order(std::vector<Batch>& inputs, Time watermark) {
  if (needs_no_waiting(*inputs[0].timeline)) return;

  Round round(inputs);
  round.watermark = watermark;
  round.ordered.reserve(round.arrived.size() + round.arrived.size() / 8);
  for (const size_t i : streams_) {
    round.stored[i] = waiting_.rows_of(i).add(inputs[i].rows);
    round.released[i].places.reserve(inputs[i].size());
    round.released[i].steps.reserve(inputs[i].size());
  }
  round.changes_relation.resize(round.arrived.size());
  for (const size_t i : relations_) {
    for (const StepIndex step : *inputs[i].steps) round.changes_relation[step] = true;
  }

  for (StepIndex first = 0, end = 0; first < round.arrived.size(); first = end) {
    end = order_usual_steps(round, first);
    if (end > first) continue;
    while (end < round.arrived.size() && round.arrived[end].cause == round.arrived[first].cause) ++end;
    order_cause(round, first, end);
  }
  // A round has at least one step.
  if (round.ordered.empty())
    round.ordered.push_back(Step::progress(round.arrived.back().cause, round.watermark));

  const TimelinePtr timeline = share(std::move(round.ordered));
  for (const size_t i : relations_) inputs[i] = inputs[i].moved(timeline, round.moved_to);
  for (const size_t i : streams_) {
    inputs[i] = {.rows = waiting_.rows_of(i).take(round.released[i].places),
                 .timeline = timeline,
                 .steps = std::make_shared<const std::vector<StepIndex>>(std::move(round.released[i].steps)),
                 .boundary = Boundary::Round};
  }
}

// Most steps of a query with one stream are a row with a cause of its own. This does for those what
// `order_cause` would, and returns the first step that is not one.
[[gnu::flatten]] StepIndex Sequencer::order_usual_steps(Round& round, StepIndex step) {
  if (streams_.size() != 1 || !relations_.empty()) return step;
  const size_t input = streams_[0];
  const std::span steps(round.arrived);
  const std::span step_of_row(*round.inputs[input].steps);
  Round::Released& released = round.released[input];
  size_t row = round.next_row[input];
  RowChunks::Place place = round.stored[input];
  for (; row < step_of_row.size() && step_of_row[row] == step; ++row, ++step, ++place.row) {
    const Step& arrived = steps[step];
    const bool has_more_rows = row + 1 < step_of_row.size() && step_of_row[row + 1] == step;
    const bool shares_cause = step + 1 < steps.size() && steps[step + 1].cause == arrived.cause;
    if (arrived.kind != StepKind::Row || arrived.changes_tables() || has_more_rows || shares_cause) break;
    waiting_.push(arrived.time, arrived.row, input, place);

    Time reached = round.watermark;
    for (std::pair<Time, Position> last{kNoTime, 0}; !waiting_.empty(); waiting_.pop()) {
      const WaitingRows::Entry& next = waiting_.earliest();
      if (next.time > arrived.watermark) break;
      reached = std::max(reached, next.time);
      if (last != std::pair(next.time, next.row))
        round.ordered.emplace_back() = {arrived.cause, next.time, reached, next.row, StepKind::Row};
      last = {next.time, next.row};
      released.places.push_back(next.place);
      released.steps.push_back(round.ordered.size() - 1);
    }
    if (reached < arrived.watermark)
      round.ordered.push_back(Step::progress(arrived.cause, arrived.watermark));
    round.watermark = arrived.watermark;
  }
  round.next_row[input] = row;
  round.stored[input] = place;
  return step;
}

void Sequencer::hold_rows_of(Round& round, StepIndex step) {
  const Step& arrived = round.arrived[step];
  const Position position = arrived.changes_tables() ? arrived.cause.position : Position{arrived.row};
  for (const size_t i : streams_) {
    const Batch& input = round.inputs[i];
    for (size_t& row = round.next_row[i]; row < input.size() && input.step_of(row) == step; ++row) {
      waiting_.push(arrived.time, position, i, round.stored[i]);
      ++round.stored[i].row;
    }
  }
}

// Steps [first, end) have one cause. They hold rows, and their last watermark releases some.
void Sequencer::order_cause(Round& round, StepIndex first, StepIndex end) {
  const Step& last = round.arrived[end - 1];
  for (StepIndex step = first; step < end; ++step) hold_rows_of(round, step);

  Timeline& ordered = round.ordered;
  const size_t start = ordered.size();
  const auto is_released = [&] { return !waiting_.empty() && waiting_.earliest().time <= last.watermark; };
  for (StepIndex step = first; step < end; ++step) {
    if (!round.changes_relation[step]) continue;
    Step passing = round.arrived[step];
    const Position row = passing.row;
    while (is_released() && waiting_.earliest().order() <= std::tie(passing.time, row))
      release_step(round, last.cause);
    // A view over one of the streams may have changed in the very step that was just released.
    if (ordered.size() == start || step_order(ordered.back(), passing) != 0) {
      if (passing.kind != StepKind::Due) passing.kind = StepKind::Other;
      ordered.push_back(passing);
    }
    round.moved_to[step] = ordered.size() - 1;
  }
  while (is_released()) release_step(round, last.cause);

  spread_watermark(ordered, start, last.cause, round.watermark, last.watermark);
  round.watermark = last.watermark;
  if (last.kind == StepKind::End) ordered.push_back(Step::end(last.cause, last.watermark));
}

void Sequencer::release_step(Round& round, Arrival cause) {
  const WaitingRows::Entry first = waiting_.earliest();
  const auto step = static_cast<StepIndex>(round.ordered.size());
  round.ordered.emplace_back() = {cause, first.time, first.time, first.row, StepKind::Row};
  while (!waiting_.empty() && waiting_.earliest().order() == first.order()) {
    Round::Released& released = round.released[waiting_.earliest().input];
    released.places.push_back(waiting_.earliest().place);
    released.steps.push_back(step);
    waiting_.pop();
  }
}

}  // namespace weir
