#include "executor/synopses/sorted_partitions.h"

namespace weir {

SortedPartitions::SortedPartitions(const std::vector<Type>& types, Shape shape)
    : shape_(std::move(shape)), whole_row_(key_of_all(types.size(), true)), rows_(types) {}

const std::vector<Slot>& SortedPartitions::stage(const Batch& round) {
  staged_partitions_ = partition_keys_.find_or_add(Keys(round.rows, shape_.partition));
  partitions_.resize(partition_keys_.slot_end());
  for (const Slot partition : staged_partitions_) {
    if (!partitions_[partition]) partitions_[partition] = std::make_unique<Order>(&arena_);
  }
  staged_orders_.emplace(round.rows, shape_.order);
  staged_values_.emplace(round.rows, whole_row_);
  staged_rows_ = rows_.insert(round.rows, row_range(0, round.size()));
  return staged_partitions_;
}

void SortedPartitions::apply(size_t row, int8_t diff) {
  Order& order = *partitions_[staged_partitions_[row]];
  std::pmr::string key((*staged_orders_)[row], &arena_);
  const auto order_bytes = static_cast<uint32_t>(key.size());
  key += (*staged_values_)[row];
  if (diff > 0) {
    order.emplace(std::move(key), Row{staged_rows_[row], order_bytes});
    return;
  }
  removed_.push_back(staged_rows_[row]);
  if (diff == kForget) {
    erase_from(order, order.begin());
    return;
  }
  const auto leaving = order.find(key);
  WEIR_ASSERT(leaving != order.end());
  removed_.push_back(leaving->second.slot);
  order.erase(leaving);
}

void SortedPartitions::list(Slot partition, std::vector<Slot>& rows) {
  Order& order = *partitions_[partition];
  int64_t before = 0;
  int64_t peer_groups = 0;
  std::string_view peers;
  for (auto row = order.begin(); row != order.end(); ++row, ++before) {
    const std::string_view own(row->first.data(), row->second.order_bytes);
    if ((before == 0 || own != peers) && (shape_.dense ? peer_groups++ : before) >= shape_.places) {
      if (!shape_.retracts) erase_from(order, row);
      return;
    }
    peers = own;
    rows.push_back(row->second.slot);
  }
}

void SortedPartitions::erase_from(Order& order, Order::iterator first) {
  for (auto row = first; row != order.end(); row = order.erase(row)) removed_.push_back(row->second.slot);
}

void SortedPartitions::finish_round() {
  for (const Slot row : removed_) rows_.erase(row);
  removed_.clear();
  for (const Slot partition : staged_partitions_) {
    if (!partitions_[partition] || !partitions_[partition]->empty()) continue;
    partitions_[partition].reset();
    partition_keys_.erase(partition);
  }
}

size_t SortedPartitions::bytes() const {
  return arena_.bytes() + rows_.bytes() + partition_keys_.bytes() + bytes_of(partitions_) +
         partition_keys_.size() * sizeof(Order);
}

void SortedPartitions::save(ByteWriter& out) const { out.put_rows(read(rows_.store().filled_slots())); }

void SortedPartitions::restore(ByteReader& in) {
  const Batch all = Batch::in_step(in.get_rows(), nullptr);
  stage(all);
  for (size_t row = 0; row < all.size(); ++row) apply(row, 1);
}

}  // namespace weir
