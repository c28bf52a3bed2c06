#include "storage/log.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"

namespace weir {
namespace {

// A sync that need not record a new size takes half the time, so zeros are written ahead of small groups.
constexpr size_t kPrewrittenBytes = 256 * limits::kKiB;
constexpr size_t kSmallGroupBytes = 16 * limits::kKiB;
constexpr uint64_t kMostReservedBytes = 8 * limits::kMiB;

FileName log_file(uint64_t number) { return {FileKind::Log, number}; }

// After a failed sync, the system's cache may hold bytes that it will never write unless they are set again.
void write_again(File& file, uint64_t first, uint64_t end) {
  for (std::string bytes; first < end; first += bytes.size()) {
    bytes.resize(std::min<uint64_t>(end - first, limits::kMiB));
    file.read(first, bytes);
    file.write(first, bytes);
  }
}

}  // namespace

Log::Log(DataFolder& folder, uint64_t first_file)
    : folder_(folder), first_file_(first_file), last_file_(first_file) {
  const std::vector<uint64_t> numbers = folder.numbers_of(FileKind::Log);
  if (numbers.empty() && first_file == 1) {
    const uint64_t salt = folder.new_salt();
    create_file(first_file, salt);
    open_writer(first_file, salt, kFileHeaderBytes);
    synced_.file = first_file;
    synced_.size = writer_->end();
    return;
  }
  for (;; ++last_file_) {
    if (!std::ranges::binary_search(numbers, last_file_)) {
      throw SqlError(sqlstate::kDataCorrupted, "\"{}\" is missing", folder.path_of(log_file(last_file_)))
          .with_hint("Start from a backup. See \"Damaged files\" in docs/operating.md.");
    }
    RecordReader reader(folder, log_file(last_file_));
    const auto [size, goes_on] = mend(reader, last_file_);
    sizes_.push_back(size);
    if (goes_on) continue;
    // The next file is made before this one is ended, so an empty one may be there.
    folder.files().remove(log_file(last_file_ + 1).text());
    open_writer(last_file_, reader.salt(), size);
    synced_.file = last_file_;
    synced_.size = size;
    return;
  }
}

std::pair<uint64_t, bool> Log::mend(RecordReader& reader, uint64_t number) {
  uint64_t sealed = kFileHeaderBytes;
  uint64_t whole = sealed;
  uint64_t next = sealed;
  std::optional<RecordReader::Frame> frame;
  while ((frame = reader.frame_at(next)) && frame->kind != FrameKind::End) {
    if (frame->kind == FrameKind::Seal) sealed = next;
    next = frame->end;
    if (frame->kind != FrameKind::Part) whole = next;
  }
  if (!frame) {
    const auto is_used = [&](uint64_t other) {
      return other > number && folder_.files().open(log_file(other).text())->size() > kFileHeaderBytes;
    };
    if (reader.has_seal_after(next) || std::ranges::any_of(folder_.numbers_of(FileKind::Log), is_used))
      throw reader.damage_at(next);
    if (!reader.is_blank_from(whole)) {
      folder_.report(fmt::format("\"{}\" has a torn tail, which is cut off at offset {}",
                                 folder_.path_of(log_file(number)), whole));
    }
  }
  // Clients will see what is replayed, so it must be durable even if it was never acknowledged.
  const uint64_t size = frame ? frame->end : whole;
  const std::unique_ptr<File> file = folder_.files().open(log_file(number).text());
  write_again(*file, sealed, size);
  file->truncate(size);
  file->sync();
  return {whole, frame.has_value()};
}

void Log::replay(const GetBytes& apply) {
  const GetBytes apply_group = [&](ByteReader& in) {
    while (!in.at_end()) apply(in);
  };
  for (size_t i = 0; i < sizes_.size(); ++i) {
    RecordReader reader(folder_, log_file(first_file_ + i));
    for (uint64_t offset = kFileHeaderBytes; offset < sizes_[i];) {
      const std::optional<RecordReader::Frame> frame = reader.frame_at(offset);
      offset = frame && frame->kind == FrameKind::Seal ? frame->end : reader.read(offset, apply_group);
    }
  }
}

void Log::append(Position last, size_t bytes, PutBytes put) {
  unsubmitted_.push_back({last, bytes, std::move(put)});
  appended_through_ = last;
  unsynced_bytes_ += bytes;
}

uint64_t Log::start_file(Position last) {
  append(last, 0, nullptr);
  unsubmitted_.back().salt = folder_.new_salt();
  return ++last_file_;
}

void Log::submit() {
  if (unsubmitted_.empty()) return;
  std::unique_lock lock(mutex_);
  const bool has_job = !submitted_.empty();
  std::ranges::move(unsubmitted_, std::back_inserter(submitted_));
  lock.unlock();
  unsubmitted_.clear();
  if (!has_job) start_writing();
}

void Log::retry() {
  if (std::exchange(synced_.is_stalled, false)) start_writing();
}

void Log::start_writing() {
  const auto progress = std::make_shared<Progress>();
  folder_.run(
      DataFolder::Duty::Log, [this, progress] { *progress = write_submitted(); },
      [this, progress](const DataFolder::Outcome& error) {
        if (error) return folder_.fail(*error);
        synced_ = *progress;
        unsynced_bytes_ -= progress->bytes;
      });
}

Log::Progress Log::write_submitted() {
  std::unique_lock lock(mutex_);
  const std::vector<Entry> entries = std::exchange(submitted_, {});
  lock.unlock();
  if (!writer_) throw SqlError(sqlstate::kIoError, "an earlier write to the log has failed");
  auto first = entries.begin();
  size_t bytes = 0;
  try {
    while (first != entries.end()) {
      const auto starts_file = [](const Entry& entry) { return !entry.put; };
      const auto end = starts_file(*first) ? first + 1 : std::find_if(first, entries.end(), starts_file);
      if (!try_writing(
              [&] { starts_file(*first) ? move_to_next_file(first->salt) : write_group({first, end}); }))
        break;
      for (; first != end; ++first) {
        written_through_ = first->last;
        bytes += first->bytes;
      }
    }
  } catch (...) {
    writer_.reset();
    throw;
  }
  lock.lock();
  submitted_.insert(submitted_.begin(), first, entries.end());
  return {written_through_, writer_file_, writer_->end(), bytes, first != entries.end()};
}

bool Log::try_writing(const std::function<void()>& write) {
  const uint64_t start = writer_->end();
  try {
    write();
    return true;
  } catch (const SyncFailure&) {
    throw;
  } catch (const SqlError& error) {
    if (error.code != sqlstate::kDiskFull) throw;
  }
  open_writer(writer_file_, writer_salt_, start);
  return false;
}

void Log::write_group(std::span<const Entry> entries) {
  const uint64_t start = writer_->add([&](ByteWriter& out) {
    for (const Entry& entry : entries) entry.put(out);
  });
  writer_->flush();
  const uint64_t end = writer_->end();
  if (end + kSmallGroupBytes > prewritten_ && end - start < kSmallGroupBytes &&
      try_writing([&] { writer_->file().write(end, std::string(kPrewrittenBytes, '\0')); }))
    prewritten_ = end + kPrewrittenBytes;
  writer_->file().sync();
  // The group is durable even if its seal finds no room, and the next group's seal then covers it.
  try_writing([&] {
    writer_->add_mark(FrameKind::Seal);
    writer_->flush();
  });
  reserve_room();
}

void Log::move_to_next_file(uint64_t salt) {
  const auto create_next = [&] { create_file(writer_file_ + 1, salt); };
  if (!try_writing(create_next)) {
    writer_->file().truncate(writer_->end());  // frees the old file's reserved room
    prewritten_ = reserved_ = 0;
    create_next();
  }
  writer_->add_mark(FrameKind::End);
  writer_->flush();
  writer_->file().truncate(writer_->end());
  writer_->file().sync();
  prewritten_ = reserved_ = 0;
  open_writer(writer_file_ + 1, salt, kFileHeaderBytes);
}

void Log::create_file(uint64_t number, uint64_t salt) {
  const std::string name = log_file(number).text();
  RecordWriter writer(folder_.files().create(unfinished_name(name)), FileKind::Log, salt);
  writer.flush();
  writer.file().sync();
  folder_.files().rename(unfinished_name(name), name);
  folder_.files().sync();
}

void Log::open_writer(uint64_t number, uint64_t salt, uint64_t offset) {
  writer_.emplace(folder_.files().open(log_file(number).text()), FileKind::Log, salt, offset);
  writer_file_ = number;
  writer_salt_ = salt;
  reserve_room();
}

// Reserves as much as the disk allows, up to kMostReservedBytes, but only if that at least doubles the
// reserve.
void Log::reserve_room() {
  const uint64_t end = writer_->end();
  for (uint64_t bytes = kMostReservedBytes; bytes >= kPrewrittenBytes && end + bytes / 2 > reserved_;
       bytes /= 2) {
    if (writer_->file().reserve(end, bytes)) reserved_ = end + bytes;
  }
}

}  // namespace weir
