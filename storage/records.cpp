#include "storage/records.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "common/limits.h"

namespace weir {
namespace {

constexpr size_t kMostPayloadBytes = limits::kMiB;
constexpr size_t kFlushBytes = 256 * limits::kKiB;
constexpr size_t kLeastReadBytes = 8 * limits::kKiB;

struct FileHeader {
  uint64_t expected_checksum() const { return XXH3_64bits(this, offsetof(FileHeader, checksum)); }

  std::array<char, 8> magic = {'W', 'e', 'i', 'r', 'D', 'a', 't', 'a'};
  uint32_t version = kFormatVersion;
  uint32_t kind = 0;
  uint64_t salt = 0;
  uint64_t checksum = 0;
};
static_assert(sizeof(FileHeader) == kFileHeaderBytes);

struct FrameHeader {
  FrameKind kind;
  uint32_t size;
  uint64_t checksum;
};

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

uint64_t checksum_of(FrameKind kind, std::string_view payload, uint64_t salt, uint64_t offset) {
  const std::array<uint64_t, 4> parts = {XXH3_64bits(payload.data(), payload.size()), salt, offset,
                                         static_cast<uint64_t>(kind)};
  return XXH3_64bits(parts.data(), sizeof parts);
}

std::unique_ptr<File> open_stored(const DataFolder& folder, FileName name) {
  try {
    return folder.files().open(name.text());
  } catch (SqlError& error) {
    throw std::move(error).with_hint("See \"Damaged files\" in docs/operating.md.");
  }
}

}  // namespace

RecordWriter::RecordWriter(std::unique_ptr<File> file, FileKind kind, uint64_t salt, uint64_t offset)
    : file_(std::move(file)), salt_(salt), flushed_(offset) {
  if (offset > 0) return;
  FileHeader header{.kind = static_cast<uint32_t>(kind), .salt = salt};
  header.checksum = header.expected_checksum();
  buffer_ = bytes_of(header);
}

uint64_t RecordWriter::add(const PutBytes& put) {
  const uint64_t offset = end();
  ByteWriter out([this](std::string_view bytes) { add_frame(FrameKind::Part, bytes); });
  put(out);
  add_frame(FrameKind::Last, out.bytes());
  return offset;
}

void RecordWriter::add_frame(FrameKind kind, std::string_view payload) {
  WEIR_ASSERT(payload.size() <= kMostPayloadBytes);
  const FrameHeader header{kind, static_cast<uint32_t>(payload.size()),
                           checksum_of(kind, payload, salt_, end())};
  buffer_.append(bytes_of(header)).append(payload);
  if (buffer_.size() >= kFlushBytes) flush();
}

void RecordWriter::flush() {
  if (buffer_.empty()) return;
  file_->write(flushed_, buffer_);
  flushed_ += buffer_.size();
  buffer_.clear();
  if (on_write) on_write();
}

RecordReader::RecordReader(const DataFolder& folder, FileName name)
    : path_(folder.path_of(name)), kind_(name.kind), file_(open_stored(folder, name)), size_(file_->size()) {
  const std::string_view bytes = bytes_at(0, kFileHeaderBytes);
  if (bytes.size() < kFileHeaderBytes) throw damage_at(0);
  const auto header = ByteReader(bytes).get<FileHeader>();
  if (header.checksum != header.expected_checksum() || header.kind != static_cast<uint32_t>(name.kind))
    throw damage_at(0);
  if (header.version > kFormatVersion) {
    throw SqlError(sqlstate::kNotSupported, "\"{}\" names format {} at offset {}, which is newer than {}",
                   path_, header.version, offsetof(FileHeader, version), kFormatVersion)
        .with_hint("Open it with the version of Weir that wrote it, or a later one.");
  }
  salt_ = header.salt;
}

std::string_view RecordReader::bytes_at(uint64_t offset, size_t count) {
  if (offset < window_start_ || offset + count > window_start_ + window_.size()) {
    window_start_ = offset;
    window_.resize(std::max(count + sizeof(FrameHeader), kLeastReadBytes));
    window_.resize(offset < size_ ? file_->read(offset, window_) : 0);
  }
  return std::string_view(window_).substr(offset - window_start_, count);
}

std::optional<RecordReader::Frame> RecordReader::frame_at(uint64_t offset) {
  const std::string_view start = bytes_at(offset, sizeof(FrameHeader));
  if (start.size() < sizeof(FrameHeader)) return std::nullopt;
  const auto header = ByteReader(start).get<FrameHeader>();
  if (header.kind < FrameKind::Part || header.kind > FrameKind::End || header.size > kMostPayloadBytes)
    return std::nullopt;
  const std::string_view payload = bytes_at(offset + sizeof header, header.size);
  if (payload.size() < header.size || header.checksum != checksum_of(header.kind, payload, salt_, offset))
    return std::nullopt;
  return Frame{header.kind, payload, offset + sizeof header + header.size};
}

uint64_t RecordReader::read(uint64_t offset, const GetBytes& get) {
  uint64_t next = offset;
  bool has_ended = false;
  const auto refill = [&] {
    if (has_ended) return std::string_view();
    const std::optional<Frame> frame = frame_at(next);
    if (!frame || frame->kind > FrameKind::Last) throw damage_at(next);
    has_ended = frame->kind == FrameKind::Last;
    next = frame->end;
    return frame->payload;
  };
  ByteReader in(refill, size_);
  try {
    get(in);
  } catch (const SqlError& error) {
    if (error.code != sqlstate::kDataCorrupted || !error.hint.empty()) throw;
    throw damage_at(offset).with_detail(error.message);
  }
  while (!has_ended) refill();
  return next;
}

void RecordReader::check_up_to(uint64_t end) {
  for (uint64_t offset = kFileHeaderBytes; offset < end;) offset = read(offset, [](ByteReader&) {});
}

bool RecordReader::has_seal_after(uint64_t offset) {
  const std::array<uint32_t, 2> start = {static_cast<uint32_t>(FrameKind::Seal), 0};
  for (; offset < size_; offset += kMostPayloadBytes) {
    const std::string bytes(bytes_at(offset, kMostPayloadBytes + sizeof start));
    for (size_t at = bytes.find(bytes_of(start)); at != bytes.npos;
         at = bytes.find(bytes_of(start), at + 1)) {
      if (frame_at(offset + at)) return true;
    }
  }
  return false;
}

bool RecordReader::is_blank_from(uint64_t offset) {
  for (; offset < size_; offset += kMostPayloadBytes) {
    if (bytes_at(offset, kMostPayloadBytes).find_first_not_of('\0') != std::string_view::npos) return false;
  }
  return true;
}

SqlError RecordReader::damage_at(uint64_t offset) const {
  std::string_view way = "Start from a backup.";
  if (kind_ == FileKind::Checkpoint) way = "Move that file away, and the checkpoint before it will be used.";
  if (kind_ == FileKind::Log && offset > 0)
    way = "Start from a backup, or cut the log off there and lose what follows.";
  if (kind_ == FileKind::History)
    way = "Later history can still be read. Shorten the retention to drop this.";
  return SqlError(sqlstate::kDataCorrupted, "\"{}\" is damaged at offset {}", path_, offset)
      .with_hint(fmt::format("{} See \"Damaged files\" in docs/operating.md.", way));
}

}  // namespace weir
