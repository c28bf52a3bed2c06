#include "connectors/formats/buffered_decoder.h"

#include <algorithm>

namespace weir {

void BufferedDecoder::feed(std::string_view bytes) {
  if (bytes.empty()) return;
  make_room(bytes.size());
  bytes.copy(block_.get() + end_, bytes.size());
  filled(bytes.size());
}

std::span<char> BufferedDecoder::space() {
  make_room(kBlockBytes / 16);
  return {block_.get() + end_, capacity_ - end_};
}

void BufferedDecoder::filled(size_t bytes) {
  end_ += bytes;
  std::fill_n(block_.get() + end_, kPaddingBytes, '\0');
}

void BufferedDecoder::make_room(size_t bytes) {
  if (bytes <= capacity_ - end_) return;
  const std::string_view kept = unread();
  // Doubling keeps the copying of a very long row linear.
  const size_t capacity = std::max(kBlockBytes, 2 * kept.size() + bytes);
  auto block = std::make_shared_for_overwrite<char[]>(capacity + kPaddingBytes);
  std::ranges::copy(kept, block.get());
  block_ = std::move(block);
  capacity_ = capacity;
  begin_ = end_ = 0;
  filled(kept.size());
}

}  // namespace weir
