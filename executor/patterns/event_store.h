#pragma once

#include <string>
#include <vector>

#include "executor/state/prefetch.h"
#include "executor/state/row_store.h"

namespace weir {

// The events of one stream that partial matches have taken. Each is stored once, however many share it, with
// its comparands: the values that later steps compare with, as keys, which are empty for NULL.
class EventStore final : public Synopsis {
 public:
  EventStore(std::vector<Type> types, size_t comparands) : rows_(std::move(types)), width_(comparands) {}

  // Stores some rows as events. Those that no match has taken by `finish_round` are freed then.
  std::vector<Slot> insert(const Rows& rows, std::span<const RowIndex> picks);
  // Stores events that restored matches are about to hold.
  std::vector<Slot> insert_unheld(const Rows& rows, std::span<const RowIndex> picks);
  void set_comparand(Slot event, size_t which, std::string_view key);
  std::string_view comparand(Slot event, size_t which) const { return comparands_[event * width_ + which]; }
  Rows read(std::span<const Slot> events) const { return rows_.store().read(events); }
  Rows read(std::span<const Slot> events, std::span<const size_t> columns) const {
    return rows_.store().read(events, columns);
  }

  void prefetch_event(Slot event) const {
    prefetch(comparands_.data() + event * width_, width_);
    prefetch(&holders_[event]);
  }

  size_t slot_end() const { return rows_.slot_end(); }
  void hold(Slot event) { ++holders_[event]; }
  void release(Slot event) {
    if (--holders_[event] == 0) erase(event);
  }
  void finish_round();

  size_t bytes() const override;

 private:
  void erase(Slot event);

  RowPool rows_;
  size_t width_;
  std::vector<uint32_t> holders_;
  std::vector<std::string> comparands_;
  size_t comparand_bytes_ = 0;
  std::vector<Slot> inserted_;
};

}  // namespace weir
