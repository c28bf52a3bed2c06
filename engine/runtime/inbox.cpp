#include "engine/runtime/inbox.h"

#include <algorithm>

namespace weir {

Inbox::Inbox(const plan::Plan& plan) : inputs_(plan.inputs.size()), uses_time_(plan.uses_time) {
  if (!plan.inputs.empty()) columns_ = plan.inputs[0].ordinals;
}

bool Inbox::expect(RoundId round) {
  const bool is_new = rounds_.empty() || rounds_.back().id != round;
  if (is_new) rounds_.push_back({round, std::vector<std::optional<Batch>>(inputs_)});
  ++rounds_.back().missing;
  return is_new;
}

bool Inbox::deliver(RoundId round, size_t input, const Batch& batch) {
  const auto found = std::ranges::lower_bound(rounds_, round, {}, &Round::id);
  WEIR_ASSERT(found != rounds_.end() && found->id == round);
  found->inputs[input] = batch;
  count(*found, batch.size(), batch.bytes());
  return --found->missing == 0;
}

void Inbox::add_matches(RoundId round, FilterIndex::Matches matches) {
  Round& added = rounds_.emplace_back(Round{.id = round, .matches = std::move(matches)});
  // It keeps the whole round in memory.
  count(added, added.matches.rows.size(), added.matches.round->bytes);
}

void Inbox::count(Round& round, size_t rows, size_t bytes) {
  round.rows += rows;
  round.bytes += bytes;
  stats_.batches = rounds_.size();
  stats_.rows += rows;
  stats_.bytes += bytes;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.bytes);
}

Inbox::Round Inbox::pop() {
  Round round = std::move(rounds_.front());
  rounds_.pop_front();
  stats_.batches = rounds_.size();
  stats_.rows -= round.rows;
  stats_.bytes -= round.bytes;
  return round;
}

std::optional<Inbox::Taken> Inbox::take(size_t batch_rows) {
  if (rounds_.empty() || rounds_.front().missing > 0) return std::nullopt;
  const RoundId id = first();
  if (!rounds_.front().matches.round) return Taken{id, {pop().inputs}};

  std::vector<FilterIndex::Matches> run;
  for (size_t rows = 0; rows < batch_rows && !rounds_.empty() && rounds_.front().matches.round;)
    rows += 1 + run.emplace_back(pop().matches).rows.size();
  return Taken{id, {{thinned_round(run, columns_, uses_time_)}}};
}

void Inbox::clear() {
  rounds_.clear();
  stats_ = {.peak_bytes = stats_.peak_bytes};
}

}  // namespace weir
