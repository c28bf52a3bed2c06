#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/error.h"

// All that storage asks of the system, so that a test can put a disk that fails in its place.
// Every call throws SqlError if it fails, with 53100 for a full disk. Any thread may make it.
namespace weir {

// A sync has failed. Nobody can then tell what is on the disk, since the system may have dropped what it
// could not write.
class SyncFailure final : public SqlError {
 public:
  explicit SyncFailure(SqlError error) : SqlError(std::move(error)) {}
};

class File {
 public:
  virtual ~File() = default;

  // Fills all of `bytes`, unless the file ends first. Returns how many it has read.
  virtual size_t read(uint64_t offset, std::span<char> bytes) = 0;
  virtual void write(uint64_t offset, std::string_view bytes) = 0;
  virtual void truncate(uint64_t size) = 0;
  // Takes room on the disk for later writes, and leaves the size as it is. Returns false if it cannot.
  virtual bool reserve(uint64_t offset, uint64_t bytes) = 0;
  // Makes the writes so far durable. Before it returns, a power cut may undo any part of them.
  virtual void sync() = 0;
  virtual uint64_t size() = 0;
};

// A directory, which is locked against other processes for as long as it is open.
class Folder {
 public:
  virtual ~Folder() = default;

  virtual std::vector<std::string> list() = 0;
  virtual std::unique_ptr<File> open(const std::string& name) = 0;
  // Creates a file, or empties it if it exists.
  virtual std::unique_ptr<File> create(const std::string& name) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // Does nothing if the file does not exist.
  virtual void remove(const std::string& name) = 0;
  // Makes `create`, `rename` and `remove` durable. Before it returns, a power cut may undo any of them.
  virtual void sync() = 0;
  virtual uint64_t free_bytes() = 0;
};

// Runs jobs in order, in the background. Its destructor waits for the running job, and drops the others.
class Worker {
 public:
  virtual ~Worker() = default;

  // `job` must not throw.
  virtual void post(std::function<void()> job) = 0;
  // Waits until every posted job has run.
  virtual void finish() = 0;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Makes the folder if there is none. Throws 55006 if it is locked.
  virtual std::unique_ptr<Folder> open_folder(const std::filesystem::path& path) = 0;
  virtual std::unique_ptr<Worker> start_worker() = 0;
};

// The operating system's files, with a thread for each worker.
std::shared_ptr<FileSystem> real_file_system();

}  // namespace weir
