#include <utility>

#include "executor/windows/pane_contents.h"

// Panes that keep their rows. A row is stored once, however many panes it is in.
namespace weir {
namespace {

using Mode = plan::Trigger::Mode;

class RowPanes final : public PaneContents {
 public:
  explicit RowPanes(const plan::Node& node)
      : mode_(node.as<plan::ClosingWindow>()->trigger.mode),
        time_(node.columns[1].type),
        rows_(plan::types_of(node.input().columns)) {
    for (const plan::Column& column : std::span(node.columns).subspan(plan::ClosingWindow::kOwnColumns))
      passed_on_.push_back(plan::index_of(node.input().columns, column.id));
  }

  void start_round(const Rows& rows, std::span<const RowIndex> added, size_t pane_end) override {
    panes_.resize(pane_end);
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

  void add(std::span<const Slot> panes, size_t first) override {
    for (size_t i = 0; i < panes.size(); ++i) add_one(panes[i], first + i);
  }

  void fire(Slot pane, const WindowBounds& bounds, StepIndex step) override {
    Pane& state = panes_[pane];
    if (state.shown_bounds != bounds) withdraw(pane, step);
    for (const Slot row : std::span(state.rows).subspan(state.shown)) emit(row, bounds, 1, step);
    if (mode_ == Mode::Discarding) drop(pane);
    if (mode_ != Mode::Retracting) return;
    state.shown = state.rows.size();
    state.shown_bounds = bounds;
  }

  void withdraw(Slot pane, StepIndex step) override {
    Pane& state = panes_[pane];
    for (const Slot row : std::span(state.rows).first(std::exchange(state.shown, 0)))
      emit(row, state.shown_bounds, -1, step);
  }

  void merge(Slot pane, Slot into) override {
    const Pane state = std::exchange(panes_[pane], {});
    panes_[into].rows.insert(panes_[into].rows.end(), state.rows.begin(), state.rows.end());
  }

  void drop(Slot pane) override {
    const Pane state = std::exchange(panes_[pane], {});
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
    return rows_.bytes() + bytes_of(uses_) + bytes_of(panes_) + listed_ * sizeof(Slot);
  }

  void save(ByteWriter& out) const override {
    rows_.save(out);
    out.put_vector(uses_);
    out.put(panes_.size());
    for (const Pane& pane : panes_) {
      out.put_vector(pane.rows);
      out.put(pane.shown);
      out.put(pane.shown_bounds);
    }
  }

  void restore(ByteReader& in) override {
    rows_.restore(in);
    uses_ = in.get_vector<uint32_t>();
    panes_.resize(in.get<size_t>());
    for (Pane& pane : panes_) {
      pane = {in.get_vector<Slot>(), in.get<size_t>(), in.get<WindowBounds>()};
      listed_ += pane.rows.size();
    }
  }

 private:
  void add_one(Slot pane, size_t add) { panes_[pane].rows.push_back(slot_of_add_[add]); }

  struct Pane {
    std::vector<Slot> rows;
    size_t shown = 0;  // how many of the first ones stand in a retracting result
    WindowBounds shown_bounds;
  };

  void emit(Slot row, const WindowBounds& bounds, int8_t diff, StepIndex step) {
    changes_.add(row, diff, step);
    bounds_.push_back(bounds);
  }

  Mode mode_;
  Type time_;
  std::vector<size_t> passed_on_;

  RowPool rows_;
  std::vector<uint32_t> uses_;
  std::vector<Pane> panes_;
  size_t listed_ = 0;

  std::vector<Slot> slot_of_add_;
  std::vector<Slot> unused_;
  Changes changes_;
  std::vector<WindowBounds> bounds_;  // for each change
};

}  // namespace

std::unique_ptr<PaneContents> make_row_panes(const plan::Node& node) {
  return std::make_unique<RowPanes>(node);
}

}  // namespace weir
