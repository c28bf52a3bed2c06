#include "executor/operators/step_merge.h"

#include <algorithm>

namespace weir {

StepMerge::StepMerge(std::vector<const Timeline*> timelines) : present_(timelines.size()) {
  for (const Timeline* timeline : timelines) rest_.push_back(timeline ? *timeline : std::span<const Step>());
}

bool StepMerge::next() {
  current_ = nullptr;
  for (const std::span<const Step> rest : rest_) {
    if (!rest.empty() && (!current_ || step_order(rest.front(), *current_) < 0)) current_ = &rest.front();
  }
  if (!current_) return false;
  for (size_t i = 0; i < rest_.size(); ++i) {
    const bool has_it = !rest_[i].empty() && step_order(rest_[i].front(), *current_) == 0;
    present_[i] = has_it ? &rest_[i].front() : nullptr;
    if (has_it) rest_[i] = rest_[i].subspan(1);
  }
  return true;
}

void align(std::span<Batch> rounds) {
  if (std::ranges::all_of(rounds, [&](const Batch& round) { return round.timeline == rounds[0].timeline; }))
    return;
  std::vector<const Timeline*> timelines;
  for (const Batch& round : rounds) timelines.push_back(round.timeline.get());

  Timeline merged;
  std::vector<std::vector<StepIndex>> moved_to(rounds.size());
  for (StepMerge merge(std::move(timelines)); merge.next();) {
    for (size_t i = 0; i < rounds.size(); ++i) {
      if (merge.step_of(i)) moved_to[i].push_back(merged.size());
    }
    merged.push_back(merge.current());
  }
  const TimelinePtr timeline = share(std::move(merged));
  for (size_t i = 0; i < rounds.size(); ++i) rounds[i] = rounds[i].moved(timeline, moved_to[i]);
}

void spread_watermark(Timeline& timeline, size_t first, Arrival cause, Time before, Time after) {
  Time reached = before;
  for (Step& step : std::span(timeline).subspan(first)) {
    reached = std::max(reached, std::min(step.time, after));
    step.watermark = reached;
    // It fell due for an input whose time is ahead of this query's.
    if (step.kind == StepKind::Due && step.time >= after) step.kind = StepKind::Other;
  }
  if (reached < after) timeline.push_back(Step::progress(cause, after));
}

}  // namespace weir
