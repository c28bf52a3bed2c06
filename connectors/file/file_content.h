#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/file/file_bytes.h"
#include "connectors/file/open_file.h"

namespace weir {

// The text of an open file, by offset, whether it is plain or packed. A packed one is quick to read from
// start to end; going far back unpacks it again. Errors do not name the file.
class FileContent {
 public:
  // It is unpacked if `name` ends in .gz or .zst.
  FileContent(const std::filesystem::path& real_path, std::string name);

  // The status of the file as it is on the disk, even if it is packed.
  FileStatus status() const { return file_->status(); }
  // The size of the text. For a packed file the first call reads it all.
  uint64_t size();
  // Gives less only at the end.
  std::string read_at(uint64_t offset, size_t size);
  // Whether the text of `other` is not empty, and is how this one's starts. Only its two ends are compared.
  bool starts_with(FileContent& other);
  // Whether the first `count` bytes of both are the same, all of them.
  bool agrees_with(FileContent& other, uint64_t count);
  // Why a packed file's text ends early, once `size` has been asked.
  const std::optional<std::string>& damage() const { return damage_; }

 private:
  std::string unpack_at(uint64_t offset, size_t size);
  bool unpack_more();

  std::shared_ptr<const OpenFile> file_;
  std::string name_;
  // The rest is for a packed file.
  std::unique_ptr<FileBytes> unpacker_;
  std::string head_;
  std::string window_;  // the text that was unpacked last
  uint64_t window_start_ = 0;
  std::optional<uint64_t> size_;
  std::optional<std::string> damage_;
};

}  // namespace weir
