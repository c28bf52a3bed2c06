#pragma once

#include "engine/entries/entry.h"
#include "storage/blocks.h"

namespace weir {

// What the rest of the engine asks of the disk. This class itself is for a database that has none.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  virtual void append(const entry::Entry& /*entry*/) {}
  // The last position that is to go to the disk, and the last that is there.
  virtual Position logged_through() const { return 0; }
  virtual Position synced_through() const { return 0; }
  // Whether writers should wait for the disk.
  virtual bool is_behind() const { return false; }
  virtual bool has_room(size_t /*bytes*/) { return true; }
  // Even a read can reject rows. On a full disk they may use only a little of the log's reserve.
  virtual bool admits_rejected_rows(size_t /*bytes*/) { return true; }
  // Where history and waiting rounds go; null if they stay in memory.
  virtual BlockStore* blocks() { return nullptr; }
  // The object is about to change in a way that a checkpoint cannot follow. One that needs it starts again.
  virtual void before_change(ObjectId /*object*/) {}
};

}  // namespace weir
