#include <algorithm>
#include <array>
#include <utility>

#include "executor/operators/aggregate.h"
#include "executor/windows/group_contents.h"

// Groups that keep only accumulators. A round's adds are folded in one pass, which reads the values to emit
// as it goes; a group that discards its rows goes on with another accumulator.
namespace weir {
namespace {

using Mode = plan::Trigger::Mode;

class AggregatedGroups final : public GroupContents {
 public:
  AggregatedGroups(const plan::Node& node, const GroupTable::Shape& shape)
      : mode_(node.as<plan::ClosingWindow>()->trigger.mode),
        time_(node.columns[1].type),
        key_columns_(row_range_of(1, shape.keys.size())),
        accumulators_(shape.calls, Retraction::None),
        shown_(plan::types_of(node.columns)) {
    for (const Accumulators::Call& call : shape.calls) {
      read_columns_.insert(read_columns_.end(), call.args.begin(), call.args.end());
      if (call.filter) read_columns_.push_back(*call.filter);
    }
  }

  void start_round(const Rows& rows, std::span<const RowIndex> added, size_t group_end) override {
    groups_.resize(group_end);
    round_ = {.rows = {std::vector<ColumnPtr>(rows.columns.size()), added.size()},
              .accumulators = std::vector<GroupId>(added.size()),
              .read_after = Selection(added.size(), kNoRow)};
    for (const size_t column : read_columns_) {
      if (!round_.rows.columns[column])
        round_.rows.columns[column] = share(gather(*rows.columns[column], added));
    }
    round_.weights.resize(added.size());
    std::ranges::transform(added, round_.weights.begin(), [](RowIndex row) { return row != kNoRow; });
  }

  void add(std::span<const Slot> groups, size_t first) override {
    for (size_t i = 0; i < groups.size(); ++i) {
      Group& state = groups_[groups[i]];
      if (state.accumulator == kNoSlot) state.accumulator = accumulator_slots_.take();
      if (state.last_add == kNoRow) round_.touched.push_back(groups[i]);
      state.last_add = first + i;
      round_.accumulators[first + i] = state.accumulator;
    }
  }

  void fire(Slot group, const WindowBounds& bounds, StepIndex step) override {
    Group& state = groups_[group];
    if (mode_ == Mode::Retracting) {
      withdraw(group, step);
      state.shown = round_.firings.size();
      round_.touched.push_back(group);
    }
    round_.changes.add(round_.firings.size(), 1, step);
    round_.firings.push_back(group);
    round_.bounds.push_back(bounds);
    if (state.last_add == kNoRow) {
      round_.values.push_back(kEarlier + round_.read_first.size());
      round_.read_first.push_back(state.accumulator);
    } else {
      RowIndex& reading = round_.read_after[state.last_add];
      if (reading == kNoRow) reading = round_.readings++;
      round_.values.push_back(reading);
    }
    if (mode_ == Mode::Discarding) round_.freed.push_back(std::exchange(state.accumulator, kNoSlot));
  }

  void withdraw(Slot group, StepIndex step) override {
    const RowIndex shown = std::exchange(groups_[group].shown, kNoRow);
    if (shown == kNoRow) return;
    round_.changes.add(shown == kEarlier ? kEarlier + round_.withdrawn.size() : shown, -1, step);
    if (shown == kEarlier) round_.withdrawn.push_back(group);
  }

  void merge(Slot /*group*/, Slot /*into*/) override { WEIR_ASSERT(false); }

  void drop(Slot group) override {
    const Group state = std::exchange(groups_[group], {});
    if (state.accumulator != kNoSlot) round_.freed.push_back(state.accumulator);
    if (state.shown == kEarlier) shown_.clear(group);
  }

  Accumulators* accumulators() override { return &accumulators_; }

  Rows finish_round(const RowStore& keys, Changes& changes, RowErrors& errors) override {
    std::vector<const SqlError*> failures;
    RowErrors value_errors;
    const Rows values = fold(value_errors, failures);
    const Rows fired = side_by_side(
        side_by_side(rows_of(round_.bounds, time_), keys.read(round_.firings, key_columns_)), values);
    changes = std::move(round_.changes);
    for (RowIndex change = 0; change < changes.size() && !value_errors.empty(); ++change) {
      const RowIndex firing = changes.rows[change];
      if (firing < kEarlier && failures[firing]) errors.push_back({change, *failures[firing]});
    }
    Rows rows = mode_ == Mode::Retracting ? pick(fired, shown_.read(round_.withdrawn), changes.rows) : fired;

    remember_shown(fired, failures);
    accumulators_.clear(round_.freed);
    for (const GroupId freed : round_.freed) accumulator_slots_.give_back(freed);
    round_ = {};
    return rows;
  }

  size_t bytes() const override {
    return accumulators_.bytes() + accumulator_slots_.bytes() + bytes_of(groups_) + shown_.bytes();
  }

  // The tables of Accumulators; and "shown", with the row that stands in a retracting result for a group.
  StateTables tables(const GroupKeys& keys) override {
    StateTables tables = accumulators_.tables(accumulator_keys(keys));
    StateTable& shown = tables.emplace_back(table_by_group(
        "shown", keys, shown_.types(), nullptr,
        [this](std::span<const Slot> groups, const Rows& rows) { restore_shown(groups, rows); }));
    shown.save = [this, keys](const StateTable::Write& write) {
      const GroupKeys::Listing listing = keys.list();
      in_parts(shown_.filled_slots(), [&](std::span<const Slot> part) {
        write(side_by_side(listing.keys_of(part), shown_.read(part)));
      });
    };
    // A group whose calls have seen only NULLs may be in none of their tables.
    shown.finish = [this, keys] {
      accumulators_of(keys.list().groups);
      accumulators_.grow(accumulator_slots_.end());
    };
    return tables;
  }

 private:
  // Indexes from this one up are of what was there before the round.
  static constexpr RowIndex kEarlier = RowIndex{1} << 31;

  struct Group {
    GroupId accumulator = kNoSlot;
    RowIndex last_add = kNoRow;  // in this round
    RowIndex shown = kNoRow;     // the firing whose row stands, or kEarlier if that row is stored
  };

  struct Round {
    // For each add.
    Rows rows;
    std::vector<GroupId> accumulators;
    Selection read_after;
    std::vector<int8_t> weights;
    // For each firing.
    std::vector<Slot> firings;
    std::vector<WindowBounds> bounds;
    Selection values;

    RowIndex readings = 0;
    std::vector<GroupId> read_first;
    std::vector<Slot> withdrawn;
    std::vector<Slot> touched;
    std::vector<GroupId> freed;
    Changes changes;
  };

  // Names each accumulator as its group is named.
  GroupKeys accumulator_keys(const GroupKeys& groups) {
    GroupKeys keys = groups;
    keys.list = [this, groups] {
      const GroupKeys::Listing listing = groups.list();
      std::vector<GroupId> used;
      std::vector<Slot> owners(accumulator_slots_.end());
      for (const Slot group : listing.groups) {
        if (groups_[group].accumulator != kNoSlot)
          owners[used.emplace_back(groups_[group].accumulator)] = group;
      }
      return GroupKeys::Listing{std::move(used), [keys_of = listing.keys_of,
                                                  owners = std::move(owners)](std::span<const GroupId> part) {
                                  std::vector<Slot> slots;
                                  for (const GroupId accumulator : part) slots.push_back(owners[accumulator]);
                                  return keys_of(slots);
                                }};
    };
    keys.find_or_add = [this, groups](const Rows& names) {
      return accumulators_of(groups.find_or_add(names));
    };
    return keys;
  }

  // Gives each restored group an accumulator, unless it has one.
  std::vector<GroupId> accumulators_of(std::vector<Slot> groups) {
    for (Slot& group : groups) {
      if (group >= groups_.size()) groups_.resize(group + 1);
      GroupId& accumulator = groups_[group].accumulator;
      if (accumulator == kNoSlot) accumulator = accumulator_slots_.take();
      group = accumulator;
    }
    return groups;
  }

  void restore_shown(std::span<const Slot> groups, const Rows& rows) {
    for (const Slot group : groups) {
      if (group >= groups_.size()) groups_.resize(group + 1);
      require_sound(std::exchange(groups_[group].shown, kEarlier) == kNoRow);
    }
    shown_.put(groups, rows, row_range(0, rows.count));
  }

  static std::vector<size_t> row_range_of(size_t first, size_t count) {
    const Selection range = row_range(first, count);
    return {range.begin(), range.end()};
  }

  static Rows pick(const Rows& recent, const Rows& earlier, Selection& indexes) {
    for (RowIndex& index : indexes) {
      if (index >= kEarlier) index += recent.count - kEarlier;
    }
    return concatenate(std::array{recent, earlier}).gather(indexes);
  }

  // The calls' values for each firing, and its error if it has one.
  Rows fold(RowErrors& errors, std::vector<const SqlError*>& failures) {
    accumulators_.grow(accumulator_slots_.end());
    const Rows earlier = accumulators_.read(round_.read_first, errors);
    for (RowError& failed : errors) failed.row += round_.readings;
    const Selection never(round_.accumulators.size(), kNoRow);
    const Rows recent = accumulators_.fold(
        round_.rows, {round_.accumulators, round_.weights, never, round_.read_after, round_.readings},
        errors);
    Rows values = pick(recent, earlier, round_.values);

    std::vector<const SqlError*> of_value(recent.count + earlier.count);
    for (const RowError& failed : errors) of_value[failed.row] = &failed.error;
    for (const RowIndex value : round_.values) failures.push_back(of_value[value]);
    return values;
  }

  void remember_shown(const Rows& fired, const std::vector<const SqlError*>& failures) {
    for (const Slot group : round_.withdrawn) shown_.clear(group);
    std::vector<Slot> groups;
    Selection firings;
    for (const Slot group : round_.touched) {
      Group& state = groups_[group];
      state.last_add = kNoRow;
      if (state.shown >= kEarlier) continue;
      if (!failures[state.shown]) {
        groups.push_back(group);
        firings.push_back(state.shown);
      }
      state.shown = failures[state.shown] ? kNoRow : kEarlier;
    }
    shown_.put(groups, fired, firings);
  }

  Mode mode_;
  Type time_;
  std::vector<size_t> key_columns_;
  std::vector<size_t> read_columns_;

  Accumulators accumulators_;
  SlotPool accumulator_slots_;
  std::vector<Group> groups_;
  RowStore shown_;
  Round round_;
};

}  // namespace

std::unique_ptr<GroupContents> make_aggregated_groups(const plan::Node& node) {
  return std::make_unique<AggregatedGroups>(
      node, group_shape(*node.as<plan::ClosingWindow>()->aggregate, node.input()));
}

}  // namespace weir
