#include "executor/operators/union_all.h"

#include <algorithm>

namespace weir {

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
