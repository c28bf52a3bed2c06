#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "executor/patterns/event_store.h"
#include "executor/patterns/event_tests.h"
#include "executor/patterns/hashed_lists.h"
#include "executor/state/key_table.h"

namespace weir {

// A pattern's partial matches: what each has taken, what it waits for, and when it is due to end.
// It knows none of the pattern's rules, which are the Matcher's.
class PartialMatches final : public Synopsis {
 public:
  // The match that has taken nothing, and stands for every match that is yet to start.
  static constexpr Slot kBlank = 0;
  // Names the list of the matches that wait for an event with no equality. Any other list is named by a hash.
  static constexpr uint64_t kPlainList = 1;

  struct Match {
    Time start = kNoTime;  // of its first event
    uint64_t serial = 0;
    uint64_t last_event = 0;  // the number of the last event to have touched it
    Slot key = kNoSlot;
    Slot older = kNoSlot;
    Slot newer = kNoSlot;
    // The pattern's steps from `first_open` to `frontier` are open to the match.
    uint8_t first_open = 0;
    uint8_t frontier = 0;
    uint8_t last_step = 0;  // the step that `last_event` served
    bool is_over = false;
  };

  // What a match has for one of the pattern's events.
  struct Taken {
    Slot first = kNoSlot;
    Slot last = kNoSlot;
    Slot history = kNoSlot;
    uint32_t count = 0;  // of an absence, 1 once it has completed, or kStopped
  };
  static constexpr uint32_t kStopped = UINT32_MAX;

  struct Key {
    uint32_t matches = 0;
    uint32_t is_spent = 0;  // no match can start for now
  };

  PartialMatches(const plan::Node& node, const ComparandLayout& layout);

  std::vector<Slot> find_keys(const Keys& keys);
  Key& key(Slot key) { return keys_[key]; }
  EventStore& events(size_t input) { return stores_[input]; }
  const EventStore& events_for(size_t event) const { return stores_[inputs_[event]]; }

  Match& operator[](Slot match) { return matches_[match]; }
  Taken& taken(Slot match, size_t event) { return cells_[match * width_ + event].taken; }
  const Taken& taken(Slot match, size_t event) const { return cells_[match * width_ + event].taken; }
  // Appends the slots of all that a match took, newest first, for an event of which it keeps all.
  void list_history(Slot match, size_t event, size_t most, std::vector<Slot>& slots) const;

  // A match with what another has taken for the events before `end_event`. Throws past the limit for a key.
  Slot copy(Slot original, Slot key, size_t end_event);
  void take(Slot match, size_t event, Slot row, Time now);
  // Ends a match, which waits for nothing from now on, but can be read until it is erased.
  void end(Slot match);
  void erase(Slot match);
  Slot oldest() const { return oldest_; }

  void wait(Slot match, size_t event, uint64_t list);
  void stop_waiting(Slot match);
  Slot first_waiting(Slot key, size_t event, uint64_t list) const {
    return list == kPlainList ? plain_lists_[key * width_ + event].first
                              : hashed_lists_[event].find(list).first;
  }
  Slot next_waiting(Slot match, size_t event) const { return cells_[match * width_ + event].next; }

  // The next three only ask for memory that will soon be used.
  bool outgrows_cache() const { return slots_.in_use() > 4096; }
  void prefetch_list(size_t event, uint64_t list) const { hashed_lists_[event].prefetch_bucket(list); }
  void prefetch_matches(std::span<const Slot> matches) const;

  // Frees the events and keys that nothing needs. Their room is reused, and given back once all are gone.
  void finish_round();

  size_t bytes() const override;

 private:
  friend class PatternTables;

  struct Cell {
    Taken taken;
    uint64_t list = 0;  // 0 unless it waits
    Slot previous = kNoSlot;
    Slot next = kNoSlot;
  };

  // One of a step's events, and those before it. Copies of a match share them.
  struct Link {
    Slot row;
    Slot previous;
    uint32_t holders;
  };

  void start_afresh();
  void leave_list(Slot match, size_t event);
  void insert_after(Slot match, Slot older);

  const plan::Node& node_;
  const ComparandLayout& layout_;
  size_t width_;
  std::vector<size_t> inputs_;      // for each event
  std::vector<uint8_t> keeps_all_;  // for each event
  std::deque<EventStore> stores_;

  std::unique_ptr<KeyTable> key_table_;
  std::vector<Key> keys_;
  std::vector<MatchList> plain_lists_;
  std::vector<HashedLists> hashed_lists_;  // for each event

  SlotPool slots_;
  std::vector<Match> matches_;
  std::vector<Cell> cells_;
  SlotPool link_slots_;
  std::vector<Link> links_;
  // The matches that have started are linked in the order of their starts.
  Slot oldest_ = kNoSlot;
  Slot newest_ = kNoSlot;
  uint64_t serials_ = 0;

  std::vector<Slot> maybe_unused_;
};

}  // namespace weir
