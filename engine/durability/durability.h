#pragma once

#include "engine/durability/checkpoint.h"
#include "engine/engine.h"
#include "engine/runtime/wakeups.h"
#include "storage/log.h"

namespace weir {

// Keeps a database in its folder: it feeds the log, decides when to take a checkpoint, and deletes what the
// last two have made needless.
class Durability {
 public:
  // Opens the folder, and checks its log.
  Durability(Database& database, const EngineOptions& options);

  void append(entry::Entry entry, Position last);
  void work();
  bool has_work() const;
  // Writers should wait.
  bool is_behind() const;
  bool has_room(size_t bytes);
  // Even a read can reject rows. On a full disk they may use only a little of the log's reserve.
  bool admits_rejected_rows(size_t bytes);
  // After it nothing is acknowledged, and the host is to stop.
  const DataFolder::Outcome& failure() const { return folder_.failure(); }

  // One is saved at a time, so these two are for when Database::can_begin_query. The first throws 53100 if
  // the disk is full.
  std::shared_ptr<const Checkpoint> start_checkpoint();
  std::shared_ptr<const Checkpoint> save_new_query(const ObjectPtr& object, Position at);
  bool is_saving() const { return saving_ != nullptr; }
  // The object is about to change in a way that a checkpoint cannot follow. One that needs it starts again.
  void let_go_of(const Object& object);
  bool has_unsaved_entries() const { return has_unsaved_entries_; }
  void stop();

  DataFolder& folder() { return folder_; }
  const Log& log() const { return log_; }
  BlockStore& blocks() { return blocks_; }

 private:
  friend class Recovery;

  // A checkpoint on the disk. The first of all is the empty database, which has no file.
  struct Kept {
    uint64_t number = 1;  // of its file, and of the log's that follows it
    Position position = 0;
  };

  void note_unsaved_entry();
  void watch_stalled_log();
  void conclude(const Checkpoint& checkpoint);
  void try_later(const SqlError& failure);
  void remove_all_before(Kept oldest);
  SavedCatalog describe_catalog(Position at, const std::vector<ObjectPtr>& objects);

  Database& database_;
  DataFolder folder_;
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
