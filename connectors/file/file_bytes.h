#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "connectors/file/open_file.h"
#include "connectors/formats/extensions.h"

namespace weir {

// The content of a file, from start to end. Errors do not name the file.
class FileBytes {
 public:
  virtual ~FileBytes() = default;

  // Fills the start of `out`, and returns how much: 0 only at the end.
  virtual size_t read(std::span<char> out) = 0;
  // Whether `read` would return without waiting.
  virtual bool is_ready() const { return true; }
  // From 0 to 1, if the size is known.
  virtual std::optional<double> share_read() const { return std::nullopt; }

  // Only a plain file can be read out of order, and by any thread. Others give no bytes.
  virtual size_t read_at(uint64_t /*offset*/, std::span<char> /*out*/) const { return 0; }
  // Where `read` goes on, in a plain file.
  virtual void seek(uint64_t /*offset*/) {}
};

// Opens a regular file by its real path, and unpacks it if `name` ends in .gz or .zst.
std::unique_ptr<FileBytes> open_bytes(const std::filesystem::path& real_path, std::string_view name);
// Reads a file that is open already.
std::unique_ptr<FileBytes> file_bytes(std::shared_ptr<const OpenFile> file, std::string_view name);

// Reads what may be a pipe or a terminal, and leaves it open.
std::unique_ptr<FileBytes> descriptor_bytes(int descriptor);

}  // namespace weir
