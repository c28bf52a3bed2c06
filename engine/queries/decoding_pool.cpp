#include "engine/queries/decoding_pool.h"

#include <algorithm>

namespace weir {
namespace {

// One thread stamps all the rows, and cannot keep up with more than this.
constexpr size_t kMostDecoders = 8;

}  // namespace

DecodingPool::DecodingPool(Scheduler& scheduler, std::function<void()> on_decoded)
    : scheduler_(scheduler), announcer_(scheduler, Placement::Host, [on_decoded = std::move(on_decoded)] {
        on_decoded();
        return size_t{0};
      }) {
  for (size_t i = 0; i < std::min(scheduler.threads(), kMostDecoders); ++i)
    decoders_.emplace_back(scheduler, Placement::AnyThread, [this] { return decode_one(); });
}

void DecodingPool::read_ahead_of(SourceReader& reader) {
  bool has_more = false;
  while (auto chunk = reader.hand_out_chunk(2 * decoders_.size(), scheduler_.batch_rows())) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(chunk));
    has_more = true;
  }
  if (has_more) std::ranges::for_each(decoders_, &FunctionTask::wake);
}

size_t DecodingPool::decode_one() {
  std::unique_lock lock(mutex_);
  if (waiting_.empty()) return 0;
  const std::shared_ptr<InputChunk> chunk = std::move(waiting_.front());
  waiting_.pop_front();
  lock.unlock();
  const size_t rows = chunk->decode();
  announcer_.wake();
  return rows + 1;
}

}  // namespace weir
