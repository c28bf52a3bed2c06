#include <algorithm>
#include <deque>
#include <utility>

#include "common/limits.h"
#include "storage/log.h"

namespace weir {
namespace {

class PinnedReader final : public HistoryReader {
 public:
  explicit PinnedReader(std::deque<Batch> batches) : batches_(std::move(batches)) {}

  std::optional<Batch> next() override {
    if (batches_.empty()) return std::nullopt;
    Batch batch = std::move(batches_.front());
    batches_.pop_front();
    return batch;
  }

 private:
  std::deque<Batch> batches_;
};

class MemoryHistory final : public History {
 public:
  explicit MemoryHistory(Retention retention) : retention_(retention) {}

  void append(const Segment& segment, int64_t now) override {
    if (retention_.micros == 0) {
      trimmed_steps_ = segment.last_step;
      return;
    }
    push({segment, now, now});
    merge_small_tail();
    trim(now);
  }

  void trim(int64_t now) override {
    while (!entries_.empty() && (bytes_ > retention_.bytes || rows_ > retention_.rows ||
                                 now - entries_.front().last_arrival > retention_.micros)) {
      trimmed_steps_ = entries_.front().segment.last_step;
      forget(entries_.front());
      entries_.pop_front();
    }
  }

  std::unique_ptr<HistoryReader> read() const override {
    std::deque<Batch> batches;
    for (const Entry& entry : entries_) batches.push_back(entry.segment.batch);
    return std::make_unique<PinnedReader>(std::move(batches));
  }

  std::optional<Segment> segment_with(StepNumber step) const override {
    const auto found =
        std::ranges::lower_bound(entries_, step, {}, [](const Entry& e) { return e.segment.last_step; });
    if (step <= trimmed_steps_ || found == entries_.end()) return std::nullopt;
    return found->segment;
  }

  StepNumber trimmed_steps() const override { return trimmed_steps_; }
  size_t bytes() const override { return bytes_; }

 private:
  struct Entry {
    Segment segment;
    int64_t first_arrival;
    int64_t last_arrival;
  };

  void push(Entry entry) {
    Batch& batch = entry.segment.batch;
    batch.rows = batch.rows.detached();
    bytes_ += batch.bytes();
    rows_ += batch.size();
    entries_.push_back(std::move(entry));
  }

  void forget(const Entry& entry) {
    bytes_ -= entry.segment.batch.bytes();
    rows_ -= entry.segment.batch.size();
  }

  // Rows written one by one would cost far more as segments than as rows, to keep and to read.
  // A merged segment stays a small part of the retention, since it is trimmed whole.
  void merge_small_tail() {
    constexpr size_t kRun = 32;
    constexpr size_t kSmallSteps = 64;
    constexpr size_t kShare = 16;
    if (entries_.size() < kRun) return;
    const auto first = entries_.end() - kRun;
    if (entries_.back().last_arrival - first->first_arrival > retention_.micros / int64_t{kShare}) return;
    size_t steps = 0;
    size_t bytes = 0;
    const size_t newest_steps = entries_.back().segment.batch.timeline->size();
    for (auto entry = first; entry != entries_.end(); ++entry) {
      const size_t own_steps = entry->segment.batch.timeline->size();
      // Waiting for segments of like size keeps the copying to a few times for each row.
      if (own_steps > kSmallSteps || own_steps >= kRun * newest_steps) return;
      steps += own_steps;
      bytes += entry->segment.batch.bytes();
    }
    if (bytes > std::min(retention_.bytes / kShare, limits::kMiB) || steps > retention_.rows / kShare) return;

    std::vector<Batch> parts;
    for (auto entry = first; entry != entries_.end(); ++entry) {
      parts.push_back(entry->segment.batch);
      forget(*entry);
    }
    Entry merged{{concatenate(parts), first->segment.steps_before, entries_.back().segment.last_step},
                 first->first_arrival,
                 entries_.back().last_arrival};
    entries_.erase(first, entries_.end());
    push(std::move(merged));
    merge_small_tail();
  }

  Retention retention_;
  std::deque<Entry> entries_;
  StepNumber trimmed_steps_ = 0;
  size_t bytes_ = 0;
  size_t rows_ = 0;
};

class MemoryLog final : public Log {
 public:
  Position take_positions(size_t count) override { return std::exchange(next_, next_ + count); }

  std::unique_ptr<History> create_history(Retention retention) override {
    return std::make_unique<MemoryHistory>(retention);
  }

  Retention default_retention() const override {
    return {.micros = 7 * kMicrosPerDay, .bytes = 256 * limits::kMiB};
  }

 private:
  Position next_ = 1;
};

}  // namespace

std::unique_ptr<Log> make_memory_log() { return std::make_unique<MemoryLog>(); }

}  // namespace weir
