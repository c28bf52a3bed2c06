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
  uint32_t layout = 0;  // which columns its rows have, as its owner counts them
};

// What a history keeps. The oldest segments go first, whole.
struct Retention {
  int64_t micros = INT64_MAX;  // of arrival time
  size_t bytes = SIZE_MAX;     // as they are in memory
  size_t rows = SIZE_MAX;
  bool has_default_age = false;
  bool has_default_bytes = false;
};

// What is known of the rows that a history has dropped.
struct Trimmed {
  static void fields(auto& self, auto&& field) {
    field(1, self.latest), field(2, self.last_at), field(3, self.arrival_cut_for_size),
        field(4, self.has_expired_rows);
  }

  Time latest = kNoTime;                   // of their times
  int64_t last_at = kNoTime;               // by the server's clock
  int64_t arrival_cut_for_size = kNoTime;  // of the last that had not expired
  bool has_expired_rows = false;
};

// One pass over the steps of a stream, oldest first.
class HistoryReader {
 public:
  virtual ~HistoryReader() = default;

  // Whole rounds, or nothing at the end.
  virtual std::optional<Batch> next() = 0;
};

// What a history knows of a segment without reading it.
struct SegmentSummary {
  static void fields(auto& self, auto&& field) {
    field(1, self.steps_before), field(2, self.last_step), field(3, self.first_arrival);
    field(4, self.last_arrival), field(5, self.rows), field(6, self.bytes), field(7, self.layout);
    field(8, self.earliest), field(9, self.latest);
  }

  StepNumber steps_before = 0;
  StepNumber last_step = 0;
  int64_t first_arrival = 0;
  int64_t last_arrival = 0;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  uint32_t layout = 0;
  Time earliest = kNoTime;  // of its rows, once it is sealed
  Time latest = kEndOfTime;
};

struct SavedHistory {
  static void fields(auto& self, auto&& field) {
    field(1, self.trimmed_steps), field(2, self.trimmed), field(3, self.sealed), field(4, self.segments);
  }

  StepNumber trimmed_steps = 0;
  Trimmed trimmed;
  uint64_t sealed = 0;  // so many of the first segments
  std::vector<std::pair<SegmentSummary, SavedBlock>> segments;
};

// The retained steps of one stream or view. With a store, all but the newest are on the disk.
class History {
 public:
  // What a reader needs. It may be given more.
  struct Wanted {
    std::function<bool(uint32_t layout, size_t column)> columns;
    std::function<Rows(uint32_t layout, Rows rows)> shape;  // what it makes of each segment's rows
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
  bool is_cut_by_default_size(int64_t now) const;
  // Whether rows have expired, and nobody has chosen how long it keeps them.
  bool is_cut_by_default_age() const { return retention_.has_default_age && trimmed_.has_expired_rows; }
  size_t bytes() const { return bytes_; }
  bool is_on_disk() const { return store_ != nullptr; }

  SavedHistory save(NamedFiles& named) const;
  void restore(const SavedHistory& saved, NamedFiles& named);

 private:
  using Summary = SegmentSummary;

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
  BlockStore::OpenFile open_file_;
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
