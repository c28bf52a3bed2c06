#include "executor/state/row_builder.h"
#include "executor/windows/keyed_assigner.h"

// Count windows. Each opens with the first row that it will hold.
namespace weir {
namespace {

class CountWindows final : public KeyedAssigner {
 public:
  CountWindows(const plan::Node& node, const plan::ClosingWindow& window, int64_t ids_before)
      : KeyedAssigner(node, ids_before), size_(window.size), slide_(window.slide) {}

  void start_round(const Batch& round) override {
    partition_of_row_ = partitions_.find_or_add(Keys(round.rows, key_));
    states_.resize(partitions_.slot_end());
  }

  bool add(RowIndex row, const StepCursor& cursor, WindowScript& script) override {
    Partition& partition = states_[partition_of_row_[row]];
    const Time time = cursor.step().time;
    ++partition.rows;
    while ((partition.open + 1) * Int128{slide_} - size_ < partition.rows) open(partition_of_row_[row], time);
    for (Slot slot = partition.oldest; slot != kNoSlot; slot = windows_[slot].newer)
      script.add(row, slot, cursor.index());
    if (partition.rows < slide_) return true;

    script.bound(partition.oldest, {next_id(), windows_[partition.oldest].start, time});
    script.fire(partition.oldest, cursor.index());
    drop_oldest(partition, script);
    partition.rows = 0;
    return true;
  }

  void forget(RowIndex row, WindowScript& script) override {
    Partition& partition = states_[partition_of_row_[row]];
    while (partition.open > 0) drop_oldest(partition, script);
    partition.rows = 0;
  }

  void finish_round(const WindowScript& script) override {
    WindowAssigner::finish_round(script);
    for (const Slot slot : partition_of_row_) {
      if (states_[slot].rows == 0 && states_[slot].open == 0) partitions_.erase(slot);
    }
  }

  size_t bytes() const override {
    return slots_.bytes() + partitions_.bytes() + bytes_of(states_) + bytes_of(windows_);
  }

  StateTables tables() override { return {ids_table(), rows_table(), windows_table()}; }
  // A count window has no bounds until it closes.
  WindowBounds bounds_of(Slot /*window*/) const override { return {}; }

 private:
  struct Partition {
    int64_t rows = 0;  // since its last window closed
    int64_t open = 0;
    Slot oldest = kNoSlot;
    Slot newest = kNoSlot;
  };

  struct Window {
    Time start = 0;
    int64_t number = 0;  // one more than that of the partition's open window before it
    Slot partition = kNoSlot;
    Slot newer = kNoSlot;
  };

  Name name_of(Slot window) const override { return {windows_[window].partition, windows_[window].number}; }

  // Columns: a partition's keys, and its number of rows since its last window closed.
  StateTable rows_table() {
    StateTable table = partition_table("partitions", {TypeId::BigInt});
    table.save = [this](const StateTable::Write& write) {
      in_parts(partitions_.slots(), [&](std::span<const Slot> part) {
        write(followed_by(keys_of(part),
                          {column_of_each(part, [&](Slot slot) { return states_[slot].rows; })}));
      });
    };
    table.restore = [this](const Rows& part) {
      const std::vector<Slot> slots = restore_partitions(part);
      states_.resize(partitions_.slot_end());
      for (size_t row = 0; row < part.count; ++row)
        states_[slots[row]].rows = RowReader(part, row, key_.size()).next();
    };
    return table;
  }

  // Columns: an open window's name, and its start. Those of a partition come oldest first.
  StateTable windows_table() {
    StateTable table = partition_table("windows", {TypeId::BigInt, TypeId::BigInt});
    table.save = [this](const StateTable::Write& write) {
      std::vector<Slot> all;
      for (const Partition& partition : states_) {
        for (Slot slot = partition.oldest; slot != kNoSlot; slot = windows_[slot].newer) all.push_back(slot);
      }
      in_parts(all, [&](std::span<const Slot> part) {
        write(followed_by(names_of(part),
                          {column_of_each(part, [&](Slot slot) { return windows_[slot].start; })}));
      });
    };
    table.restore = [this](const Rows& part) {
      const std::vector<Slot> slots = restore_partitions(part);
      states_.resize(partitions_.slot_end());
      for (size_t row = 0; row < part.count; ++row) {
        RowReader in(part, row, key_.size());
        const int64_t number = in.next();
        open(slots[row], in.next());
        windows_[states_[slots[row]].newest].number = number;
        note_restored(states_[slots[row]].newest);
      }
    };
    return table;
  }

  void open(Slot key, Time start) {
    Partition& partition = states_[key];
    const Slot slot = slots_.take();
    windows_.resize(slots_.end());
    windows_[slot] = {start, partition.open == 0 ? 0 : windows_[partition.newest].number + 1, key};
    (partition.open++ == 0 ? partition.oldest : windows_[partition.newest].newer) = slot;
    partition.newest = slot;
  }

  void drop_oldest(Partition& partition, WindowScript& script) {
    script.drop(partition.oldest);
    partition.oldest = windows_[partition.oldest].newer;
    --partition.open;
  }

  int64_t size_;
  int64_t slide_;

  std::vector<Partition> states_;  // for each partition
  std::vector<Window> windows_;
  std::vector<Slot> partition_of_row_;
};

}  // namespace

std::unique_ptr<WindowAssigner> make_count_windows(const plan::Node& node, int64_t ids_before) {
  return std::make_unique<CountWindows>(node, *node.as<plan::ClosingWindow>(), ids_before);
}

}  // namespace weir
