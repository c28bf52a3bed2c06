#pragma once

#include <span>
#include <vector>

#include "common/columns/batch.h"

namespace weir {

// Walks several timelines together, in the order of steps.
class StepMerge {
 public:
  // The timeline whose cause comes next.
  struct Leader {
    size_t timeline;
    std::span<const Step> rest;
    Arrival until;  // the next cause of any other
  };

  // A timeline may be null.
  explicit StepMerge(std::vector<const Timeline*> timelines);

  // The step that `next` would move to; null at the end.
  const Step* peek() const;
  // Moves to the next step of any timeline. There is one.
  void next();
  Leader leader() const;
  void skip(size_t timeline, size_t steps) { rest_[timeline] = rest_[timeline].subspan(steps); }
  const Step& current() const { return *current_; }
  // The current step as this timeline has it, or null if it does not.
  const Step* step_of(size_t timeline) const { return present_[timeline]; }

 private:
  std::vector<std::span<const Step>> rest_;
  std::vector<const Step*> present_;
  const Step* current_ = nullptr;
};

// The steps of several timelines together.
struct CommonTimeline {
  TimelinePtr steps;
  std::vector<std::vector<StepIndex>> moved_to;  // for each of them; empty for one that is `steps` itself
};
CommonTimeline common_timeline(std::span<const TimelinePtr> timelines);

// Puts one round of each of an operator's inputs on one timeline, which has the steps of them all.
void align(std::span<Batch> rounds);

// Ends the steps of one cause, timeline[first] on, after which the watermark went from `before` to `after`.
// Each step gets the watermark up to its own time, so that what falls due can be placed between them.
void spread_watermark(Timeline& timeline, size_t first, Arrival cause, Time before, Time after);

}  // namespace weir
