#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "storage/blocks.h"

namespace weir {

// Counts an object's steps that have rows, from 1.
using StepNumber = int64_t;

// Whole rounds of one object's steps.
struct Segment {
  Batch batch;
  StepNumber steps_before = 0;
  StepNumber last_step = 0;
};

// What a history keeps. The oldest segments go first, whole.
struct Retention {
  int64_t micros = INT64_MAX;  // of arrival time
  size_t bytes = SIZE_MAX;     // as they are in memory
  size_t rows = SIZE_MAX;
  bool has_default_bytes = false;
};

// What is known of the rows that a history has dropped.
struct Trimmed {
  static auto fields(auto& self) { return std::tie(self.latest, self.last_at, self.arrival_cut_for_size); }

  Time latest = kNoTime;                   // of their times
  int64_t last_at = kNoTime;               // by the server's clock
  int64_t arrival_cut_for_size = kNoTime;  // of the last that had not expired
};

// One pass over the steps of a stream, oldest first.
class HistoryReader {
 public:
  virtual ~HistoryReader() = default;

  // Whole rounds, or nothing at the end.
  virtual std::optional<Batch> next() = 0;
};

// Writes state as it was when this was made. Any thread may call it.
using SaveState = std::function<void(ByteWriter& out, NamedFiles& named)>;

// The retained steps of one stream or view. With a store, all but the newest are on the disk.
class History {
 public:
  // What a reader needs. It may be given more.
  struct Wanted {
    ColumnFilter columns;
    Time earliest = kNoTime;
    Time latest = kEndOfTime;
  };

  explicit History(BlockStore* store) : store_(store) {}

  void set_retention(Retention retention, int64_t now);
  void append(const Segment& segment, int64_t now);
  void trim(int64_t now);
  // Drops the segments that hold no later step.
  void trim_through(StepNumber step);
  void clear();

  // Gives what is retained now, whatever is appended or trimmed later.
  std::unique_ptr<HistoryReader> read(Wanted wanted) const;
  // The segment that holds a step, unless that has been trimmed or is yet to come.
  std::optional<Segment> segment_with(StepNumber step) const;

  StepNumber trimmed_steps() const { return trimmed_steps_; }
  const Trimmed& trimmed() const { return trimmed_; }
  // Whether it lacks rows that it should have by their age, only because of a limit that nobody chose.
  bool is_cut_by_default(int64_t now) const;
  size_t bytes() const { return bytes_; }
  bool is_on_disk() const { return store_ != nullptr; }

  // These leave out `trimmed`.
  SaveState capture() const;
  void restore(ByteReader& in, NamedFiles& named);
  void restore(const Trimmed& trimmed) { trimmed_ = trimmed; }

 private:
  struct Summary {
    StepNumber steps_before;
    StepNumber last_step;
    int64_t first_arrival;
    int64_t last_arrival;
    uint64_t rows;
    uint64_t bytes;
    Time earliest = kNoTime;  // of its rows, once it is sealed
    Time latest = kEndOfTime;
  };

  struct Entry {
    const Batch& batch() const { return std::get<Batch>(block->content); }

    Summary summary;
    BlockPtr block;
  };

  static Entry make_entry(Segment segment, int64_t first_arrival, int64_t last_arrival);
  static Entry merged(std::span<const Entry> run);
  bool can_merge(std::span<const Entry> run) const;
  void count(const Entry& entry, int64_t sign);
  void drop_oldest();
  void merge_small_tail();
  void seal_tail();

  BlockStore* store_;
  BlockStore::Shelf shelf_;
  Retention retention_;
  int64_t retention_set_at_ = kNoTime;
  Trimmed trimmed_;
  std::deque<Entry> sealed_;
  std::vector<Entry> tail_;  // the newest, which are in memory and may yet be merged
  size_t tail_bytes_ = 0;
  StepNumber trimmed_steps_ = 0;
  size_t bytes_ = 0;
  size_t rows_ = 0;
};

}  // namespace weir
