#include "executor/operators/union_all.h"

#include <algorithm>

#include "executor/operators/step_merge.h"

namespace weir {

std::vector<Batch> AlignedRounds::take(const std::vector<Queue*>& inputs) {
  buffers_.resize(inputs.size());
  bool has_all = true;
  for (size_t i = 0; i < inputs.size(); ++i) has_all &= buffers_[i].has_round(*inputs[i]);
  if (!has_all) return {};

  std::vector<Batch> rounds;
  for (RoundBuffer& buffer : buffers_) rounds.push_back(buffer.take_round());
  align(rounds);
  return rounds;
}

size_t UnionAll::advance() {
  std::vector<Batch> rounds = rounds_.take(inputs_);
  if (rounds.empty()) return 0;
  for (Batch& round : std::span(rounds).first(rounds.size() - 1)) round.boundary = Boundary::None;
  Batch all = concatenate(rounds);
  if (!std::ranges::is_sorted(*all.steps)) {
    Selection order = row_range(0, all.size());
    std::ranges::stable_sort(order, {}, [&](RowIndex row) { return all.step_of(row); });
    all = all.gather(order);
  }
  const size_t cost = Queue::load_of(all);
  emit(std::move(all));
  return cost;
}

}  // namespace weir
