#pragma once

#include <deque>

#include "engine/queries/permits.h"
#include "engine/runtime/runtime.h"

namespace weir {

// Trades a query's accuracy for time and memory, if it has overload = 'shed'.
//
// It decides as the query comes to a round, from how long that has waited and from the memory in use. Neither
// is the same in a replay, so it only asks the writer for a permit, and the query follows the log.
class Shedder {
 public:
  Shedder(Runtime& runtime, Query& query, const Permits& permits);

  void set_enabled(bool is_enabled);
  bool is_enabled() const { return is_enabled_; }

  void note_arrival(RoundId round);
  // Gets a permit for the round that the query would take next. False if the rounds before it must first be
  // finished, or if the query has failed.
  bool decide(RoundId round, bool is_at_rest);
  void note_round_taken();
  // The query has nothing to do. If a decision is due, it gets a round for it.
  void on_idle();

 private:
  struct Arrived {
    RoundId round;
    int64_t time;
  };

  const entry::Shedding& current() const { return permits_.current(); }
  int level_for(RoundId round);
  Concessions concessions_for(size_t used, bool may_have_been_seen) const;
  std::optional<entry::Shedding> decision(RoundId round, int level, const Concessions& concessions);
  void note_effect_begins();
  void note_effect();
  void check_fits();
  void ask_for_round();

  Runtime& runtime_;
  Query& query_;
  const Permits& permits_;
  bool is_enabled_ = false;

  std::deque<Arrived> arrivals_;
  int64_t level_set_at_ = 0;
  Concessions watched_;  // whose effect on memory the next three tell
  size_t used_before_ = 0;
  std::optional<size_t> used_after_ = 0;
  bool has_taken_round_ = false;
  Alarm alarm_;
};

}  // namespace weir
