#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "common/limits.h"
#include "connectors/formats/format.h"

namespace weir {

// The input is handled a block at a time, and a block is small enough to stay in cache meanwhile.
inline constexpr size_t kBlockBytes = 256 * limits::kKiB;
// So many bytes may be loaded past the end of the input by code that works in words.
inline constexpr size_t kPaddingBytes = 64;

// Holds the bytes that are not yet decoded, side by side, in a block that columns of text may share.
// Bytes never change once they are in a block: when it is full, the unread ones are copied to a new one.
class BufferedDecoder : public Decoder {
 public:
  void feed(std::string_view bytes) final;
  void finish() final { finished_ = true; }
  std::span<char> space() final;
  void filled(size_t bytes) final;

 protected:
  std::string_view unread() const { return {block_.get() + begin_, end_ - begin_}; }
  void consume(size_t bytes) { begin_ += bytes; }
  bool finished() const { return finished_; }
  void lend_block_to(Column& column) const { column.keep(block_, capacity_); }

 private:
  void make_room(size_t bytes);

  std::shared_ptr<char[]> block_;
  size_t capacity_ = 0;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool finished_ = false;
};

}  // namespace weir
