#include "connectors/file/open_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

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

FileStatus status_from(const struct stat& status) {
  return {status.st_ino, static_cast<uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

}  // namespace

std::optional<FileStatus> FileStatus::of(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status_from(status);
}

// Without O_NONBLOCK, opening a named pipe would wait for its other end.
OpenFile::OpenFile(const std::filesystem::path& real_path, Use use)
    : descriptor_(open(
          real_path.c_str(),
          (use == Use::Read ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY,
          DEFFILEMODE)) {
  if (descriptor_ < 0) throw system_error("open it");
  if (struct stat status{}; fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) return;
  close(descriptor_);
  throw SqlError(sqlstate::kWrongObjectType, "it is not a regular file")
      .with_hint(use == Use::Read ? "To read a folder's files, use a pattern such as 'folder/*.csv'." : "");
}

OpenFile::~OpenFile() { close(descriptor_); }

FileStatus OpenFile::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw system_error("read it");
  return status_from(status);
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
