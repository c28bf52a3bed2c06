#include "connectors/file/open_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <memory>
#include <thread>

#include "common/error.h"

namespace weir {
namespace {

SqlError system_error(std::string_view action) {
  const int number = errno;
  const sqlstate::Code code = number == EACCES   ? sqlstate::kInsufficientPrivilege
                              : number == ENOSPC ? sqlstate::kDiskFull
                              : number == ENOENT ? sqlstate::kUndefinedFile
                                                 : sqlstate::kIoError;
  return {code, "could not {}: {}", action, std::generic_category().message(number)};
}

int64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

// Nothing if the call fails, or it is no regular file.
std::optional<FileStatus> status_at(int descriptor, const char* path, int flags) {
  struct statx status{};
  if (statx(descriptor, path, flags, STATX_BASIC_STATS | STATX_BTIME, &status) != 0 ||
      !S_ISREG(status.stx_mode))
    return std::nullopt;
  const auto nanoseconds = [](statx_timestamp time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; };
  return FileStatus{status.stx_ino, status.stx_size, nanoseconds(status.stx_mtime),
                    (status.stx_mask & STATX_BTIME) != 0 ? nanoseconds(status.stx_btime) : 0};
}

}  // namespace

std::optional<FileStatus> FileStatus::of(const std::filesystem::path& path) {
  return status_at(AT_FDCWD, path.c_str(), 0);
}

int64_t file_time_now() { return read_clock(CLOCK_REALTIME); }

int64_t file_time_boundary() {
  constexpr int kMostWaits = 50;  // in case the clock is set back meanwhile
  const int64_t boundary = file_time_now();
  for (int waits = 0; waits < kMostWaits && read_clock(CLOCK_REALTIME_COARSE) < boundary; ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return boundary;
}

// Without O_NONBLOCK, opening a named pipe would wait for its other end.
OpenFile::OpenFile(const std::filesystem::path& real_path, Use use)
    : descriptor_(open(
          real_path.c_str(),
          (use == Use::Read ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY,
          DEFFILEMODE)) {
  if (descriptor_ < 0) throw system_error("open it");
  if (status_at(descriptor_, "", AT_EMPTY_PATH)) return;
  close(descriptor_);
  throw SqlError(sqlstate::kWrongObjectType, "it is not a regular file")
      .with_hint(use == Use::Read ? "To read a folder's files, use a pattern such as 'folder/*.csv'." : "");
}

OpenFile::~OpenFile() { close(descriptor_); }

FileStatus OpenFile::status() const {
  const std::optional<FileStatus> status = status_at(descriptor_, "", AT_EMPTY_PATH);
  if (!status) throw system_error("read it");
  return *status;
}

size_t OpenFile::read_at(uint64_t offset, std::span<char> out) const {
  const ssize_t count = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
  if (count < 0) throw system_error("read it");
  return count;
}

std::string OpenFile::read_at(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(read_at(offset, bytes));
  return bytes;
}

void OpenFile::write_at(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) throw system_error("write to it");
    offset += count;
    bytes.remove_prefix(count);
  }
}

void OpenFile::sync() const {
  if (fdatasync(descriptor_) != 0) throw system_error("sync it");
}

bool OpenFile::try_lock() const { return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void sync_folder_of(const std::filesystem::path& real_path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(real_path.parent_path().c_str()), closedir);
  if (!folder || fsync(dirfd(folder.get())) != 0) throw system_error("sync its folder");
}

}  // namespace weir
