#include "executor/patterns/partial_matches.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"

namespace weir {

PartialMatches::PartialMatches(const plan::Node& node, const ComparandLayout& layout)
    : node_(node), layout_(layout), width_(node.as<plan::Pattern>()->events.size()) {
  const plan::Pattern& pattern = *node.as<plan::Pattern>();
  for (size_t event = 0; event < width_; ++event) {
    inputs_.push_back(pattern.events[event].input);
    keeps_all_.push_back(pattern.keeps_all(event) ? 1 : 0);
  }
  start_afresh();
}

void PartialMatches::start_afresh() {
  stores_.clear();
  for (size_t input = 0; input < node_.inputs.size(); ++input)
    stores_.emplace_back(plan::types_of(kept_columns(node_, input)), layout_.of_input(input).size());
  key_table_ = std::make_unique<KeyTable>();
  keys_ = std::vector<Key>();
  plain_lists_ = std::vector<MatchList>();
  hashed_lists_ = std::vector<HashedLists>(width_);
  slots_ = SlotPool();
  link_slots_ = SlotPool();
  slots_.take();
  matches_ = std::vector{matches_.empty() ? Match() : matches_[kBlank]};
  cells_ = std::vector<Cell>(width_);
  links_ = std::vector<Link>();
}

std::vector<Slot> PartialMatches::find_keys(const Keys& keys) {
  std::vector<Slot> slots = key_table_->find_or_add(keys);
  keys_.resize(key_table_->slot_end());
  plain_lists_.resize(keys_.size() * width_);
  maybe_unused_.insert(maybe_unused_.end(), slots.begin(), slots.end());
  return slots;
}

void PartialMatches::list_history(Slot match, size_t event, size_t most, std::vector<Slot>& slots) const {
  for (Slot link = taken(match, event).history; link != kNoSlot && most > 0;
       link = links_[link].previous, --most)
    slots.push_back(links_[link].row);
}

Slot PartialMatches::copy(Slot original, Slot key, size_t end_event) {
  if (++keys_[key].matches > limits::kPartialMatches) {
    throw SqlError(sqlstate::kLimitExceeded, "the pattern has more than {} partial matches for one key",
                   limits::kPartialMatches)
        .with_hint("Add WITHIN, or shorten it; or use PARTITION BY, or a stricter filter on the first step.");
  }
  const Slot match = slots_.take();
  if (match == matches_.size()) {
    matches_.emplace_back();
    cells_.resize(cells_.size() + width_);
  }
  if (const Slot soon = slots_.upcoming(); soon != kNoSlot) {
    prefetch(&matches_[soon]);
    prefetch(&cells_[soon * width_], width_);
  }
  matches_[match] = {.serial = ++serials_, .key = key};
  for (size_t event = 0; event < end_event; ++event) {
    const Taken& shared = taken(match, event) = taken(original, event);
    if (shared.last == kNoSlot) continue;
    stores_[inputs_[event]].hold(shared.first);
    stores_[inputs_[event]].hold(shared.last);
    if (shared.history != kNoSlot) ++links_[shared.history].holders;
    matches_[match].start = matches_[original].start;
  }
  if (matches_[match].start != kNoTime) insert_after(match, original);
  return match;
}

void PartialMatches::take(Slot match, size_t event, Slot row, Time now) {
  if (matches_[match].start == kNoTime) {
    matches_[match].start = newest_ == kNoSlot ? now : std::max(now, matches_[newest_].start);
    insert_after(match, newest_);
  }
  EventStore& store = stores_[inputs_[event]];
  Taken& own = taken(match, event);
  store.hold(row);
  if (own.count++ == 0) {
    store.hold(own.first = row);
  } else {
    store.release(own.last);
  }
  own.last = row;
  if (!keeps_all_[event]) return;
  const Slot link = link_slots_.take();
  links_.resize(link_slots_.end());
  links_[link] = {row, std::exchange(own.history, link), 1};
  store.hold(row);
}

void PartialMatches::insert_after(Slot match, Slot older) {
  Slot& newer = older == kNoSlot ? oldest_ : matches_[older].newer;
  matches_[match].older = older;
  matches_[match].newer = newer;
  (newer == kNoSlot ? newest_ : matches_[newer].older) = match;
  newer = match;
}

void PartialMatches::end(Slot match) {
  stop_waiting(match);
  Match& own = matches_[match];
  own.is_over = true;
  if (--keys_[own.key].matches == 0) maybe_unused_.push_back(own.key);
  if (own.start == kNoTime) return;
  (own.older == kNoSlot ? oldest_ : matches_[own.older].newer) = own.newer;
  (own.newer == kNoSlot ? newest_ : matches_[own.newer].older) = own.older;
}

void PartialMatches::erase(Slot match) {
  for (size_t event = 0; event < width_; ++event) {
    const Taken own = std::exchange(taken(match, event), {});
    if (own.last == kNoSlot) continue;
    EventStore& store = stores_[inputs_[event]];
    store.release(own.first);
    store.release(own.last);
    for (Slot link = own.history; link != kNoSlot && --links_[link].holders == 0;
         link = links_[link].previous) {
      store.release(links_[link].row);
      link_slots_.give_back(link);
    }
  }
  slots_.give_back(match);
}

void PartialMatches::wait(Slot match, size_t event, uint64_t list) {
  MatchList& ends = list == kPlainList ? plain_lists_[matches_[match].key * width_ + event]
                                       : hashed_lists_[event].find_or_add(list);
  Cell& cell = cells_[match * width_ + event];
  cell.list = list;
  cell.previous = std::exchange(ends.last, match);
  cell.next = kNoSlot;
  (cell.previous == kNoSlot ? ends.first : cells_[cell.previous * width_ + event].next) = match;
}

void PartialMatches::stop_waiting(Slot match) {
  for (size_t event = 0; event < width_; ++event) {
    if (cells_[match * width_ + event].list != 0) leave_list(match, event);
  }
}

void PartialMatches::leave_list(Slot match, size_t event) {
  Cell& cell = cells_[match * width_ + event];
  const uint64_t list = std::exchange(cell.list, 0);
  HashedLists& hashed = hashed_lists_[event];
  if (list != kPlainList && cell.previous == kNoSlot && cell.next == kNoSlot) {
    hashed.erase(list);
    return;
  }
  MatchList& ends =
      list == kPlainList ? plain_lists_[matches_[match].key * width_ + event] : hashed.find_or_add(list);
  (cell.previous == kNoSlot ? ends.first : cells_[cell.previous * width_ + event].next) = cell.next;
  (cell.next == kNoSlot ? ends.last : cells_[cell.next * width_ + event].previous) = cell.previous;
}

void PartialMatches::prefetch_matches(std::span<const Slot> matches) const {
  for (const Slot match : matches) {
    prefetch(&matches_[match]);
    prefetch(&cells_[match * width_], width_);
  }
  for (const Slot match : matches) {
    for (const Slot neighbour : {matches_[match].older, matches_[match].newer}) {
      if (neighbour != kNoSlot) prefetch(&matches_[neighbour]);
    }
    for (size_t event = 0; event < width_; ++event) {
      if (const Slot row = taken(match, event).last; row != kNoSlot) events_for(event).prefetch_event(row);
    }
  }
}

void PartialMatches::finish_round() {
  for (EventStore& store : stores_) store.finish_round();
  for (const Slot key : maybe_unused_) {
    if (keys_[key].matches == 0 && !keys_[key].is_spent) key_table_->erase(key);
  }
  maybe_unused_.clear();
  constexpr size_t kFewSlots = 64;
  if (key_table_->size() == 0 && slots_.end() + key_table_->slot_end() > kFewSlots) start_afresh();
}

size_t PartialMatches::bytes() const {
  size_t total = key_table_->bytes() + bytes_of(keys_) + bytes_of(plain_lists_) + slots_.bytes() +
                 bytes_of(matches_) + bytes_of(cells_) + link_slots_.bytes() + bytes_of(links_);
  for (const EventStore& store : stores_) total += store.bytes();
  for (const HashedLists& lists : hashed_lists_) total += lists.bytes();
  return total;
}

}  // namespace weir
