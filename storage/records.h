#pragma once

#include <optional>

#include "common/encoding/bytes.h"
#include "storage/data_folder.h"

// The layout that all of Weir's files share: a header, and then records of any length, cut into frames.
// A frame's checksum depends on its offset and on the file's salt, so it is valid nowhere else.
namespace weir {

inline constexpr uint64_t kFileHeaderBytes = 32;

enum class FrameKind : uint32_t {
  Part = 1,  // of a record that goes on
  Last = 2,
  Seal = 3,  // it is empty, and says that all before it has been synced
  End = 4,   // it is empty, and says that the file is whole
};

using PutBytes = std::function<void(ByteWriter&)>;
using GetBytes = std::function<void(ByteReader&)>;

// Adds to a file. What it is given may stay in its buffer until `flush`.
class RecordWriter {
 public:
  // At offset 0 it starts with the header.
  RecordWriter(std::unique_ptr<File> file, FileKind kind, uint64_t salt, uint64_t offset = 0);

  // Returns the record's offset.
  uint64_t add(const PutBytes& put);
  void add_mark(FrameKind kind) { add_frame(kind, {}); }
  void flush();

  File& file() const { return *file_; }
  uint64_t end() const { return flushed_ + buffer_.size(); }

  // If it is set, it is called after each write to the file.
  std::function<void()> on_write;

 private:
  void add_frame(FrameKind kind, std::string_view payload);

  std::unique_ptr<File> file_;
  uint64_t salt_;
  uint64_t flushed_;
  std::string buffer_;
};

class RecordReader {
 public:
  struct Frame {
    FrameKind kind;
    std::string_view payload;  // until the next is read
    uint64_t end;
  };

  // Throws unless the file has a sound header, of a format that is known.
  RecordReader(const DataFolder& folder, FileName name);

  // Nothing unless a sound frame starts there.
  std::optional<Frame> frame_at(uint64_t offset);
  // Returns where the record ends, however much of it `get` has read. Throws if it is damaged.
  uint64_t read(uint64_t offset, const GetBytes& get);

  // Throws if any frame before `end` is damaged.
  void check_up_to(uint64_t end);
  bool has_seal_after(uint64_t offset);
  bool is_blank_from(uint64_t offset);
  uint64_t salt() const { return salt_; }
  // It says how to get going again.
  SqlError damage_at(uint64_t offset) const;

 private:
  std::string_view bytes_at(uint64_t offset, size_t count);

  std::string path_;
  FileKind kind_;
  std::unique_ptr<File> file_;
  uint64_t size_;
  uint64_t salt_ = 0;
  uint64_t window_start_ = 0;
  std::string window_;  // what was last read
};

}  // namespace weir
