#include "executor/operators/step_merge.h"

#include <algorithm>

namespace weir {
namespace {

// Branches of one query have nearly the same steps, so this looks for equal ones first.
Timeline merge_two(const Timeline& a, const Timeline& b, std::vector<StepIndex>& a_moved_to,
                   std::vector<StepIndex>& b_moved_to) {
  Timeline merged;
  merged.reserve(std::max(a.size(), b.size()) + std::min(a.size(), b.size()) / 8);
  a_moved_to.resize(a.size());
  b_moved_to.resize(b.size());
  for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    std::strong_ordering order = i == a.size() ? std::strong_ordering::greater : std::strong_ordering::less;
    if (i < a.size() && j < b.size())
      order =
          std::memcmp(&a[i], &b[j], sizeof(Step)) == 0 ? std::strong_ordering::equal : step_order(a[i], b[j]);
    const auto place = static_cast<StepIndex>(merged.size());
    merged.push_back(order <= 0 ? a[i] : b[j]);
    if (order <= 0) a_moved_to[i++] = place;
    if (order >= 0) b_moved_to[j++] = place;
  }
  return merged;
}

}  // namespace

StepMerge::StepMerge(std::vector<const Timeline*> timelines) : present_(timelines.size()) {
  for (const Timeline* timeline : timelines) rest_.push_back(timeline ? *timeline : std::span<const Step>());
}

const Step* StepMerge::peek() const {
  const Step* least = nullptr;
  for (const std::span<const Step> rest : rest_) {
    if (!rest.empty() && (!least || step_order(rest.front(), *least) < 0)) least = &rest.front();
  }
  return least;
}

StepMerge::Leader StepMerge::leader() const {
  constexpr Arrival kNever = Arrival::logged(UINT64_MAX);
  size_t first = 0;
  Arrival least = kNever;
  Arrival second = kNever;
  for (size_t i = 0; i < rest_.size(); ++i) {
    if (rest_[i].empty()) continue;
    const Arrival cause = rest_[i].front().cause;
    second = std::min(second, std::max(least, cause));
    if (cause < least) first = i;
    least = std::min(least, cause);
  }
  return {first, rest_[first], second};
}

void StepMerge::next() {
  current_ = peek();
  for (size_t i = 0; i < rest_.size(); ++i) {
    const bool has_it = !rest_[i].empty() && step_order(rest_[i].front(), *current_) == 0;
    present_[i] = has_it ? &rest_[i].front() : nullptr;
    if (has_it) rest_[i] = rest_[i].subspan(1);
  }
}

CommonTimeline common_timeline(std::span<const TimelinePtr> timelines) {
  CommonTimeline common{timelines[0], std::vector<std::vector<StepIndex>>(timelines.size())};
  for (size_t i = 1; i < timelines.size(); ++i) {
    if (timelines[i] == common.steps) continue;
    std::vector<StepIndex> moved_to;
    common.steps = share(merge_two(*common.steps, *timelines[i], moved_to, common.moved_to[i]));
    for (std::vector<StepIndex>& earlier : std::span(common.moved_to).first(i)) {
      for (StepIndex& step : earlier) step = moved_to[step];
      if (earlier.empty()) earlier = moved_to;
    }
  }
  return common;
}

void align(std::span<Batch> rounds) {
  std::vector<TimelinePtr> timelines;
  for (const Batch& round : rounds) timelines.push_back(round.timeline);
  const CommonTimeline common = common_timeline(timelines);
  for (size_t i = 0; i < rounds.size(); ++i) {
    if (rounds[i].timeline != common.steps) rounds[i] = rounds[i].moved(common.steps, common.moved_to[i]);
  }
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
