#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "storage/file_system.h"

namespace weir {
namespace {

namespace fs = std::filesystem;

// Data may be as private as the passwords beside it.
constexpr mode_t kFileMode = 0600;
constexpr mode_t kFolderMode = 0700;

SqlError system_error(std::string_view verb, const fs::path& path) {
  const int code = errno;
  return SqlError(code == ENOSPC || code == EDQUOT ? sqlstate::kDiskFull : sqlstate::kIoError,
                  "could not {} \"{}\": {}", verb, path.string(), std::generic_category().message(code));
}

// An open file or folder.
class Opened {
 public:
  Opened(fs::path opened, int flags)
      : path(std::move(opened)), number(open(path.c_str(), flags | O_CLOEXEC, kFileMode)) {
    check(number, "open");
  }
  Opened(const Opened&) = delete;
  Opened& operator=(const Opened&) = delete;
  ~Opened() { close(number); }

  size_t check(ssize_t result, std::string_view verb) const {
    if (result < 0) throw system_error(verb, path);
    return result;
  }
  void sync(int (*call)(int)) const {
    if (call(number) != 0) throw SyncFailure(system_error("sync", path));
  }

  const fs::path path;
  const int number;
};

class RealFile final : public File {
 public:
  RealFile(const fs::path& path, int flags) : file_(path, O_RDWR | flags) {}

  size_t read(uint64_t offset, std::span<char> bytes) override {
    size_t done = 0;
    for (size_t count = 1; count > 0 && done < bytes.size(); done += count)
      count = file_.check(pread(file_.number, &bytes[done], bytes.size() - done, offset + done), "read");
    return done;
  }

  void write(uint64_t offset, std::string_view bytes) override {
    for (size_t done = 0; done < bytes.size();)
      done += file_.check(pwrite(file_.number, &bytes[done], bytes.size() - done, offset + done), "write");
  }

  void truncate(uint64_t size) override { file_.check(ftruncate(file_.number, size), "truncate"); }
  bool reserve(uint64_t offset, uint64_t bytes) override {
    return fallocate(file_.number, FALLOC_FL_KEEP_SIZE, offset, bytes) == 0;
  }
  void sync() override { file_.sync(fdatasync); }
  uint64_t size() override { return file_.check(lseek(file_.number, 0, SEEK_END), "measure"); }

 private:
  Opened file_;
};

class RealFolder final : public Folder {
 public:
  explicit RealFolder(const fs::path& path) : folder_(path, O_RDONLY | O_DIRECTORY) {
    if (flock(folder_.number, LOCK_EX | LOCK_NB) == 0) return;
    if (errno != EWOULDBLOCK) throw system_error("lock", path);
    throw SqlError(sqlstate::kObjectInUse, "the data folder \"{}\" is locked: it is in use", path.string())
        .with_hint("Connect to the server that has it open, or stop that first.");
  }

  std::vector<std::string> list() override {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path))
      names.push_back(entry.path().filename());
    return names;
  }

  std::unique_ptr<File> open(const std::string& name) override {
    return std::make_unique<RealFile>(folder_.path / name, 0);
  }
  std::unique_ptr<File> create(const std::string& name) override {
    return std::make_unique<RealFile>(folder_.path / name, O_CREAT | O_TRUNC);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (renameat(folder_.number, from.c_str(), folder_.number, to.c_str()) != 0)
      throw system_error("rename", folder_.path / from);
  }

  void remove(const std::string& name) override {
    if (unlinkat(folder_.number, name.c_str(), 0) != 0 && errno != ENOENT)
      throw system_error("remove", folder_.path / name);
  }

  void sync() override { folder_.sync(fsync); }

  uint64_t free_bytes() override {
    struct statvfs disk{};
    folder_.check(fstatvfs(folder_.number, &disk), "measure the disk of");
    return disk.f_bavail * disk.f_frsize;
  }

 private:
  Opened folder_;
};

class ThreadWorker final : public Worker {
 public:
  void post(std::function<void()> job) override {
    {
      const std::scoped_lock lock(mutex_);
      jobs_.push_back(std::move(job));
    }
    has_changed_.notify_all();
  }

  void finish() override {
    std::unique_lock lock(mutex_);
    has_changed_.wait(lock, [&] { return jobs_.empty(); });
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_changed_.wait(lock, stop, [&] { return !jobs_.empty(); }) && !stop.stop_requested()) {
      std::function<void()> job = std::move(jobs_.front());
      lock.unlock();
      std::exchange(job, nullptr)();
      lock.lock();
      jobs_.pop_front();
      if (jobs_.empty()) has_changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  std::deque<std::function<void()>> jobs_;  // the running job stays first until it ends
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

// Each new folder is synced into its parent, or a power cut could take all that is in it.
void make_folders(const fs::path& path) {
  if (fs::exists(path)) return;
  make_folders(path.parent_path());
  if (mkdir(path.c_str(), kFolderMode) != 0 && errno != EEXIST) throw system_error("make the folder", path);
  Opened(path.parent_path(), O_RDONLY).sync(fsync);
}

class RealFileSystem final : public FileSystem {
 public:
  std::unique_ptr<Folder> open_folder(const fs::path& path) override {
    make_folders(fs::absolute(path));
    return std::make_unique<RealFolder>(path);
  }
  std::unique_ptr<Worker> start_worker() override { return std::make_unique<ThreadWorker>(); }
};

}  // namespace

std::shared_ptr<FileSystem> real_file_system() { return std::make_shared<RealFileSystem>(); }

}  // namespace weir
