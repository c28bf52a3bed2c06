#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "storage/file_system.h"

namespace weir {

// Of the folder, and of every file that is written to it. A change needs a way to open the older ones.
inline constexpr uint32_t kFormatVersion = 2;

enum class FileKind : uint8_t { Log, Checkpoint, Created, History };

struct FileName {
  static std::optional<FileName> parse(std::string_view text);
  // Such as "log-000000000007".
  std::string text() const;

  FileKind kind;
  uint64_t number;
};

// A file appears under its own name only once it is whole. Until then it has this one.
std::string unfinished_name(const std::string& name);
// Says that a folder is Weir's, and in which format.
void write_format_file(Folder& folder);

// The folder that --data names, and the workers that write to it so that the host's thread never waits.
class DataFolder {
 public:
  // Each has a worker, so that a long job of one kind does not delay the others.
  enum class Duty : uint8_t { Log, History, Checkpoint, Backup, Housekeeping };
  using Outcome = std::optional<SqlError>;

  struct Options {
    std::filesystem::path path;
    std::shared_ptr<FileSystem> file_system;
    std::function<uint64_t()> new_salt;
    std::function<void()> wake;                    // a worker calls it when there is news for the host
    std::function<void(std::string_view)> report;  // for the server's log
  };

  // Throws if the folder is in use, or is of a newer format. One of an older format is left as it is.
  explicit DataFolder(Options options);

  // Reads the number in the format file.
  uint64_t format() const;

  // Any thread may call these.
  Folder& files() const { return *files_; }
  FileSystem& file_system() const { return *options_.file_system; }
  const std::filesystem::path& path() const { return options_.path; }
  std::string path_of(FileName name) const { return options_.path / name.text(); }
  // In ascending order.
  std::vector<uint64_t> numbers_of(FileKind kind) const;
  // The disk's last bytes are for the log, without which all must stop.
  bool is_nearly_full() const;
  // Throws 53100 if the disk is nearly full.
  void spare_room_for_log() const;

  uint64_t new_salt() const { return options_.new_salt(); }
  void report(std::string_view message) const { options_.report(message); }

  // `then` is called on the host's thread, with the error that the job threw, if any.
  void run(Duty duty, std::function<void()> job, std::function<void(const Outcome&)> then);
  void remove_later(FileName name);
  bool has_news() const { return has_news_; }
  void take_news();
  void finish_jobs();
  void stop_workers() { workers_ = {}; }

  // Records a failure of the disk. No later write is taken to be durable.
  void fail(const SqlError& error);
  const Outcome& failure() const { return failure_; }

 private:
  void check_format() const;

  Options options_;
  std::unique_ptr<Folder> files_;
  Outcome failure_;
  std::mutex mutex_;
  std::vector<std::function<void()>> news_;
  std::atomic<bool> has_news_ = false;
  std::array<std::unique_ptr<Worker>, 5> workers_;
};

}  // namespace weir
