#include "executor/state/key_table.h"
#include "executor/windows/assigner.h"

// Count windows. Each opens with the first row that it will hold.
namespace weir {
namespace {

class CountWindows final : public WindowAssigner {
 public:
  CountWindows(const plan::ClosingWindow& window, const plan::Columns& input, int64_t ids_before)
      : key_(key_of(plan::indexes_of(input, window.partition))),
        size_(window.size),
        slide_(window.slide),
        windows_closed_(ids_before) {}

  void start_round(const Batch& round) override {
    partition_of_row_ = keys_.find_or_add(Keys(round.rows, key_));
    partitions_.resize(keys_.slot_end());
  }

  bool add(RowIndex row, const StepCursor& cursor, WindowScript& script) override {
    Partition& partition = partitions_[partition_of_row_[row]];
    const Time time = cursor.step().time;
    ++partition.rows;
    while ((partition.open + 1) * Int128{slide_} - size_ < partition.rows) open(partition, time);
    for (Slot slot = partition.oldest; slot != kNoSlot; slot = windows_[slot].newer)
      script.add(row, slot, cursor.index());
    if (partition.rows < slide_) return true;

    script.bound(partition.oldest, {++windows_closed_, windows_[partition.oldest].start, time});
    script.fire(partition.oldest, cursor.index());
    drop_oldest(partition, script);
    partition.rows = 0;
    return true;
  }

  void forget(RowIndex row, WindowScript& script) override {
    Partition& partition = partitions_[partition_of_row_[row]];
    while (partition.open > 0) drop_oldest(partition, script);
    partition.rows = 0;
  }

  void finish_round(const WindowScript& script) override {
    WindowAssigner::finish_round(script);
    for (const Slot slot : partition_of_row_) {
      if (partitions_[slot].rows == 0 && partitions_[slot].open == 0) keys_.erase(slot);
    }
  }

  size_t bytes() const override {
    return slots_.bytes() + keys_.bytes() + bytes_of(partitions_) + bytes_of(windows_);
  }

  void save(ByteWriter& out) const override {
    slots_.save(out);
    keys_.save(out);
    out.put_vector(partitions_);
    out.put_vector(windows_);
    out.put(windows_closed_);
  }

  void restore(ByteReader& in) override {
    slots_.restore(in);
    keys_.restore(in);
    partitions_ = in.get_vector<Partition>();
    windows_ = in.get_vector<Window>();
    windows_closed_ = in.get<int64_t>();
  }

 private:
  struct Partition {
    int64_t rows = 0;  // since its last window closed
    int64_t open = 0;
    Slot oldest = kNoSlot;
    Slot newest = kNoSlot;
  };

  struct Window {
    Time start = 0;
    Slot newer = kNoSlot;
    uint32_t padding = 0;  // so that saved bytes are all defined
  };

  void open(Partition& partition, Time start) {
    const Slot slot = slots_.take();
    windows_.resize(slots_.end());
    windows_[slot] = {start};
    (partition.open++ == 0 ? partition.oldest : windows_[partition.newest].newer) = slot;
    partition.newest = slot;
  }

  void drop_oldest(Partition& partition, WindowScript& script) {
    script.drop(partition.oldest);
    partition.oldest = windows_[partition.oldest].newer;
    --partition.open;
  }

  KeyLayout key_;
  int64_t size_;
  int64_t slide_;

  KeyTable keys_;
  std::vector<Partition> partitions_;
  std::vector<Window> windows_;
  int64_t windows_closed_;
  std::vector<Slot> partition_of_row_;
};

}  // namespace

std::unique_ptr<WindowAssigner> make_count_windows(const plan::Node& node, int64_t ids_before) {
  return std::make_unique<CountWindows>(*node.as<plan::ClosingWindow>(), node.input().columns, ids_before);
}

}  // namespace weir
