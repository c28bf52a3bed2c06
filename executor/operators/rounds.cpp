#include "executor/operators/rounds.h"

#include "executor/operators/step_merge.h"

namespace weir {

bool RoundBuffer::take_batch(Queue& queue) {
  std::optional<Batch> batch = queue.pop();
  if (!batch) return false;
  parts_.push_back(std::move(*batch));
  if (parts_.back().ends_round()) {
    rounds_.push_back(concatenate(parts_));
    parts_.clear();
    unfinished_bytes_ = 0;
  } else {
    unfinished_bytes_ += parts_.back().rows.own_bytes() + parts_.back().size() * sizeof(StepIndex);
  }
  return true;
}

bool RoundBuffer::has_round(Queue& queue) {
  while (rounds_.empty() && take_batch(queue)) continue;
  return !rounds_.empty();
}

void RoundBuffer::drain(Queue& queue) {
  while (!queue.empty()) take_batch(queue);
}

Batch RoundBuffer::take_round() {
  Batch round = std::move(rounds_.front());
  rounds_.pop_front();
  return round;
}

size_t AlignedRounds::unfinished_bytes() const {
  size_t bytes = 0;
  for (const RoundBuffer& buffer : buffers_) bytes += buffer.unfinished_bytes();
  return bytes;
}

std::vector<Batch> AlignedRounds::take(const std::vector<Queue*>& inputs) {
  buffers_.resize(inputs.size());
  bool has_all = true;
  for (size_t i = 0; i < inputs.size(); ++i) has_all &= buffers_[i].has_round(*inputs[i]);
  if (!has_all) {
    for (size_t i = 0; i < inputs.size(); ++i) buffers_[i].drain(*inputs[i]);
    return {};
  }

  std::vector<Batch> rounds;
  for (RoundBuffer& buffer : buffers_) rounds.push_back(buffer.take_round());
  align(rounds);
  return rounds;
}

}  // namespace weir
