#pragma once

#include <vector>

#include "executor/operators/step_cursor.h"
#include "executor/patterns/candidates.h"
#include "executor/state/due_queue.h"

namespace weir {

// The rules of patterns and sequences: what an event, a deadline and the end of WITHIN do to partial matches.
class Matcher {
 public:
  Matcher(QueryContext& context, const plan::Node& node, const ComparandLayout& layout,
          PartialMatches& state);

  // Does what is due before the rows of the cursor's step.
  void pass_time(StepCursor& cursor);
  void take(const Incoming& incoming, StepIndex step, Time now);
  Time next_due() const { return std::min(deadlines_.next_due(), next_expiry()); }

  CandidateFinder& finder() { return finder_; }
  DueQueue& deadlines() { return deadlines_; }
  Synopsis& events_seen() { return events_seen_; }

  // The complete matches, which the owner reads and then erases.
  Changes matches;

 private:
  struct Fit {
    Slot match;
    size_t event;
  };

  void apply(const Fit& fit, const Incoming& incoming);
  void reach_deadline();
  void expire_oldest();
  Time next_expiry() const;

  void advance(Slot match);
  void open(Slot match, size_t step);
  void rearm(Slot match, size_t first_step);
  void end(Slot match);
  void cancel_deadlines(Slot match);
  bool is_complete(Slot match, size_t step) const;
  bool is_open(Slot match, size_t event) const;
  bool has_rival(Slot match, size_t step) const;

  void refile();
  void keep_oldest_at_each_step(Slot key);

  const plan::Pattern& pattern_;
  PartialMatches& state_;
  CandidateFinder finder_;
  std::vector<std::vector<size_t>> events_by_input_;  // in the order in which a row is offered to them
  bool has_deadlines_ = false;

  DueQueue deadlines_;  // two slots for each match, one for each side of its frontier
  // It only tells the event at hand from earlier ones, and so need not be saved.
  ValueSynopsis<uint64_t> events_seen_{0};

  // These belong to the event or deadline at hand.
  Time now_ = kNoTime;
  StepIndex step_ = 0;
  std::vector<Fit> fits_;
  std::vector<Slot> moved_;
  std::vector<Slot> stopped_;
  Slot started_ = kNoSlot;
};

}  // namespace weir
