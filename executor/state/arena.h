#pragma once

#include <array>
#include <memory>
#include <memory_resource>
#include <span>
#include <unordered_map>
#include <vector>

#include "common/types/scalars.h"

namespace weir {

// Memory for a synopsis's payloads: small blocks are cut from pages and reused by size.
// Everything is freed with the arena, whether or not it was deallocated.
class Arena final : public std::pmr::memory_resource {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // A copy that lives until it is released.
  Text copy(Text text) {
    if (text.is_inline()) return text;
    auto* bytes = static_cast<char*>(do_allocate(text.size(), 1));
    std::memcpy(bytes, text.view().data(), text.size());
    text.move_to(bytes);
    return text;
  }
  void release(const Text& text) {
    if (!text.is_inline()) do_deallocate(const_cast<char*>(text.view().data()), text.size(), 1);
  }

  size_t bytes() const { return bytes_; }

 private:
  static constexpr size_t kGrain = 16;
  static constexpr size_t kLargestSmallBlock = 1024;

  struct FreeBlock {
    FreeBlock* next;
  };

  void* do_allocate(size_t size, size_t alignment) override;
  void do_deallocate(void* block, size_t size, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::array<FreeBlock*, kLargestSmallBlock / kGrain + 1> free_blocks_{};
  std::vector<std::unique_ptr<std::byte[]>> pages_;
  std::span<std::byte> unused_;
  std::unordered_map<void*, std::unique_ptr<std::byte[]>> large_blocks_;
  size_t bytes_ = 0;
};

}  // namespace weir
