#pragma once

#include "common/columns/timeline.h"
#include "storage/records.h"

namespace weir {

// The log on disk: a numbered file for each stretch between checkpoints.
//
// Entries are written in groups, each with one sync, on a worker's thread. After a crash a group is there
// whole or not at all, and what the host appends between two calls of `submit` is in one group.
//
// The log reserves room beyond its end, for the small entries that must be made even if another program has
// filled the disk. If a write still finds no room, the log stalls until `retry`.
class Log {
 public:
  // Checks every file from `first_file` on, and cuts off a torn tail. Throws for any other damage.
  Log(DataFolder& folder, uint64_t first_file);

  // Calls `apply` for each entry that the log held when it was opened.
  void replay(const GetBytes& apply);

  // `last` is the entry's last position, and `bytes` the memory that it holds. Any thread may run `put`.
  void append(Position last, size_t bytes, PutBytes put);
  // Later entries go to a new file, whose number this returns.
  uint64_t start_file(Position last);
  // Hands the appended entries to the worker, to be written and synced.
  void submit();
  bool is_stalled() const { return synced_.is_stalled; }
  void retry();

  bool has_unsubmitted() const { return !unsubmitted_.empty(); }
  Position appended_through() const { return appended_through_; }
  Position synced_through() const { return synced_.through; }
  size_t unsynced_bytes() const { return unsynced_bytes_; }
  // The last file that has been synced, and how much of it.
  uint64_t synced_file() const { return synced_.file; }
  uint64_t synced_size() const { return synced_.size; }

 private:
  struct Entry {
    Position last;
    size_t bytes;
    PutBytes put;       // none for the start of a file
    uint64_t salt = 0;  // of that file
  };

  struct Progress {
    Position through = 0;
    uint64_t file = 0;
    uint64_t size = 0;
    size_t bytes = 0;  // of the entries just written
    bool is_stalled = false;
  };

  // Cuts a file off after its last whole group. Returns where that is, and whether another file follows.
  std::pair<uint64_t, bool> mend(RecordReader& reader, uint64_t number);

  void start_writing();

  // The functions from here on run on the worker's thread, or in the constructor.
  Progress write_submitted();
  void write_group(std::span<const Entry> entries);
  void move_to_next_file(uint64_t salt);
  void create_file(uint64_t number, uint64_t salt);
  void open_writer(uint64_t number, uint64_t salt, uint64_t offset);
  // Returns false if the disk is full, and then the writer is back where it was.
  bool try_writing(const std::function<void()>& write);
  void reserve_room();

  DataFolder& folder_;
  uint64_t first_file_;
  std::vector<uint64_t> sizes_;  // of the files that the log had when it was opened
  uint64_t last_file_;
  std::vector<Entry> unsubmitted_;
  Position appended_through_ = 0;
  size_t unsynced_bytes_ = 0;
  Progress synced_;

  std::mutex mutex_;
  std::vector<Entry> submitted_;

  std::optional<RecordWriter> writer_;  // none after a failure
  uint64_t writer_file_ = 0;
  uint64_t writer_salt_ = 0;
  Position written_through_ = 0;
  uint64_t prewritten_ = 0;
  uint64_t reserved_ = 0;
};

}  // namespace weir
