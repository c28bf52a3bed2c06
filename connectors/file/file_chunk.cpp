#include "connectors/file/file_chunk.h"

#include <algorithm>
#include <array>

#include "common/limits.h"

namespace weir {
namespace {

constexpr uint64_t kChunkBytes = 1000 * limits::kKiB;

std::optional<uint64_t> start_of_line_from(const FileBytes& file, uint64_t offset) {
  std::array<char, 8 * limits::kKiB> window;
  const size_t found = std::string_view(window.data(), file.read_at(offset - 1, window)).find('\n');
  return found == std::string_view::npos ? std::nullopt : std::optional(offset + found);
}

}  // namespace

std::shared_ptr<FileChunk> FileChunk::cut(std::shared_ptr<const FileBytes> file, uint64_t offset,
                                          const Decoder& decoder, size_t max_rows) {
  const std::optional<uint64_t> end =
      offset > 0 ? start_of_line_from(*file, offset + kChunkBytes) : std::nullopt;
  const std::optional<uint64_t> start = end ? start_of_line_from(*file, offset) : std::nullopt;
  std::unique_ptr<Decoder> fork = start ? decoder.fork() : nullptr;
  if (!fork) return nullptr;
  auto chunk = std::make_shared<FileChunk>();
  chunk->start = *start;
  chunk->end = *end;
  chunk->file_ = std::move(file);
  chunk->decoder_ = std::move(fork);
  chunk->max_rows_ = max_rows;
  return chunk;
}

size_t FileChunk::decode() noexcept {
  try {
    if (decode_all()) lines = decoder_->whole_lines();
  } catch (const std::exception&) {
    batches.clear();
  }
  decoder_.reset();
  const size_t rows = rows_;
  is_done_.store(true, std::memory_order_release);
  return rows;
}

bool FileChunk::decode_all() {
  const std::vector<Notice> known = decoder_->notices();
  for (uint64_t offset = start; offset < end;) {
    const std::span<char> space = decoder_->space();
    const size_t count = file_->read_at(offset, space.first(std::min<uint64_t>(space.size(), end - offset)));
    if (count == 0) return false;
    decoder_->filled(count);
    offset += count;
    while (std::optional<Decoded> decoded = decoder_->next(max_rows_)) {
      if (!decoded->bad_rows.empty()) return false;
      rows_ += decoded->rows.count;
      batches.push_back(std::move(*decoded));
    }
  }
  return std::ranges::equal(known, decoder_->notices(), {}, &Notice::message, &Notice::message);
}

}  // namespace weir
