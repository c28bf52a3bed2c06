#include "executor/synopses/ranking.h"

namespace weir {

Ranking::Partition::Partition(Arena& arena, const Shape& shape)
    : rows(&arena), first{shape.first, rows.end(), -1}, end{shape.end, rows.end(), 1} {}

Ranking::Ranking(std::vector<Type> types, Shape shape) : shape_(std::move(shape)), rows_(std::move(types)) {}

Batch Ranking::apply(const Batch& batch) {
  const std::vector<Slot> partitions = partition_keys_.find_or_add(Keys(batch.rows, shape_.partition));
  const Keys keys(batch.rows, shape_.order);

  Selection added;
  for (size_t row = 0; row < batch.size(); ++row) {
    if (batch.diff_of(row) > 0 && !can_skip(partition_at(partitions[row]), keys[row])) added.push_back(row);
  }
  const std::vector<Slot> slots = rows_.insert(batch.rows, added);

  for (size_t row = 0, next = 0; row < batch.size(); ++row) {
    if (batch.diff_of(row) < 0) {
      remove(partition_at(partitions[row]), keys[row], batch.step_of(row));
    } else if (batch.diff_of(row) == kForget) {
      Partition& partition = partition_at(partitions[row]);
      while (!partition.rows.empty()) remove(partition, partition.rows.rbegin()->first, batch.step_of(row));
    } else if (next < added.size() && added[next] == row) {
      insert(partition_at(partitions[row]), keys[row], slots[next++], batch.step_of(row));
    }
  }
  Batch result = changes_.finish(rows_.store().read(changes_.rows), batch.timeline, batch.boundary);

  for (const Slot row : removed_) rows_.erase(row);
  removed_.clear();
  for (const Slot partition : partitions) {
    if (!partitions_[partition] || !partitions_[partition]->rows.empty()) continue;
    partitions_[partition].reset();
    partition_keys_.erase(partition);
  }
  return result;
}

void Ranking::clear() {
  for (Slot slot = 0; partition_keys_.size() > 0; ++slot) {
    if (!partitions_[slot]) continue;
    for (const auto& [key, row] : partitions_[slot]->rows) rows_.erase(row);
    partitions_[slot].reset();
    partition_keys_.erase(slot);
  }
}

Ranking::Partition& Ranking::partition_at(Slot slot) {
  if (slot >= partitions_.size()) partitions_.resize(slot + 1);
  if (!partitions_[slot]) partitions_[slot] = std::make_unique<Partition>(arena_, shape_);
  return *partitions_[slot];
}

bool Ranking::can_skip(const Partition& partition, std::string_view key) const {
  return !shape_.retracts && partition.rows.size() >= shape_.end && key >= partition.rows.rbegin()->first;
}

void Ranking::insert(Partition& partition, std::string_view key, Slot row, StepIndex step) {
  Order& rows = partition.rows;
  const auto added = rows.emplace(key, row);
  // The outer mark goes first, so that no row is removed from the result before it has been added.
  for (Mark* mark : {&partition.end, &partition.first}) {
    if (rows.size() <= mark->place) {
      changes_.add(row, mark->sign, step);
    } else if ((mark->next == rows.end() || key < mark->next->first) && --mark->next != added) {
      changes_.add(row, mark->sign, step);
      changes_.add(mark->next->second, static_cast<int8_t>(-mark->sign), step);
    }
  }
  if (!shape_.retracts && partition.end.next != rows.end()) {
    removed_.push_back(partition.end.next->second);
    partition.end.next = rows.erase(partition.end.next);
  }
}

void Ranking::remove(Partition& partition, std::string_view key, StepIndex step) {
  Order& rows = partition.rows;
  auto leaving = rows.upper_bound(key);
  WEIR_ASSERT(leaving != rows.begin() && std::prev(leaving)->first == key);
  --leaving;
  for (Mark* mark : {&partition.first, &partition.end}) {
    if (mark->next == leaving) {
      ++mark->next;
    } else if (mark->next == rows.end() || key < mark->next->first) {
      changes_.add(leaving->second, static_cast<int8_t>(-mark->sign), step);
      if (mark->next != rows.end()) changes_.add((mark->next++)->second, mark->sign, step);
    }
  }
  removed_.push_back(leaving->second);
  rows.erase(leaving);
}

size_t Ranking::bytes() const {
  return arena_.bytes() + rows_.bytes() + partition_keys_.bytes() + bytes_of(partitions_) +
         partition_keys_.size() * sizeof(Partition);
}

void Ranking::save(ByteWriter& out) const { out.put_rows(rows_.store().read(rows_.store().filled_slots())); }

void Ranking::restore(ByteReader& in) { apply(Batch::in_step(in.get_rows(), nullptr)); }

}  // namespace weir
