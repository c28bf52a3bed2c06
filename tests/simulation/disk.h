#pragma once

#include <deque>
#include <map>
#include <optional>
#include <random>
#include <set>

#include "storage/file_system.h"

namespace weir::simulation {

using Random = std::mt19937_64;

// One folder in memory, which promises no more than POSIX does. Its workers run only when they are told to.
class Disk final : public FileSystem {
 public:
  static constexpr uint64_t kPlenty = uint64_t{1} << 40;  // of free bytes

  explicit Disk(uint64_t seed) : random_(seed) {}

  std::unique_ptr<Folder> open_folder(const std::filesystem::path& path) override;
  std::unique_ptr<Worker> start_worker() override;

  // Of any worker that has one. Returns false if none has.
  bool run_one_job();
  // The process that died is gone. After a power cut, any part of what it had not synced is too.
  void restart(bool has_lost_power);
  bool has_crashed() const { return changes_until_crash == 0; }
  void put(const std::string& name, std::string_view bytes);

  // The faults to come.
  std::optional<size_t> changes_until_crash;
  std::optional<size_t> syncs_until_failure;
  uint64_t free_bytes = kPlenty;
  bool can_reserve = true;
  // Syncs of files whose names start so, or with "folder" those of the folder, do nothing.
  std::optional<std::string> ignored_syncs;

 private:
  class SimulatedFile;
  class SimulatedFolder;
  class SimulatedWorker;

  struct Inode {
    std::string cached;
    std::string stored;
    std::set<size_t> dirty_sectors;
    uint64_t reserved = 0;  // it can grow so far without taking more room
  };
  using Names = std::map<std::string, std::shared_ptr<Inode>>;

  void change();
  // Returns whether to go on with it.
  bool begin_sync(const std::string& name);
  // The names change together. A null inode removes one.
  void set_names(const Names& changes);
  void lose_some_writes(Inode& inode);

  Random random_;
  Names cached_names_;
  Names stored_names_;
  std::vector<Names> unsynced_names_;
  std::vector<std::deque<std::function<void()>>*> queues_;
};

}  // namespace weir::simulation
