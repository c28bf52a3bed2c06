#include "executor/operators/split.h"

#include "executor/state/shards.h"

namespace weir {

void Split::consume(Batch batch) {
  if (key_columns_.empty()) {
    for (size_t lane = 0; lane < lanes_; ++lane)
      emit(lane == rounds_ % lanes_ ? batch : batch.gather({}), lane);
    if (batch.ends_round()) ++rounds_;
    return;
  }
  const std::vector<Shard> shards = shards_of(batch.rows.pick_columns(key_columns_));
  Selection rows(batch.size());
  for (size_t lane = 0; lane < lanes_; ++lane) {
    size_t count = 0;
    for (RowIndex row = 0; row < shards.size(); ++row) {
      rows[count] = row;
      count += static_cast<size_t>(lane_of(shards[row], lanes_) == lane);
    }
    emit(count == batch.size() ? batch : batch.gather(std::span(rows).first(count)), lane);
  }
}

}  // namespace weir
