#include "engine/durability/backup.h"

#include <algorithm>

#include "common/limits.h"
#include "storage/records.h"

namespace weir {
namespace {

constexpr const char* kBackupMark = "is-backup";

}  // namespace

struct Backup::Copy {
  void copy(File& from, FileName name, uint64_t size) const {
    constexpr uint64_t kPartBytes = 4 * limits::kMiB;
    const std::unique_ptr<File> to = target->create(name.text());
    std::string bytes;
    for (uint64_t offset = 0; offset < size; offset += bytes.size()) {
      if (is_canceled) throw SqlError(sqlstate::kCanceled, "the backup has been canceled");
      bytes.resize(std::min(kPartBytes, size - offset));
      if (from.read(offset, bytes) < bytes.size())
        throw SqlError(sqlstate::kDataCorrupted, "\"{}\" ends before offset {}", name.text(), size);
      to->write(offset, bytes);
      to->sync();
    }
  }

  void run(DataFolder& source) {
    copy(*checkpoint, {FileKind::Checkpoint, number}, checkpoint->size());
    copy(*log, {FileKind::Log, number}, log_bytes);
    for (const auto& [_, need] : history) {
      const auto& [file, size] = need;
      // Unlike the others, these may have been written long ago.
      RecordReader(source, file->name()).check_up_to(size);
      copy(*source.files().open(file->name().text()), file->name(), size);
    }
    target->create(kBackupMark)->sync();
    target->sync();
    // Last, since a folder without it is refused.
    write_format_file(*target);
  }

  std::unique_ptr<Folder> target;
  uint64_t number = 0;
  // They are held open, since later checkpoints may delete them.
  std::unique_ptr<File> checkpoint;
  std::unique_ptr<File> log;
  uint64_t log_bytes = 0;
  NamedFiles history;
  std::atomic<bool> is_canceled = false;
  bool is_over = false;
  DataFolder::Outcome failure;
};

Backup::Backup(DataFolder& source, const std::filesystem::path& path)
    : source_(source), copy_(std::make_shared<Copy>()) {
  copy_->target = source_.file_system().open_folder(path);
  if (copy_->target->list().empty()) return;
  throw SqlError(sqlstate::kDuplicateFile, "the folder \"{}\" is not empty", path.string())
      .with_hint("Name a new folder.");
}

Backup::~Backup() { copy_->is_canceled = true; }

void Backup::start(const Checkpoint& checkpoint) {
  copy_->number = checkpoint.name().number;
  copy_->checkpoint = source_.files().open(checkpoint.name().text());
  copy_->log = source_.files().open(FileName{FileKind::Log, copy_->number}.text());
  copy_->log_bytes = checkpoint.log_bytes();
  copy_->history = checkpoint.files();
  source_.run(
      DataFolder::Duty::Backup,
      [copy = copy_, &source = source_] {
        try {
          copy->run(source);
        } catch (const SyncFailure& error) {
          throw SqlError(error);  // it is not of the server's own disk
        }
      },
      [copy = copy_](const DataFolder::Outcome& error) {
        copy->target.reset();
        copy->is_over = true;
        copy->failure = error;
      });
}

bool Backup::is_done() const {
  if (copy_->failure) throw SqlError(*copy_->failure);
  return copy_->is_over;
}

bool Backup::is_marked(const DataFolder& folder) {
  return std::ranges::count(folder.files().list(), kBackupMark) > 0;
}

void Backup::unmark(const DataFolder& folder) {
  folder.files().remove(kBackupMark);
  folder.files().sync();
}

}  // namespace weir
