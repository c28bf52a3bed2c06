#include "executor/patterns/pattern_tables.h"

#include <algorithm>

#include "executor/state/key_decoder.h"

namespace weir {
namespace {

// kNoSlot and kNoRow are saved as NULL.
std::optional<uint32_t> unless_absent(uint32_t number) {
  return number == kNoSlot ? std::nullopt : std::optional(number);
}

std::vector<Type> bigints(size_t count) { return std::vector<Type>(count, TypeId::BigInt); }

}  // namespace

PatternTables::PatternTables(PartialMatches& state, Matcher& matcher)
    : state_(state), matcher_(matcher), restoring_(fresh()) {
  const plan::Columns& input = state.node_.inputs[0].columns;
  key_types_ = plan::types_at(input, plan::indexes_of(input, state.node_.as<plan::Pattern>()->partition[0]));
}

PatternTables::Restoring PatternTables::fresh() const {
  return {.events = std::vector<Numbers>(state_.stores_.size()),
          .waiting = std::vector<Places>(state_.width_)};
}

StateTables PatternTables::all() {
  StateTables tables = {spent_keys_table()};
  for (size_t input = 0; input < state_.stores_.size(); ++input) tables.push_back(events_table(input));
  tables.push_back(history_table());
  tables.emplace_back(matches_table()).finish = [this] { finish(); };
  return tables;
}

// The groups of `save` and `restore` are the slots of keys.
StateTable PatternTables::table(std::string role, const std::vector<Type>& columns, Save save,
                                GroupRows::Drain restore) {
  const auto find_keys = [this](const Rows& keys) {
    return state_.find_keys(Keys(keys, key_of_all(key_types_.size(), false)));
  };
  StateTable table =
      table_by_group(std::move(role), {key_types_, first_places(key_types_.size()), nullptr, find_keys},
                     columns, nullptr, std::move(restore));
  table.save = [this, columns, save = std::move(save)](const StateTable::Write& write) {
    GroupRows out(columns, [&](std::span<const Slot> keys, const Rows& rows) {
      write(side_by_side(state_.key_table_->read(keys, key_types_), rows));
    });
    save(out);
    out.flush();
  };
  return table;
}

StateTable PatternTables::spent_keys_table() {
  const auto save = [this](GroupRows& out) {
    for (const Slot key : state_.key_table_->slots()) {
      if (state_.keys_[key].is_spent) out.add(true);
      out.assign_to(key);
    }
  };
  const auto restore = [this](std::span<const Slot> keys, const Rows& /*saved*/) {
    for (const Slot key : keys) state_.keys_[key].is_spent = 1;
  };
  return table("spent keys", {TypeId::Boolean}, save, restore);
}

StateTable PatternTables::events_table(size_t input) {
  std::vector<Type> columns = bigints(1);
  std::ranges::copy(plan::types_of(kept_columns(state_.node_, input)), std::back_inserter(columns));
  for (const ComparandLayout::Comparand& comparand : state_.layout_.of_input(input))
    columns.push_back(comparand.expr.type);
  StateTable events = table(
      fmt::format("events {}", input), columns, nullptr,
      [this, input](std::span<const Slot> keys, const Rows& saved) { restore_events(input, keys, saved); });
  events.save = [this, input](const StateTable::Write& write) { save_events(input, write); };
  return events;
}

StateTable PatternTables::history_table() {
  const auto save = [this](GroupRows& out) {
    const Owners all = owners();
    for (const Slot link : all.links) {
      const auto& [key, event] = all.of_links[link];
      out.add(link, event, state_.links_[link].row, unless_absent(state_.links_[link].previous));
      out.assign_to(key);
    }
  };
  return table("history", bigints(4), save, [this](std::span<const Slot> keys, const Rows& saved) {
    for (size_t row = 0; row < keys.size(); ++row) restore_link(keys[row], {saved, row});
  });
}

StateTable PatternTables::matches_table() {
  const auto restore = [this](std::span<const Slot> keys, const Rows& saved) {
    for (size_t row = 0; row < keys.size(); ++row) restore_match(keys[row], {saved, row});
  };
  return table(
      "matches", bigints(5 + 5 * state_.width_ + 4), [this](GroupRows& out) { save_matches(out); }, restore);
}

std::vector<Slot> PatternTables::live_matches() const {
  std::vector<Slot> matches;
  for (Slot match = PartialMatches::kBlank + 1; match < state_.matches_.size(); ++match) {
    if (!state_.matches_[match].is_over) matches.push_back(match);
  }
  return matches;
}

PatternTables::Owners PatternTables::owners() const {
  Owners all;
  for (const EventStore& store : state_.stores_) all.of_events.emplace_back(store.slot_end(), kNoSlot);
  all.of_links.resize(state_.links_.size(), {kNoSlot, 0});
  for (const Slot match : live_matches()) {
    const Slot key = state_.matches_[match].key;
    for (size_t event = 0; event < state_.width_; ++event) {
      const PartialMatches::Taken& taken = state_.taken(match, event);
      if (taken.last == kNoSlot) continue;
      std::vector<Slot>& of_events = all.of_events[state_.inputs_[event]];
      of_events[taken.first] = of_events[taken.last] = key;
      const auto known = std::ssize(all.links);
      for (Slot link = taken.history; link != kNoSlot && all.of_links[link].first == kNoSlot;
           link = state_.links_[link].previous) {
        all.of_links[all.links.emplace_back(link)] = {key, event};
        of_events[state_.links_[link].row] = key;
      }
      std::reverse(all.links.begin() + known, all.links.end());
    }
  }
  return all;
}

void PatternTables::save_events(size_t input, const StateTable::Write& write) const {
  const std::vector<Slot> owners_of = std::move(owners().of_events[input]);
  std::vector<Slot> events = row_range(0, owners_of.size());
  std::erase_if(events, [&](Slot event) { return owners_of[event] == kNoSlot; });
  const EventStore& store = state_.stores_[input];
  in_parts(events, [&](std::span<const Slot> part) {
    std::vector<Slot> keys;
    for (const Slot event : part) keys.push_back(owners_of[event]);
    Rows rows = side_by_side(followed_by(state_.key_table_->read(keys, key_types_), {column_of_each(part)}),
                             store.read(part));
    for (size_t which = 0; which < state_.layout_.of_input(input).size(); ++which) {
      Column values(state_.layout_.of_input(input)[which].expr.type, part.size());
      for (size_t row = 0; row < part.size(); ++row) {
        std::string_view key = store.comparand(part[row], which);
        key.empty() ? values.set_null(row) : decode_key_part(key, {}, values, row);
      }
      rows.columns.push_back(share(std::move(values)));
    }
    write(rows);
  });
}

// For each cell, its match's place in the list in which it waits, or kNoRow.
Selection PatternTables::waiting_places() const {
  const size_t width = state_.width_;
  Selection places(state_.cells_.size(), kNoRow);
  for (size_t cell = 0; cell < places.size(); ++cell) {
    if (state_.cells_[cell].list == 0 || state_.cells_[cell].previous != kNoSlot) continue;
    RowIndex place = 0;
    for (Slot match = cell / width; match != kNoSlot; match = state_.next_waiting(match, cell % width))
      places[match * width + cell % width] = place++;
  }
  return places;
}

void PatternTables::save_matches(GroupRows& out) const {
  const Selection waiting = waiting_places();
  Selection ages(state_.matches_.size(), kNoRow);
  RowIndex age = 0;
  for (Slot match = state_.oldest_; match != kNoSlot; match = state_.matches_[match].newer)
    ages[match] = age++;
  Selection turns(2 * state_.matches_.size(), kNoRow);
  RowIndex turn = 0;
  for (const Slot side : matcher_.deadlines().scheduled()) turns[side] = turn++;

  for (const Slot match : live_matches()) {
    const PartialMatches::Match& own = state_.matches_[match];
    out.add(own.serial, ages[match] == kNoRow ? std::nullopt : std::optional(own.start),
            unless_absent(ages[match]), own.first_open, own.frontier);
    for (size_t event = 0; event < state_.width_; ++event) {
      const auto [first, last, history, count] = state_.taken(match, event);
      out.add(count == PartialMatches::kStopped ? -1 : int64_t{count}, unless_absent(first),
              unless_absent(last), unless_absent(history),
              unless_absent(waiting[match * state_.width_ + event]));
    }
    for (const Slot side : {2 * match, 2 * match + 1})
      out.add(turns[side] == kNoRow ? std::nullopt : std::optional(matcher_.deadlines().due(side)),
              unless_absent(turns[side]));
    out.assign_to(own.key);
  }
}

Slot PatternTables::slot_of(const Numbers& numbers, Slot key, std::optional<int64_t> number) {
  if (!number) return kNoSlot;
  const auto found = numbers.find(std::pair(key, *number));
  require_sound(found != numbers.end());
  return found->second;
}

void PatternTables::restore_events(size_t input, std::span<const Slot> keys, const Rows& saved) {
  const size_t comparands = state_.layout_.of_input(input).size();
  const size_t first_comparand = saved.columns.size() - comparands;
  EventStore& store = state_.stores_[input];
  const std::vector<Slot> events = store.insert_unheld(columns_from(saved, 1), row_range(0, saved.count));
  for (size_t row = 0; row < saved.count; ++row)
    restoring_.events[input].emplace(std::pair(keys[row], RowReader(saved, row).next()), events[row]);
  for (size_t which = 0; which < comparands; ++which) {
    const Keys values(saved, {{.index = first_comparand + which}});
    for (size_t row = 0; row < saved.count; ++row) {
      if (!saved.columns[first_comparand + which]->is_null(row))
        store.set_comparand(events[row], which, values[row]);
    }
  }
}

void PatternTables::restore_link(Slot key, RowReader in) {
  const int64_t number = in.next();
  const auto event = in.next<size_t>();
  require_sound(event < state_.width_);
  const size_t input = state_.inputs_[event];
  const Slot row = slot_of(restoring_.events[input], key, in.next());
  const Slot previous = slot_of(restoring_.links, key, in.next_unless_null());
  state_.stores_[input].hold(row);
  if (previous != kNoSlot) ++state_.links_[previous].holders;
  state_.links_.push_back({row, previous, 0});
  restoring_.links.emplace(std::pair(key, number), state_.link_slots_.take());
}

void PatternTables::restore_match(Slot key, RowReader in) {
  const Slot match = state_.slots_.take();
  state_.cells_.resize(state_.cells_.size() + state_.width_);
  ++state_.keys_[key].matches;
  PartialMatches::Match& own =
      state_.matches_.emplace_back(PartialMatches::Match{.serial = in.next<uint64_t>(), .key = key});
  state_.serials_ = std::max(state_.serials_, own.serial);
  own.start = in.next_unless_null().value_or(kNoTime);
  if (const auto age = in.next_unless_null()) restoring_.started.emplace_back(*age, match);
  own.first_open = in.next<uint8_t>();
  own.frontier = in.next<uint8_t>();
  require_sound(own.first_open <= own.frontier &&
                own.frontier < state_.node_.as<plan::Pattern>()->steps.size());

  for (size_t event = 0; event < state_.width_; ++event) {
    const size_t input = state_.inputs_[event];
    PartialMatches::Taken& taken = state_.taken(match, event);
    taken.count = in.next<uint32_t>();
    for (Slot* row : {&taken.first, &taken.last}) {
      *row = slot_of(restoring_.events[input], key, in.next_unless_null());
      if (*row != kNoSlot) state_.stores_[input].hold(*row);
    }
    taken.history = slot_of(restoring_.links, key, in.next_unless_null());
    if (taken.history != kNoSlot) ++state_.links_[taken.history].holders;
    if (const auto place = in.next_unless_null()) restoring_.waiting[event].emplace_back(*place, match);
  }
  for (const Slot side : {2 * match, 2 * match + 1}) {
    const Time due = in.next();
    if (const auto place = in.next_unless_null()) restoring_.deadlines.push_back({*place, side, due});
  }
}

void PatternTables::finish() {
  Restoring restored = std::exchange(restoring_, fresh());
  // Places from different lanes cannot be compared, but starts can.
  std::ranges::sort(restored.started, {},
                    [&](const auto& entry) { return std::pair(state_[entry.second].start, entry); });
  for (const auto& [place, match] : restored.started) state_.insert_after(match, state_.newest_);
  for (size_t event = 0; event < state_.width_; ++event) {
    std::ranges::sort(restored.waiting[event]);
    for (const auto& [place, match] : restored.waiting[event]) {
      const std::optional<uint64_t> list = matcher_.finder().list_for(match, event);
      require_sound(list.has_value());
      if (list) state_.wait(match, event, *list);
    }
  }
  std::ranges::stable_sort(restored.deadlines, {}, &Deadline::place);
  for (const Deadline& deadline : restored.deadlines)
    matcher_.deadlines().schedule(deadline.side, deadline.due);
  state_.maybe_unused_ = std::vector<Slot>();
}

}  // namespace weir
