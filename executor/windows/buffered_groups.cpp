#include <algorithm>
#include <optional>
#include <utility>

#include "executor/state/key_table.h"
#include "executor/windows/group_contents.h"

// Groups that keep their rows. A row is stored once, however many groups it is in.
namespace weir {
namespace {

using Mode = plan::Trigger::Mode;

class BufferedGroups final : public GroupContents {
 public:
  explicit BufferedGroups(const plan::Node& node)
      : mode_(node.as<plan::ClosingWindow>()->trigger.mode),
        time_(node.columns[1].type),
        rows_(plan::types_of(node.input().columns)) {
    for (const plan::Column& column : std::span(node.columns).subspan(plan::ClosingWindow::kOwnColumns))
      passed_on_.push_back(plan::index_of(node.input().columns, column.id));
  }

  void start_round(const Rows& rows, std::span<const RowIndex> added, size_t group_end) override {
    groups_.resize(group_end);
    // A row's adds come one after another.
    Selection taken;
    for (const RowIndex row : added) {
      if (taken.empty() || taken.back() != row) taken.push_back(row);
    }
    const std::vector<Slot> slots = rows_.insert(rows, taken);
    uses_.resize(rows_.slot_end());
    slot_of_add_.clear();
    for (size_t add = 0, next = 0; add < added.size(); ++add) {
      if (added[add] != taken[next]) ++next;
      ++uses_[slot_of_add_.emplace_back(slots[next])];
    }
    listed_ += added.size();
  }

  void add(std::span<const Slot> groups, size_t first) override {
    for (size_t i = 0; i < groups.size(); ++i) add_one(groups[i], first + i);
  }

  void fire(Slot group, const WindowBounds& bounds, StepIndex step) override {
    Group& state = groups_[group];
    if (state.shown_bounds != bounds) withdraw(group, step);
    for (const Slot row : std::span(state.rows).subspan(state.shown)) emit(row, bounds, 1, step);
    if (mode_ == Mode::Discarding) drop(group);
    if (mode_ != Mode::Retracting) return;
    state.shown = state.rows.size();
    state.shown_bounds = bounds;
  }

  void withdraw(Slot group, StepIndex step) override {
    Group& state = groups_[group];
    for (const Slot row : std::span(state.rows).first(std::exchange(state.shown, 0)))
      emit(row, state.shown_bounds, -1, step);
  }

  void merge(Slot group, Slot into) override {
    const Group state = std::exchange(groups_[group], {});
    groups_[into].rows.insert(groups_[into].rows.end(), state.rows.begin(), state.rows.end());
  }

  void drop(Slot group) override {
    const Group state = std::exchange(groups_[group], {});
    listed_ -= state.rows.size();
    for (const Slot row : state.rows) {
      if (--uses_[row] == 0) unused_.push_back(row);
    }
  }

  Rows finish_round(const RowStore& /*keys*/, Changes& changes, RowErrors& /*errors*/) override {
    changes = std::exchange(changes_, {});
    Rows rows = side_by_side(rows_of(std::exchange(bounds_, {}), time_),
                             rows_.store().read(changes.rows, passed_on_));
    for (const Slot row : std::exchange(unused_, {})) rows_.erase(row);
    return rows;
  }

  size_t bytes() const override {
    return rows_.bytes() + bytes_of(uses_) + bytes_of(groups_) + listed_ * sizeof(Slot);
  }

  StateTables tables(const GroupKeys& keys) override { return {rows_table(keys), shown_table(keys)}; }

 private:
  void add_one(Slot group, size_t add) { groups_[group].rows.push_back(slot_of_add_[add]); }

  struct Group {
    std::vector<Slot> rows;
    size_t shown = 0;  // how many of the first ones stand in a retracting result
    WindowBounds shown_bounds;
  };

  // The rows that are in several groups, while they are restored.
  struct SharedRows {
    KeyTable numbers;
    std::vector<Slot> slots;
  };

  // A group's rows in order, each as a BIGINT and then its columns. The BIGINT is NULL unless the row is in
  // several groups. It then tells the row from the others of its key, and only the row's first appearance
  // has the values.
  StateTable rows_table(const GroupKeys& keys) {
    StateTable table{"rows", followed_by(keys.types, {TypeId::BigInt}), keys.key};
    std::ranges::copy(rows_.store().types(), std::back_inserter(table.schema));
    table.save = [this, keys](const StateTable::Write& write) { save_rows(keys.list(), write); };
    const auto shared = std::make_shared<std::optional<SharedRows>>(std::in_place);
    table.restore = [this, keys, shared](const Rows& part) { restore_rows(keys, part, **shared); };
    table.finish = [shared] { shared->emplace(); };
    return table;
  }

  void save_rows(const GroupKeys::Listing& listing, const StateTable::Write& write) const {
    std::vector<bool> is_saved(uses_.size());
    std::vector<Slot> values;
    GroupRows out({TypeId::BigInt}, [&](std::span<const Slot> groups, const Rows& numbers) {
      write(side_by_side(side_by_side(listing.keys_of(groups), numbers), rows_.store().read(values)));
      values.clear();
    });
    for (const Slot group : listing.groups) {
      for (const Slot row : groups_[group].rows) {
        out.add(uses_[row] > 1 ? std::optional(row) : std::nullopt);
        values.push_back(is_saved[row] ? kNoSlot : row);
        is_saved[row] = true;
        out.assign_to(group);
      }
    }
    out.flush();
  }

  void restore_rows(const GroupKeys& keys, const Rows& part, SharedRows& shared) {
    const size_t width = keys.types.size();
    const std::vector<Slot> groups = keys.find_or_add(first_columns(part, width));
    groups_.resize(std::max<size_t>(groups_.size(), std::ranges::max(groups) + 1));
    Selection numbered;
    Selection with_values;
    for (RowIndex row = 0; row < part.count; ++row)
      (part.columns[width]->is_null(row) ? with_values : numbered).push_back(row);
    const Rows names = followed_by(part.pick_columns(keys.key), {part.columns[width]}).gather(numbered);
    Selection first_seen;
    const std::vector<Slot> numbers =
        shared.numbers.find_or_add(Keys(names, key_of_all(names.columns.size(), false)), &first_seen);
    shared.slots.resize(shared.numbers.slot_end());
    for (const RowIndex place : first_seen) with_values.push_back(numbered[place]);

    const std::vector<Slot> inserted = rows_.insert(columns_from(part, width + 1), with_values);
    std::vector<Slot> slots(part.count);
    for (size_t i = 0; i < inserted.size(); ++i) slots[with_values[i]] = inserted[i];
    for (const RowIndex place : first_seen) shared.slots[numbers[place]] = slots[numbered[place]];
    for (size_t place = 0; place < numbered.size(); ++place)
      slots[numbered[place]] = shared.slots[numbers[place]];
    uses_.resize(rows_.slot_end());
    for (size_t row = 0; row < part.count; ++row) ++uses_[groups_[groups[row]].rows.emplace_back(slots[row])];
    listed_ += part.count;
  }

  // For a group that stands in a retracting result: how many of its rows do, and with what id, start and end.
  StateTable shown_table(const GroupKeys& keys) {
    const auto save = [this](Slot group, GroupRows& out) {
      const auto& [rows, shown, bounds] = groups_[group];
      if (shown > 0) out.add(shown, bounds.id, bounds.start, bounds.end);
    };
    const auto restore = [this](std::span<const Slot> groups, const Rows& saved) {
      for (size_t row = 0; row < groups.size(); ++row) {
        RowReader in(saved, row);
        const auto shown = in.next<size_t>();
        require_sound(groups[row] < groups_.size() && shown <= groups_[groups[row]].rows.size());
        groups_[groups[row]].shown = shown;
        groups_[groups[row]].shown_bounds = {in.next(), in.next(), in.next()};
      }
    };
    StateTable table = table_by_group("shown", keys, std::vector<Type>(4, TypeId::BigInt), save, restore);
    // A group that has discarded its rows is in neither table.
    table.finish = [this, keys] { groups_.resize(keys.list().groups.size()); };
    return table;
  }

  void emit(Slot row, const WindowBounds& bounds, int8_t diff, StepIndex step) {
    changes_.add(row, diff, step);
    bounds_.push_back(bounds);
  }

  Mode mode_;
  Type time_;
  std::vector<size_t> passed_on_;

  RowPool rows_;
  std::vector<uint32_t> uses_;
  std::vector<Group> groups_;
  size_t listed_ = 0;

  std::vector<Slot> slot_of_add_;
  std::vector<Slot> unused_;
  Changes changes_;
  std::vector<WindowBounds> bounds_;  // for each change
};

}  // namespace

std::unique_ptr<GroupContents> make_buffered_groups(const plan::Node& node) {
  return std::make_unique<BufferedGroups>(node);
}

}  // namespace weir
