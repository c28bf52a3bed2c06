#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "executor/aggregates/group_rows.h"
#include "executor/patterns/matcher.h"

namespace weir {

// Saves and restores a pattern's partial matches. Every table starts with the keys of a partition, within
// which events and links of history are known by numbers. The other columns are BIGINTs unless a type is
// given.
//
// "spent keys"  A BOOLEAN that is true: no match can start for these keys for now.
// "events N"    For each input: an event's number, its kept columns, and its comparands as values.
// "history"     A link's number, the pattern's event that it is for, the number of the event that was taken,
// and
//               that of the link before it, which comes first. Copies of a match share their links.
// "matches"     The serial, the start, the place among the started matches, and the first and last open
// steps.
//               For each of the pattern's events: the count (-1 if it is stopped), the first and last events,
//               the last link, and the place among the matches that wait for it. For each side of the last
//               open step: its deadline, and its place among the deadlines. What a match lacks is NULL.
class PatternTables {
 public:
  PatternTables(PartialMatches& state, Matcher& matcher);

  StateTables all();

 private:
  using Numbers = boost::unordered_flat_map<std::pair<Slot, int64_t>, Slot>;  // by key and number
  using Places = std::vector<std::pair<int64_t, Slot>>;

  struct Deadline {
    int64_t place;
    Slot side;
    Time due;
  };

  // What a restore gathers until its last table.
  struct Restoring {
    std::vector<Numbers> events;  // for each input
    Numbers links;
    Places started;
    std::vector<Places> waiting;  // for each of the pattern's events
    std::vector<Deadline> deadlines;
  };

  // For each slot, the key whose matches hold it, or kNoSlot.
  struct Owners {
    std::vector<std::vector<Slot>> of_events;       // for each input
    std::vector<std::pair<Slot, size_t>> of_links;  // with the pattern's event
    std::vector<Slot> links;                        // each after the one before it
  };

  using Save = std::function<void(GroupRows& out)>;
  StateTable table(std::string role, const std::vector<Type>& columns, Save save, GroupRows::Drain restore);
  StateTable spent_keys_table();
  StateTable events_table(size_t input);
  StateTable history_table();
  StateTable matches_table();

  std::vector<Slot> live_matches() const;
  Owners owners() const;
  Selection waiting_places() const;
  void save_events(size_t input, const StateTable::Write& write) const;
  void save_matches(GroupRows& out) const;

  static Slot slot_of(const Numbers& numbers, Slot key, std::optional<int64_t> number);
  void restore_events(size_t input, std::span<const Slot> keys, const Rows& saved);
  void restore_link(Slot key, RowReader in);
  void restore_match(Slot key, RowReader in);
  void finish();
  Restoring fresh() const;

  PartialMatches& state_;
  Matcher& matcher_;
  std::vector<Type> key_types_;
  Restoring restoring_;
};

}  // namespace weir
