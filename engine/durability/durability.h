#pragma once

#include "engine/durability/checkpoint.h"
#include "engine/writer/writer.h"

namespace weir {

// Keeps a database in its folder: it feeds the log, decides when to take a checkpoint, and deletes what the
// last two have made needless.
class Durability final : public Storage {
 public:
  // A checkpoint on the disk. The first of all is the empty database, which has no file.
  struct Kept {
    uint64_t number = 1;  // of its file, and of the log's that follows it
    Position position = 0;
  };

  // Checks the folder's log.
  Durability(Runtime& runtime, DataFolder& folder);

  // For recovery: where it is to start, and the history that a file that it reads turns out to name.
  Kept& newest() { return newest_; }
  NamedFiles& files_named_at(Position position) { return pinned_.emplace(position, NamedFiles())->second; }
  // From now on it takes checkpoints.
  void start(Writer& writer, bool has_unsaved_entries);

  void append(const entry::Entry& entry) override;
  Position logged_through() const override { return log_.appended_through(); }
  Position synced_through() const override { return log_.synced_through(); }
  bool is_behind() const override;
  bool has_room(size_t bytes) override;
  bool admits_rejected_rows(size_t bytes) override;
  BlockStore* blocks() override { return &blocks_; }
  void before_change(ObjectId object) override;

  void work();
  bool has_work() const;
  // After it nothing is acknowledged, and the host is to stop.
  const DataFolder::Outcome& failure() const { return folder_.failure(); }

  // One file is saved at a time, so the next two are for when this is true.
  bool is_free() const { return !saving_ && !writer_->machine.is_prepared(); }
  // Throws 53100 if the disk is full.
  std::shared_ptr<const Checkpoint> start_checkpoint();
  // For the Prepare at that position, at which their queries are held.
  std::shared_ptr<const Checkpoint> save_drafts(const std::vector<ObjectPtr>& drafts, Position at);
  bool has_unsaved_entries() const { return has_unsaved_entries_; }
  void stop();

  DataFolder& folder() { return folder_; }
  Log& log() { return log_; }

 private:
  void note_unsaved_entry();
  void watch_stalled_log();
  void conclude(const Checkpoint& checkpoint);
  void try_later(const SqlError& failure);
  void remove_all_before(Kept oldest);

  Runtime& runtime_;
  DataFolder& folder_;
  Writer* writer_ = nullptr;
  Kept newest_;
  Log log_;
  BlockStore blocks_;
  std::multimap<Position, NamedFiles> pinned_;  // by the position of the file that names them
  std::shared_ptr<Checkpoint> saving_;
  bool saving_is_new_ = false;

  bool has_unsaved_entries_ = false;
  int wanted_checkpoints_ = 0;
  bool has_made_room_ = false;  // as far as checkpoints can, since the last entry
  int64_t not_before_ = 0;      // after a failure
  Alarm alarm_;
  std::optional<uint64_t> free_at_stall_;  // of the log, until it has written all
  Alarm retry_alarm_;
  size_t rejected_while_full_ = 0;  // in bytes
};

}  // namespace weir
