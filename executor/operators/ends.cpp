#include "executor/operators/ends.h"

namespace weir {

size_t Feeder::advance() {
  std::optional<InputRound> round = host_.next_round();
  if (!round) return 0;
  if (round->inputs.empty()) round->inputs.emplace_back();
  size_t cost = 0;
  for (size_t i = 0; i < round->inputs.size(); ++i) {
    Batch batch = std::move(round->inputs[i]).value_or(Batch());
    batch.boundary = round->is_last ? Boundary::Query : Boundary::Round;
    cost += Queue::load_of(batch);
    emit_whole(std::move(batch), i);
  }
  return cost;
}

size_t Emitter::advance() {
  // A LIMIT may end the query while operators below it go on, and then fail.
  std::optional<Batch> batch = !has_ended_ && host_.has_room() ? inputs_[0]->pop() : std::nullopt;
  if (!batch) return 0;
  const size_t cost = Queue::load_of(*batch);
  has_ended_ = batch->boundary == Boundary::Query;
  if (batch->ends_round()) ++rounds_;
  context_.reports.deliver(host_, rounds_);
  host_.take(std::move(*batch));
  return cost;
}

}  // namespace weir
