#include "executor/operators/step_cursor.h"

#include "common/time/datetime.h"

namespace weir {

StepIndex StepCursor::due_step(Time due) {
  // An operator below may have made the very same step.
  const bool follows_own = !added_.empty() && added_.back().before == at_;
  const bool is_there = follows_own
                            ? added_.back().time >= due
                            : at_ > 0 && step_order(steps_[at_ - 1], Step::due(step().cause, due)) >= 0;
  if (!is_there) added_.push_back({at_, due});
  return index() - 1;
}

TimelinePtr StepCursor::timeline() const {
  if (added_.empty()) return round_.timeline;
  Timeline timeline;
  timeline.reserve(steps_.size() + added_.size());
  auto rest = steps_.begin();
  for (const auto& [before, time] : added_) {
    timeline.insert(timeline.end(), rest, steps_.begin() + before);
    rest = steps_.begin() + before;
    timeline.push_back(Step::due(rest->cause, time));
  }
  timeline.insert(timeline.end(), rest, steps_.end());
  return share(std::move(timeline));
}

Time before_next_multiple(const Step& step, int64_t every) {
  const Time now = step.watermark == kNoTime ? step.time : step.watermark;
  return saturating_add(now, every - 1 - floor_mod(now, every));
}

}  // namespace weir
