#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "connectors/source.h"
#include "executor/scheduler/scheduler.h"

namespace weir {

// Has all the scheduler's threads decode a source's input ahead of its reader.
class DecodingPool {
 public:
  // `on_decoded` is called on the host's thread.
  DecodingPool(Scheduler& scheduler, std::function<void()> on_decoded);

  // Starts on as many of the reader's chunks as keep the threads busy.
  void read_ahead_of(SourceReader& reader);

 private:
  size_t decode_one();

  Scheduler& scheduler_;
  std::mutex mutex_;
  std::deque<std::shared_ptr<InputChunk>> waiting_;
  FunctionTask announcer_;
  std::deque<FunctionTask> decoders_;
};

}  // namespace weir
