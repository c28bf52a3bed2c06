// Tumbling, hopping, session and count windows.

#include <algorithm>

#include "upgrade/operators/window_assigners.h"

namespace weir::format1 {
namespace {

// The types of the keys by which a window's rows were put in groups.
std::vector<Type> group_key_types(const plan::Node& node) {
  const plan::ClosingWindow& window = *node.as<plan::ClosingWindow>();
  if (!window.aggregate && window.kind != plan::ClosingWindow::Kind::Time) return {};
  const plan::Columns& input = node.input().columns;
  return plan::types_at(
      input, plan::indexes_of(input, window.aggregate ? window.aggregate->keys : window.partition));
}

bool ran_in_slices(const plan::Node& node) {
  const plan::ClosingWindow& window = *node.as<plan::ClosingWindow>();
  const bool is_plain = !window.zone && !window.fill && !window.ttl && !window.trigger.fires_again();
  if (!is_plain || !window.aggregate || window.kind != plan::ClosingWindow::Kind::Time ||
      window.slide >= window.size)
    return false;
  for (const Type type : group_key_types(node)) {
    if (type.layout() == Layout::Float || type.layout() == Layout::Decimal ||
        type.layout() == Layout::Interval)
      return false;
  }
  return std::ranges::all_of(window.aggregate->calls, [&](const plan::AggregateCall& call) {
    return CallDecoder(call, node.input().columns, Retraction::None).can_merge();
  });
}

AccumulatorsImage accumulators_of_window(const OperatorImage& image) {
  return {image.in, image.node().as<plan::ClosingWindow>()->aggregate->calls, image.node().input().columns,
          Retraction::None};
}

void convert_slices(const OperatorImage& image) {
  struct Cell {
    Slot key;
    Slot group;
  };
  expect_synopsis(image.in, "next closing");
  const auto next_end = image.in.get<Int128>();
  expect_synopsis(image.in, "groups by slice of time");
  const CountedRowsImage keys(image.in, group_key_types(image.node()));
  const AccumulatorsImage calls = accumulators_of_window(image);
  const SlotPoolImage pool(image.in);

  NamedGroups names{followed_by(group_key_types(image.node()), {TypeId::Numeric})};
  std::vector<std::pair<Slot, Int128>> key_and_slice(pool.end);
  for (size_t left = image.in.get_count(); left > 0; --left) {
    const auto start = image.in.get<Int128>();
    for (const Cell& cell : image.in.get_vector<Cell>()) {
      require(cell.group < pool.end);
      key_and_slice[names.groups.emplace_back(cell.group)] = {cell.key, start};
    }
  }
  names.keys_of = [&](std::span<const Slot> groups) {
    std::vector<Slot> slots;
    RowBuilder starts({TypeId::Numeric});
    for (const Slot group : groups) {
      slots.push_back(key_and_slice[group].first);
      starts.add(Decimal(key_and_slice[group].second, 0));
    }
    return side_by_side(keys.rows.read(slots), starts.take());
  };

  image.begin("next closing", {TypeId::Numeric});
  if (!names.groups.empty())
    image.out.write({{share(Column::repeated({TypeId::Numeric, Decimal(next_end, 0)}, 1))}, 1});
  GroupTableWriter table(image, "groups", names, {TypeId::BigInt});
  for (size_t place = 0; place < names.groups.size(); ++place) {
    table.add(place);
    table.assign_to(names.groups[place]);
  }
  table.flush();
  calls.write_tables(image, names);
}

// Converts the lists that linked the groups of each window.
void convert_window_groups(const OperatorImage& image, const NamedGroups& names) {
  struct Group {
    Slot next;
    Slot next_changed;
    uint64_t bits;  // the new rows in the lowest 61, and then whether it had changed
  };
  struct Window {
    BoundsImage bounds;
    Slot first;
    Slot last;
    Slot first_changed;
    Slot last_changed;
  };
  constexpr uint64_t kIsChanged = uint64_t{1} << 61;
  const auto groups = image.in.get_vector<Group>();
  const auto windows = image.in.get_vector<Window>();
  std::vector<std::optional<Slot>> window_places(windows.size());
  Slot place = 0;
  for (const Slot window : image.in.get_vector<Slot>()) {
    if (!at(window_places, window)) window_places[window] = place++;
  }
  image.begin("firings", {TypeId::BigInt});
  image.out.write(row_of_integers({image.in.get<int64_t>()}));

  GroupTableWriter table(image, "groups", names,
                         {TypeId::BigInt, TypeId::BigInt, TypeId::BigInt, TypeId::Boolean, TypeId::BigInt});
  std::vector<std::optional<Slot>> changed_places(groups.size());
  for (Slot window = 0; window < windows.size(); ++window) {
    for (const Slot group : linked_slots(windows[window].first_changed, groups.size(),
                                         [&](Slot slot) { return at(groups, slot).next_changed; }))
      changed_places[group] = place++;
    for (const Slot group : linked_slots(windows[window].first, groups.size(),
                                         [&](Slot slot) { return at(groups, slot).next; })) {
      const uint64_t bits = groups[group].bits;
      table.add(place++, changed_places[group], window_places[window], (bits & kIsChanged) != 0,
                bits & (kIsChanged - 1));
      table.assign_to(group);
    }
  }
  table.flush();
}

void convert_aggregated_groups(const OperatorImage& image, const NamedGroups& names) {
  struct Group {
    Slot accumulator;
    uint32_t last_add;
    uint32_t shown;
  };
  const AccumulatorsImage calls = accumulators_of_window(image);
  const SlotPoolImage pool(image.in);
  const auto groups = image.in.get_vector<Group>();
  const std::vector<Type> output = plan::types_of(image.node().columns);
  const RowStoreImage shown(image.in, output);

  NamedGroups accumulators{names.types};
  std::vector<Slot> owners(pool.end);
  for (const Slot group : names.groups) {
    const Slot accumulator = at(groups, group).accumulator;
    if (accumulator == kNoSlot) continue;
    require(accumulator < pool.end);
    owners[accumulators.groups.emplace_back(accumulator)] = group;
  }
  accumulators.keys_of = [&](std::span<const Slot> part) {
    std::vector<Slot> slots(part.size());
    std::ranges::transform(part, slots.begin(), [&](Slot accumulator) { return owners[accumulator]; });
    return names.keys_of(slots);
  };
  calls.write_tables(image, accumulators);

  image.begin("shown", names.schema_with(output));
  in_parts(shown.slots(), [&](std::span<const Slot> part) {
    image.out.write(side_by_side(names.keys_of(part), shown.read(part)));
  });
}

struct BufferedGroup {
  std::vector<Slot> rows;
  uint64_t shown;
  BoundsImage shown_bounds;
};

void write_buffered_rows(const OperatorImage& image, const NamedGroups& names,
                         const std::vector<BufferedGroup>& groups, const RowPoolImage& rows,
                         const std::vector<uint32_t>& uses) {
  std::vector<bool> is_written(uses.size());
  std::vector<Slot> owners;
  std::vector<Slot> values;
  RowBuilder numbers({TypeId::BigInt});
  const auto flush = [&] {
    if (!owners.empty())
      image.out.write(side_by_side(side_by_side(names.keys_of(owners), numbers.take()), rows.read(values)));
    owners.clear();
    values.clear();
  };
  for (const Slot group : names.groups) {
    for (const Slot row : at(groups, group).rows) {
      owners.push_back(group);
      numbers.add(at(uses, row) > 1 ? std::optional(row) : std::nullopt);
      values.push_back(is_written[row] ? kNoSlot : row);
      is_written[row] = true;
      if (numbers.is_full()) flush();
    }
  }
  flush();
}

void convert_buffered_groups(const OperatorImage& image, const NamedGroups& names) {
  std::vector<Type> types = plan::types_of(image.node().input().columns);
  const RowPoolImage rows(image.in, types);
  const auto uses = image.in.get_vector<uint32_t>();
  std::vector<BufferedGroup> groups;
  for (size_t left = image.in.get_count(); left > 0; --left)
    groups.push_back({image.in.get_vector<Slot>(), image.in.get<uint64_t>(), image.in.get<BoundsImage>()});

  types.insert(types.begin(), TypeId::BigInt);
  image.begin("rows", names.schema_with(types));
  write_buffered_rows(image, names, groups, rows, uses);
  GroupTableWriter table(image, "shown", names, std::vector<Type>(4, TypeId::BigInt));
  for (const Slot group : names.groups) {
    const BoundsImage& bounds = groups[group].shown_bounds;
    if (groups[group].shown > 0) table.add(groups[group].shown, bounds.id, bounds.start, bounds.end);
    table.assign_to(group);
  }
  table.flush();
}

}  // namespace

void convert_closing_window(const OperatorImage& image) {
  if (ran_in_slices(image.node())) return convert_slices(image);
  const plan::ClosingWindow& window = *image.node().as<plan::ClosingWindow>();
  const AssignerImage assigner(image);

  expect_synopsis(image.in, window.aggregate ? "groups by window" : "rows by window");
  std::vector<Type> types = group_key_types(image.node());
  NamedGroups names{assigner.name_types()};
  names.types = names.schema_with(types);
  // A group's key began with the slot of its window.
  types.insert(types.begin(), TypeId::BigInt);
  const CountedRowsImage keys(image.in, types);
  names.groups = keys.rows.slots();
  names.keys_of = [&](std::span<const Slot> groups) {
    const Rows rows = keys.rows.read(groups);
    const std::span windows(rows.columns[0]->values<int64_t>(), rows.count);
    return side_by_side(assigner.names_of(std::vector<Slot>(windows.begin(), windows.end())),
                        columns_from(rows, 1));
  };

  convert_window_groups(image, names);
  window.aggregate ? convert_aggregated_groups(image, names) : convert_buffered_groups(image, names);
  if (window.trigger.every_ticks) image.convert_integer("next firing", "next firing");
}

}  // namespace weir::format1
