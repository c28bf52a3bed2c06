#include <algorithm>
#include <array>
#include <utility>

#include "executor/operators/aggregate.h"
#include "executor/windows/pane_contents.h"

// Panes that keep only accumulators. A round's adds are folded in one pass, which reads the values to emit
// as it goes; a pane that discards its rows goes on with another accumulator.
namespace weir {
namespace {

using Mode = plan::Trigger::Mode;

class AggregatedPanes final : public PaneContents {
 public:
  AggregatedPanes(const plan::Node& node, const GroupTable::Shape& shape)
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

  void start_round(const Rows& rows, std::span<const RowIndex> added, size_t pane_end) override {
    panes_.resize(pane_end);
    round_ = {.rows = {std::vector<ColumnPtr>(rows.columns.size()), added.size()},
              .groups = std::vector<GroupId>(added.size()),
              .read_after = Selection(added.size(), kNoRow)};
    for (const size_t column : read_columns_) {
      if (!round_.rows.columns[column])
        round_.rows.columns[column] = share(gather(*rows.columns[column], added));
    }
    round_.weights.resize(added.size());
    std::ranges::transform(added, round_.weights.begin(), [](RowIndex row) { return row != kNoRow; });
  }

  void add(std::span<const Slot> panes, size_t first) override {
    for (size_t i = 0; i < panes.size(); ++i) {
      Pane& state = panes_[panes[i]];
      if (state.group == kNoSlot) state.group = groups_.take();
      if (state.last_add == kNoRow) round_.touched.push_back(panes[i]);
      state.last_add = first + i;
      round_.groups[first + i] = state.group;
    }
  }

  void fire(Slot pane, const WindowBounds& bounds, StepIndex step) override {
    Pane& state = panes_[pane];
    if (mode_ == Mode::Retracting) {
      withdraw(pane, step);
      state.shown = round_.firings.size();
      round_.touched.push_back(pane);
    }
    round_.changes.add(round_.firings.size(), 1, step);
    round_.firings.push_back(pane);
    round_.bounds.push_back(bounds);
    if (state.last_add == kNoRow) {
      round_.values.push_back(kEarlier + round_.read_first.size());
      round_.read_first.push_back(state.group);
    } else {
      RowIndex& reading = round_.read_after[state.last_add];
      if (reading == kNoRow) reading = round_.readings++;
      round_.values.push_back(reading);
    }
    if (mode_ == Mode::Discarding) round_.freed.push_back(std::exchange(state.group, kNoSlot));
  }

  void withdraw(Slot pane, StepIndex step) override {
    const RowIndex shown = std::exchange(panes_[pane].shown, kNoRow);
    if (shown == kNoRow) return;
    round_.changes.add(shown == kEarlier ? kEarlier + round_.withdrawn.size() : shown, -1, step);
    if (shown == kEarlier) round_.withdrawn.push_back(pane);
  }

  void merge(Slot /*pane*/, Slot /*into*/) override { WEIR_ASSERT(false); }

  void drop(Slot pane) override {
    const Pane state = std::exchange(panes_[pane], {});
    if (state.group != kNoSlot) round_.freed.push_back(state.group);
    if (state.shown == kEarlier) shown_.clear(pane);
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
    for (const GroupId group : round_.freed) groups_.give_back(group);
    round_ = {};
    return rows;
  }

  size_t bytes() const override {
    return accumulators_.bytes() + groups_.bytes() + bytes_of(panes_) + shown_.bytes();
  }

  void save(ByteWriter& out) const override {
    accumulators_.save(out);
    groups_.save(out);
    out.put_vector(panes_);
    shown_.save(out);
  }

  void restore(ByteReader& in) override {
    accumulators_.restore(in);
    groups_.restore(in);
    panes_ = in.get_vector<Pane>();
    shown_.restore(in);
  }

 private:
  // Indexes from here on are of what was there before the round.
  static constexpr RowIndex kEarlier = RowIndex{1} << 31;

  struct Pane {
    GroupId group = kNoSlot;
    RowIndex last_add = kNoRow;  // in this round
    RowIndex shown = kNoRow;     // the firing whose row stands, or kEarlier if that row is stored
  };

  struct Round {
    // For each add.
    Rows rows;
    std::vector<GroupId> groups;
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
    accumulators_.grow(groups_.end());
    const Rows earlier = accumulators_.read(round_.read_first, errors);
    for (RowError& failed : errors) failed.row += round_.readings;
    const Selection never(round_.groups.size(), kNoRow);
    const Rows recent = accumulators_.fold(
        round_.rows, {round_.groups, round_.weights, never, round_.read_after, round_.readings}, errors);
    Rows values = pick(recent, earlier, round_.values);

    std::vector<const SqlError*> of_value(recent.count + earlier.count);
    for (const RowError& failed : errors) of_value[failed.row] = &failed.error;
    for (const RowIndex value : round_.values) failures.push_back(of_value[value]);
    return values;
  }

  void remember_shown(const Rows& fired, const std::vector<const SqlError*>& failures) {
    for (const Slot pane : round_.withdrawn) shown_.clear(pane);
    std::vector<Slot> panes;
    Selection firings;
    for (const Slot pane : round_.touched) {
      Pane& state = panes_[pane];
      state.last_add = kNoRow;
      if (state.shown >= kEarlier) continue;
      if (!failures[state.shown]) {
        panes.push_back(pane);
        firings.push_back(state.shown);
      }
      state.shown = failures[state.shown] ? kNoRow : kEarlier;
    }
    shown_.put(panes, fired, firings);
  }

  Mode mode_;
  Type time_;
  std::vector<size_t> key_columns_;
  std::vector<size_t> read_columns_;

  Accumulators accumulators_;
  SlotPool groups_;
  std::vector<Pane> panes_;
  RowStore shown_;
  Round round_;
};

}  // namespace

std::unique_ptr<PaneContents> make_aggregated_panes(const plan::Node& node) {
  return std::make_unique<AggregatedPanes>(
      node, group_shape(*node.as<plan::ClosingWindow>()->aggregate, node.input()));
}

}  // namespace weir
