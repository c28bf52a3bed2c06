#include "connectors/file/file_content.h"

#include <algorithm>

#include "common/error.h"
#include "common/limits.h"

namespace weir {
namespace {

constexpr size_t kComparedBytes = 4 * limits::kKiB;
constexpr size_t kUnpackedAtOnce = 64 * limits::kKiB;
// A reader looks back at the place where its last chunk began.
constexpr size_t kLookBackBytes = limits::kMiB;

}  // namespace

FileContent::FileContent(const std::filesystem::path& real_path, std::string name)
    : file_(std::make_shared<const OpenFile>(real_path, OpenFile::Use::Read)), name_(std::move(name)) {
  if (is_packed(name_)) head_ = unpack_at(0, kComparedBytes);
}

uint64_t FileContent::size() {
  if (!unpacker_) return file_->status().size;
  while (!size_) unpack_at(window_start_ + window_.size(), kUnpackedAtOnce);
  return *size_;
}

std::string FileContent::read_at(uint64_t offset, size_t size) {
  if (!unpacker_) return file_->read_at(offset, size);
  if (offset + size <= head_.size()) return head_.substr(offset, size);
  // A CSV file's header is read again with each chunk.
  return offset == 0 ? head_ = unpack_at(0, size) : unpack_at(offset, size);
}

bool FileContent::starts_with(FileContent& other) {
  const std::string head = other.read_at(0, kComparedBytes);
  if (head.empty() || read_at(0, head.size()) != head) return false;
  const uint64_t end = other.size();
  const uint64_t count = std::min<uint64_t>(end, kComparedBytes);
  return read_at(end - count, count) == other.read_at(end - count, count);
}

bool FileContent::agrees_with(FileContent& other, uint64_t count) {
  for (uint64_t offset = 0; offset < count; offset += kUnpackedAtOnce) {
    const size_t size = std::min<uint64_t>(count - offset, kUnpackedAtOnce);
    if (read_at(offset, size) != other.read_at(offset, size)) return false;
  }
  return true;
}

std::string FileContent::unpack_at(uint64_t offset, size_t size) {
  if (!unpacker_ || offset < window_start_) {
    unpacker_ = file_bytes(file_, name_);
    window_.clear();
    window_start_ = 0;
  }
  while (window_start_ + window_.size() < offset + size && unpack_more()) {
    const uint64_t behind = std::min<uint64_t>(offset - window_start_, window_.size());
    if (behind < 2 * kLookBackBytes) continue;
    window_.erase(0, behind - kLookBackBytes);
    window_start_ += behind - kLookBackBytes;
  }
  return window_.substr(std::min<uint64_t>(offset - window_start_, window_.size()), size);
}

bool FileContent::unpack_more() {
  const size_t before = window_.size();
  if (size_ && window_start_ + before >= *size_) return false;
  window_.resize(before + kUnpackedAtOnce);
  size_t count = 0;
  try {
    count = unpacker_->read(std::span(window_).subspan(before));
  } catch (const SqlError& error) {
    if (error.code != sqlstate::kDataException) throw;
    damage_ = error.message;
  }
  window_.resize(before + count);
  if (count == 0) size_ = window_start_ + before;
  return count > 0;
}

}  // namespace weir
