// Patterns and sequences.

#include <algorithm>
#include <deque>

#include "upgrade/operators/accumulators.h"
#include "upgrade/operators/key_images.h"

namespace weir::format1 {
namespace {

std::optional<Slot> null_if_none(Slot slot) { return slot == kNoSlot ? std::nullopt : std::optional(slot); }

void convert_fixed_sequence(const OperatorImage& image) {
  const size_t depth = image.node().as<plan::Pattern>()->steps.size() - 1;
  const std::vector<Type> types = plan::types_of(image.node().input().columns);
  const KeyTableImage keys_that_the_events_hold(image.in);
  const DueQueueImage expiries_that_their_times_imply(image.in);
  const auto filled = image.in.get_vector<uint64_t>();
  const RowStoreImage events(image.in, types);
  const auto times = image.in.get_vector<Time>();
  require(depth > 0 || events.slots().empty());

  // Each key had `depth` slots, for its events from the latest back.
  const NamedGroups names{types, {}, [&](std::span<const Slot> slots) { return events.read(slots); }};
  GroupTableWriter table(image, "events", names, {TypeId::BigInt, TypeId::BigInt, TypeId::Boolean});
  for (const Slot event : events.slots()) {
    const size_t back = event % depth;
    table.add(back, at(times, event), (at(filled, event / depth) >> back & 1) != 0);
    table.assign_to(event);
  }
  table.flush();
}

// The events of one input that partial matches had taken.
struct EventsImage {
  EventsImage(ByteReader& in, const plan::Node& node, size_t input)
      : row_types(kept_types(node, input)),
        comparand_types(compared_types(*node.as<plan::Pattern>(), input)),
        rows(in, row_types),
        key_of(in.get_vector<uint32_t>().size(), kNoSlot) {
    for (size_t left = rows.pool.end * comparand_types.size(); left > 0; --left)
      comparands.emplace_back(in.get_string());
  }

  static std::vector<Type> kept_types(const plan::Node& node, size_t input) {
    const plan::ColumnSet kept = node.as<plan::Pattern>()->columns_kept(input);
    std::vector<Type> types;
    for (const plan::Column& column : node.inputs[input].columns) {
      if (kept.contains(column.id)) types.push_back(column.type);
    }
    return types;
  }

  // The types of the distinct values that later comparisons read from the input's events.
  static std::vector<Type> compared_types(const plan::Pattern& pattern, size_t input) {
    std::vector<std::pair<size_t, plan::Expr>> known;
    std::vector<Type> types;
    for (const plan::Pattern::Event& event : pattern.events) {
      for (const plan::Pattern::Comparison& comparison : event.comparisons) {
        const std::pair read(comparison.event, comparison.earlier);
        if (pattern.events[comparison.event].input != input || std::ranges::count(known, read) > 0) continue;
        known.push_back(read);
        types.push_back(comparison.earlier.type);
      }
    }
    return types;
  }

  Rows read(std::span<const Slot> events) const {
    Rows result = followed_by({.count = events.size()}, {column_of_each(events)});
    result = side_by_side(std::move(result), rows.read(events));
    for (size_t which = 0; which < comparand_types.size(); ++which) {
      Column values(comparand_types[which], events.size());
      for (size_t row = 0; row < events.size(); ++row) {
        const std::string& key = at(comparands, events[row] * comparand_types.size() + which);
        key.empty() ? values.set_null(row) : decode_first_part(key, false, values, row);
      }
      result.columns.push_back(share(std::move(values)));
    }
    return result;
  }

  void set_key(Slot event, Slot key) {
    require(event < key_of.size());
    key_of[event] = key;
  }

  std::vector<Type> row_types;
  std::vector<Type> comparand_types;
  RowPoolImage rows;
  std::vector<Slot> key_of;  // for each event, once its matches have been walked
  std::vector<std::string> comparands;
};

class PartialMatchesImage {
 public:
  explicit PartialMatchesImage(const OperatorImage& image);

  void write_tables(const DueQueueImage& deadlines);

 private:
  struct Key {
    uint32_t matches;
    uint32_t is_spent;
  };
  struct Match {
    Time start;
    uint64_t serial;
    uint64_t last_event;
    Slot key;
    Slot older;
    Slot newer;
    uint8_t first_open;
    uint8_t frontier;
    uint8_t last_step;
    uint8_t is_over;
  };
  // What a match had for one of the pattern's events.
  struct Cell {
    Slot first;
    Slot last;
    Slot history;
    uint32_t count;
    uint64_t list;  // 0 unless it waited
    Slot previous;
    Slot next;
  };
  struct Link {
    Slot event;
    Slot previous;
    uint32_t holders;
  };
  struct ListedLink {
    Slot link;
    Slot key;
    size_t event;  // of the pattern
  };

  const Cell& cell(Slot match, size_t event) const {
    return at(cells_, match * pattern_.events.size() + event);
  }
  // Also finds the key of each event.
  std::vector<ListedLink> list_links();
  void write_events(size_t input) const;
  std::vector<Slot> waiting_places() const;
  void write_matches(const DueQueueImage& deadlines) const;

  const OperatorImage& image_;
  const plan::Pattern& pattern_;
  std::deque<EventsImage> events_;
  std::optional<KeyTableImage> key_table_;
  NamedGroups names_;  // of keys
  std::vector<Key> keys_;
  std::vector<Slot> live_;  // the matches, less the blank one
  std::vector<Match> matches_;
  std::vector<Cell> cells_;
  std::vector<Link> links_;
  Slot oldest_;
};

PartialMatchesImage::PartialMatchesImage(const OperatorImage& image)
    : image_(image), pattern_(*image.node().as<plan::Pattern>()) {
  ByteReader& in = image.in;
  for (size_t input = 0; input < image.node().inputs.size(); ++input)
    events_.emplace_back(in, image.node(), input);
  const KeyTableImage& key_table = key_table_.emplace(in);
  keys_ = in.get_vector<Key>();
  in.get_string();  // the ends of the lists, which the cells imply
  live_ = SlotPoolImage(in).in_use();
  std::erase(live_, 0);
  matches_ = in.get_vector<Match>();
  cells_ = in.get_vector<Cell>();
  const SlotPoolImage links_that_the_cells_reach(in);
  links_ = in.get_vector<Link>();
  oldest_ = in.get<Slot>();
  in.get_bytes(sizeof(Slot) + sizeof(uint64_t));  // the newest match, and the last serial

  const plan::Columns& input = image.node().input().columns;
  const std::vector<Type> types = plan::types_at(input, plan::indexes_of(input, pattern_.partition[0]));
  names_ = {types, key_table.slots(),
            [&key_table, types](std::span<const Slot> keys) { return key_table.read(keys, types); }};
}

void PartialMatchesImage::write_tables(const DueQueueImage& deadlines) {
  GroupTableWriter spent(image_, "spent keys", names_, {TypeId::Boolean});
  for (const Slot key : names_.groups) {
    if (at(keys_, key).is_spent != 0) spent.add(true);
    spent.assign_to(key);
  }
  spent.flush();

  const std::vector<ListedLink> listed = list_links();
  for (size_t input = 0; input < events_.size(); ++input) write_events(input);
  GroupTableWriter history(image_, "history", names_, std::vector<Type>(4, TypeId::BigInt));
  for (const auto& [link, key, event] : listed) {
    history.add(link, event, links_[link].event, null_if_none(links_[link].previous));
    history.assign_to(key);
  }
  history.flush();
  write_matches(deadlines);
}

std::vector<PartialMatchesImage::ListedLink> PartialMatchesImage::list_links() {
  std::vector<ListedLink> listed;
  std::vector<uint8_t> is_listed(links_.size());
  for (const Slot match : live_) {
    const Slot key = at(matches_, match).key;
    for (size_t event = 0; event < pattern_.events.size(); ++event) {
      const Cell& taken = cell(match, event);
      EventsImage& events = events_[pattern_.events[event].input];
      if (taken.last == kNoSlot) continue;
      events.set_key(taken.first, key);
      events.set_key(taken.last, key);
      const size_t known = listed.size();
      for (Slot link = taken.history; link != kNoSlot && !at(is_listed, link); link = links_[link].previous) {
        is_listed[link] = 1;
        events.set_key(links_[link].event, key);
        listed.push_back({link, key, event});
      }
      std::ranges::reverse(std::span(listed).subspan(known));
    }
  }
  return listed;
}

void PartialMatchesImage::write_events(size_t input) const {
  const EventsImage& events = events_[input];
  std::vector<Type> schema = followed_by(names_.types, {TypeId::BigInt});
  for (const auto* types : {&events.row_types, &events.comparand_types})
    std::ranges::copy(*types, std::back_inserter(schema));
  image_.begin(fmt::format("events {}", input), std::move(schema));
  std::vector<Slot> held = events.rows.slots();
  std::erase_if(held, [&](Slot event) { return at(events.key_of, event) == kNoSlot; });
  in_parts(held, [&](std::span<const Slot> part) {
    std::vector<Slot> keys(part.size());
    std::ranges::transform(part, keys.begin(), [&](Slot event) { return events.key_of[event]; });
    image_.out.write(side_by_side(names_.keys_of(keys), events.read(part)));
  });
}

// For each cell, its match's place in the list in which it waited.
std::vector<Slot> PartialMatchesImage::waiting_places() const {
  std::vector<Slot> places(cells_.size(), kNoSlot);
  for (const Slot head : live_) {
    for (size_t event = 0; event < pattern_.events.size(); ++event) {
      if (cell(head, event).list == 0 || cell(head, event).previous != kNoSlot) continue;
      const std::vector<Slot> list =
          linked_slots(head, live_.size(), [&](Slot match) { return cell(match, event).next; });
      for (Slot place = 0; place < list.size(); ++place)
        places[list[place] * pattern_.events.size() + event] = place;
    }
  }
  return places;
}

// For each slot below `end`, its place in the list, or kNoSlot.
std::vector<Slot> places_in(const std::vector<Slot>& list, size_t end) {
  std::vector<Slot> places(end, kNoSlot);
  for (Slot place = 0; place < list.size(); ++place) {
    require(list[place] < end);
    places[list[place]] = place;
  }
  return places;
}

void PartialMatchesImage::write_matches(const DueQueueImage& deadlines) const {
  const size_t width = pattern_.events.size();
  const std::vector<Slot> waiting = waiting_places();
  const std::vector<Slot> ages =
      places_in(linked_slots(oldest_, live_.size(), [&](Slot match) { return at(matches_, match).newer; }),
                matches_.size());
  // A match had two slots among the deadlines, one for each side of its last open step.
  const std::vector<Slot> turns = places_in(deadlines.scheduled(), 2 * matches_.size());

  GroupTableWriter table(image_, "matches", names_, std::vector<Type>(5 + 5 * width + 4, TypeId::BigInt));
  for (const Slot slot : live_) {
    const Match& match = matches_[slot];
    table.add(match.serial);
    ages[slot] == kNoSlot ? table.add(std::nullopt, std::nullopt) : table.add(match.start, ages[slot]);
    table.add(match.first_open, match.frontier);
    for (size_t event = 0; event < width; ++event) {
      const Cell& taken = cell(slot, event);
      taken.count == UINT32_MAX ? table.add(-1) : table.add(taken.count);
      for (const Slot number : {taken.first, taken.last, taken.history, waiting[slot * width + event]})
        table.add(null_if_none(number));
    }
    for (const Slot side : {2 * slot, 2 * slot + 1})
      turns[side] == kNoSlot ? table.add(std::nullopt, std::nullopt)
                             : table.add(deadlines.due(side), turns[side]);
    table.assign_to(match.key);
  }
  table.flush();
}

}  // namespace

void convert_pattern(const OperatorImage& image) {
  expect_synopsis(image.in, "partial matches");
  if (image.node().as<plan::Pattern>()->is_fixed_sequence) return convert_fixed_sequence(image);
  PartialMatchesImage matches(image);
  expect_synopsis(image.in, "deadlines");
  matches.write_tables(DueQueueImage(image.in));
  expect_synopsis(image.in, "event count");
  image.in.get<uint64_t>();
}

}  // namespace weir::format1
