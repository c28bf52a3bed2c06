#include "executor/state/arena.h"

#include <algorithm>

namespace weir {

void* Arena::do_allocate(size_t size, size_t /*alignment*/) {
  if (size > kLargestSmallBlock) {
    auto block = std::make_unique_for_overwrite<std::byte[]>(size);
    void* address = block.get();
    large_blocks_.emplace(address, std::move(block));
    bytes_ += size;
    return address;
  }
  const size_t grains = (std::max<size_t>(size, 1) + kGrain - 1) / kGrain;
  if (FreeBlock* block = free_blocks_[grains]) {
    free_blocks_[grains] = block->next;
    return block;
  }
  if (unused_.size() < grains * kGrain) {
    constexpr size_t kLargestPage = size_t{64} << 10;
    const size_t page_size = std::clamp(bytes_, kLargestSmallBlock, kLargestPage);
    pages_.push_back(std::make_unique_for_overwrite<std::byte[]>(page_size));
    unused_ = {pages_.back().get(), page_size};
    bytes_ += page_size;
  }
  void* block = unused_.data();
  unused_ = unused_.subspan(grains * kGrain);
  return block;
}

void Arena::do_deallocate(void* block, size_t size, size_t /*alignment*/) {
  if (size > kLargestSmallBlock) {
    large_blocks_.erase(block);
    bytes_ -= size;
    return;
  }
  FreeBlock*& head = free_blocks_[(std::max<size_t>(size, 1) + kGrain - 1) / kGrain];
  head = std::construct_at(static_cast<FreeBlock*>(block), FreeBlock{head});
}

}  // namespace weir
