#pragma once

#include "engine/channels/outlet.h"
#include "engine/entries/saved.h"
#include "planner/logical/plan.h"

namespace weir {

struct InputRound;

// What the log allows a query that may shed load: which rounds it may take, and what it leaves out of each.
// A live query and a replayed one both go by this alone. See Shedder for who decides.
class Permits {
 public:
  // Rounds after that position each need a permit.
  void require_after(Position position) { state_.through = std::min(state_.through, position); }
  void add(const entry::Permit& permit);

  bool are_needed() const { return state_.through != kNever; }
  Position through() const { return state_.through; }
  // The decision for the round that the query is at.
  const entry::Shedding& current() const { return state_.current; }
  // Brings in the decisions for that round. False if the rounds before it must first be finished.
  bool advance_to(RoundId round, bool is_at_rest);
  // Leaves out some of the streams' rows, and returns how many.
  int64_t sample(const plan::Plan& plan, InputRound& round) const;

  const saved::Permits& save() const { return state_; }
  void restore(saved::Permits saved) { state_ = std::move(saved); }

 private:
  saved::Permits state_;
};

}  // namespace weir
