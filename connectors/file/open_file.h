#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weir {

struct FileStatus {
  // Returns nothing unless the path names a regular file.
  static std::optional<FileStatus> of(const std::filesystem::path& path);
  bool operator==(const FileStatus&) const = default;

  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t changed_at = 0;  // in nanoseconds
  int64_t born_at = 0;     // 0 if the file system does not say
};

// The time, in nanoseconds as a file's is.
int64_t file_time_now();
// A time that parts the files changed before this call from those changed after it. The clock that stamps
// files is coarse, so this waits for its next tick.
int64_t file_time_boundary();

// A regular file. Each call throws SqlError if it fails, with a message that does not name the file.
class OpenFile {
 public:
  enum class Use : uint8_t { Read, Write };

  // To be written, it is made if it is not there.
  OpenFile(const std::filesystem::path& real_path, Use use);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  FileStatus status() const;
  // The two forms of `read_at` give less only at the end of the file.
  size_t read_at(uint64_t offset, std::span<char> out) const;
  std::string read_at(uint64_t offset, size_t size) const;

  void write_at(uint64_t offset, std::string_view bytes) const;
  void sync() const;
  // Against any other that asks, for as long as it is open.
  bool try_lock() const;

 private:
  int descriptor_;
};

// Makes the name of a new file survive a power cut.
void sync_folder_of(const std::filesystem::path& real_path);

}  // namespace weir
