#pragma once

#include <deque>
#include <vector>

#include "executor/scheduler/queue.h"

namespace weir {

// Gathers a queue's batches into whole rounds.
class RoundBuffer {
 public:
  // Takes no more than one round needs, so that a slow operator holds back those before it.
  bool has_round(Queue& queue);
  // For an operator that waits for another input, whose source a full queue would stop: that is a deadlock.
  void drain(Queue& queue);
  Batch take_round();
  size_t unfinished_bytes() const { return unfinished_bytes_; }

 private:
  bool take_batch(Queue& queue);

  std::vector<Batch> parts_;
  size_t unfinished_bytes_ = 0;
  std::deque<Batch> rounds_;
};

// Gathers a round from each of an operator's inputs.
class AlignedRounds {
 public:
  // They are on one timeline. Empty until every input has one.
  std::vector<Batch> take(const std::vector<Queue*>& inputs);
  size_t unfinished_bytes() const;

 private:
  std::vector<RoundBuffer> buffers_;
};

}  // namespace weir
