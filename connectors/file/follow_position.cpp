#include "connectors/file/follow_position.h"

#include <xxhash.h>

#include <algorithm>

namespace weir {
namespace {

constexpr uint64_t kTailBytes = 256;

uint64_t hash_of(FileContent& file, uint64_t offset, uint64_t size) {
  const std::string bytes = file.read_at(offset, size);
  return XXH3_64bits(bytes.data(), bytes.size());
}

uint64_t head_hash_of(FileContent& file, uint64_t end) {
  return hash_of(file, 0, std::min<uint64_t>(end, FileCursor::kHeadBytes));
}

uint64_t tail_hash_of(FileContent& file, uint64_t end) {
  return hash_of(file, end - std::min(end, kTailBytes), std::min(end, kTailBytes));
}

}  // namespace

bool FileCursor::fits(FileContent& file) const {
  return offset == 0 || (head_hash_of(file, offset) == head_hash && tail_hash_of(file, offset) == tail_hash);
}

void FileCursor::move_to(uint64_t place, FileContent& file) {
  offset = place;
  head_hash = head_hash_of(file, place);
  tail_hash = tail_hash_of(file, place);
}

}  // namespace weir
