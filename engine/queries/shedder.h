#pragma once

#include <deque>

#include "engine/channels/outlet.h"
#include "engine/durability/entries.h"
#include "engine/runtime/wakeups.h"
#include "executor/operators/query_host.h"

namespace weir {

class Database;
class Query;

// Trades a query's accuracy for time and memory, if it has overload = 'shed'.
//
// It decides as the query comes to a round, from how long that has waited and from the memory in use. Neither
// is the same in a replay, so each decision is logged, and a replay follows the log.
class Shedder {
 public:
  Shedder(Database& database, Query& query, Position planned_at);

  void set_enabled(bool is_enabled);
  bool is_enabled() const { return is_enabled_; }
  bool has_been_enabled() const { return has_been_enabled_; }
  bool is_degraded() const { return current_.level > 0 || current_.concessions != Concessions(); }
  const entry::Shed& decision() const { return current_; }

  void note_arrival(RoundId round);
  // For the round that the query would take next. False if the rounds before it must first be finished.
  bool prepare(RoundId round, bool is_at_rest);
  // The query takes it. Leaves out some rows of the streams, and returns how many.
  int64_t sample(InputRound& round);
  // The query has nothing to do. If a decision is due, it gets a round for it.
  void on_idle();

  void restore(const entry::Shed& decision);

 private:
  struct Arrived {
    RoundId round;
    int64_t time;
  };

  void begin();
  bool follow_log(RoundId round, bool is_at_rest);
  int level_for(RoundId round);
  Concessions concessions_for(size_t used, bool is_replay) const;
  void decide(RoundId round, int level, const Concessions& concessions);
  void note_effect();
  void check_fits();
  void ask_for_round();

  Database& database_;
  Query& query_;
  bool is_enabled_ = false;
  bool has_been_enabled_ = false;
  Position first_enabled_at_ = 0;  // a replay does not look for decisions before it
  entry::Shed current_;
  std::deque<entry::Shed> logged_;

  // These only guide its decisions.
  std::deque<Arrived> arrivals_;
  int64_t level_set_at_ = 0;
  size_t used_before_ = 0;  // the last concessions
  std::optional<size_t> used_after_ = 0;
  bool has_taken_round_ = false;  // since then
  Alarm alarm_;
};

}  // namespace weir
