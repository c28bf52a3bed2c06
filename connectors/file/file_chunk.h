#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>

#include "connectors/file/file_bytes.h"
#include "connectors/source.h"

namespace weir {

// Some lines of a plain file, decoded on the guess that they start with a row, as they do unless a quoted
// field holds a line break just there. Only a chunk with nothing to report is of use: the file's reader goes
// through any other itself, so that errors and notices are those of reading in order.
class FileChunk final : public InputChunk {
 public:
  // The one that starts with the first line at or after `offset`; null if no more can be cut.
  static std::shared_ptr<FileChunk> cut(std::shared_ptr<const FileBytes> file, uint64_t offset,
                                        const Decoder& decoder, size_t max_rows);

  size_t decode() noexcept override;
  bool is_done() const { return is_done_.load(std::memory_order_acquire); }

  uint64_t start = 0;
  uint64_t end = 0;
  // Once it is done. It is of use if it has `lines`; its rows count theirs from its own first.
  std::optional<uint64_t> lines;
  std::deque<Decoded> batches;

 private:
  bool decode_all();

  std::shared_ptr<const FileBytes> file_;
  std::unique_ptr<Decoder> decoder_;
  size_t max_rows_ = 0;
  size_t rows_ = 0;
  std::atomic<bool> is_done_ = false;
};

}  // namespace weir
