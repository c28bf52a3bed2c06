#pragma once

#include "engine/durability/checkpoint.h"

namespace weir {

// Copies a checkpoint, and all that it needs, into an empty folder. Destroying it stops the copy.
class Backup {
 public:
  // Throws if the folder cannot be made, or is not empty.
  Backup(DataFolder& source, const std::filesystem::path& path);
  Backup(const Backup&) = delete;
  Backup& operator=(const Backup&) = delete;
  ~Backup();

  // The checkpoint has just been done.
  void start(const Checkpoint& checkpoint);
  // Throws if it has failed.
  bool is_done() const;

  // A copy is marked as one until a server has started on it.
  static bool is_marked(const DataFolder& folder);
  static void unmark(const DataFolder& folder);

 private:
  struct Copy;

  DataFolder& source_;
  std::shared_ptr<Copy> copy_;
};

}  // namespace weir
