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
  // Takes all that the queue holds. An operator that waits for another input must, or the full queue would
  // stop the source of both.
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
  // A round from each input, on one timeline. Empty until every input has a round.
  std::vector<Batch> take(const std::vector<Queue*>& inputs);
  size_t unfinished_bytes() const;

 private:
  std::vector<RoundBuffer> buffers_;
};

}  // namespace weir
