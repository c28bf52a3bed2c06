#include <algorithm>
#include <map>

#include "common/limits.h"
#include "common/time/datetime.h"
#include "executor/state/row_builder.h"
#include "executor/windows/assigner.h"

// Tumbling and hopping windows.
namespace weir {
namespace {

// Where the windows lie. Those more than an hour apart follow a zone's wall clock. Others keep their length,
// so that an hour that the clock shows twice is two windows.
class Grid {
 public:
  struct Cell {
    Time mark = kNoTime;  // its start, by the wall clock if the grid follows that
    Time start = kNoTime;
    Time end = kNoTime;
  };

  explicit Grid(const plan::ClosingWindow& window)
      : size_(window.size),
        slide_(window.slide),
        shift_(window.shift),
        zone_(window.zone.value_or(TimeZone())),
        follows_wall_clock_(window.zone && window.slide > 3600 * kMicrosPerSecond) {}

  // The last window that starts at or before the time. If there are gaps, it may have ended too.
  Cell latest_by(Time time) const {
    const Time local = zone_.to_local(time);
    const int64_t into = floor_mod(floor_mod(local, slide_) - shift_, slide_);
    Cell cell = at(saturating_add(follows_wall_clock_ ? local : time, -into));
    if (!follows_wall_clock_) return cell;
    if (cell.start > time) return previous(cell);
    return next(cell).start <= time ? next(cell) : cell;
  }
  Cell previous(const Cell& cell) const { return at(saturating_add(cell.mark, -slide_)); }
  Cell next(const Cell& cell) const { return at(saturating_add(cell.mark, slide_)); }
  int64_t slide() const { return slide_; }

 private:
  Cell at(Time mark) const {
    const Time end = saturating_add(mark, size_);
    return follows_wall_clock_ ? Cell{mark, zone_.to_utc(mark), zone_.to_utc(end)} : Cell{mark, mark, end};
  }

  int64_t size_;
  int64_t slide_;
  int64_t shift_;
  TimeZone zone_;
  bool follows_wall_clock_;
};

class TimeWindows final : public WindowAssigner {
 public:
  explicit TimeWindows(const plan::ClosingWindow& window)
      : grid_(window),
        fills_(window.fill),
        lateness_(window.trigger.lateness.value_or(0)),
        ttl_(window.ttl.value_or(0)) {}

  bool add(RowIndex row, const StepCursor& cursor, WindowScript& script) override {
    const Time time = cursor.step().time;
    if (time < usual_.from || time >= usual_.until) find_windows(cursor.step(), script);
    for (size_t i = 0; i < usual_.windows.size(); ++i) {
      script.add(row, usual_.windows[i], cursor.index());
      if (i >= usual_.open) script.fire(usual_.windows[i], cursor.index());
    }
    const bool is_taken = !usual_.misses_one;
    // Which windows take a late row changes as the watermark moves.
    if (usual_.misses_one || usual_.open < usual_.windows.size()) usual_.until = kNoTime;
    return is_taken;
  }

  Usual usual_window() const override {
    return usual_.windows.size() == 1 ? Usual{usual_.from, usual_.until, usual_.windows[0]} : Usual();
  }

  Time next_due() const override { return std::min(next_closing(), next_removal()); }

  void run_next(StepCursor& cursor, WindowScript& script) override {
    if (next_closing() <= next_removal()) {
      close_next(cursor.step().watermark, cursor, script);
      return;
    }
    const Slot window = closed_.begin()->second.slot;
    if (ttl_ > 0) script.withdraw(window, cursor.due_step(next_removal()));
    script.drop(window);
    closed_.erase(closed_.begin());
  }

  bool close_some(StepCursor& cursor, WindowScript& script) override {
    if (!open_.empty()) close_next(open_.rbegin()->second.end, cursor, script);
    if (open_.empty()) next_to_fill_ = {};
    return !open_.empty();
  }

  size_t bytes() const override {
    return (open_.size() + closed_.size()) * kTreeNodeBytes + slots_.bytes() + bytes_of(bounds_);
  }

  StateTables tables() override { return {windows_table(), fill_table()}; }
  std::vector<Type> name_types() const override { return {TypeId::BigInt}; }
  Rows names_of(std::span<const Slot> windows) const override {
    return {{column_of_each(windows, [&](Slot window) { return bounds_[window].start; })}, windows.size()};
  }
  WindowBounds bounds_of(Slot window) const override { return bounds_[window]; }

  std::vector<Slot> find(const Rows& names) const override {
    std::vector<Slot> slots;
    for (const Time start : std::span(names.columns[0]->values<Time>(), names.count)) {
      const Windows& windows = closed_.contains(start) ? closed_ : open_;
      const auto found = windows.find(start);
      require_sound(found != windows.end());
      slots.push_back(found->second.slot);
    }
    return slots;
  }

 private:
  struct Window {
    Time end;
    Slot slot;
  };
  using Windows = std::map<Time, Window>;  // by their starts

  // The windows of every time in [from, until), the open ones first. Most rows have those of the row before.
  struct Assignment {
    Time from = 0;
    Time until = kNoTime;
    std::vector<Slot> windows;
    size_t open = 0;
    bool misses_one = false;
  };

  // Columns: the start, the end, and whether it is closed. Every lane gets all the windows, which does no
  // harm, since one with no groups emits nothing.
  StateTable windows_table() {
    const std::vector<Type> schema = {TypeId::BigInt, TypeId::BigInt, TypeId::Boolean};
    const auto save = [this, schema](const StateTable::Write& write) {
      RowBuilder out(schema);
      for (const Windows* windows : {&open_, &closed_}) {
        for (const auto& [start, window] : *windows) {
          out.add(start, window.end, windows == &closed_);
          if (out.is_full()) write(out.take());
        }
      }
      if (out.size() > 0) write(out.take());
    };
    const auto restore = [this](const Rows& part) {
      WindowScript unused;
      for (size_t row = 0; row < part.count; ++row) {
        RowReader in(part, row);
        const Grid::Cell cell{.start = in.next(), .end = in.next()};
        window_at(cell, in.next<bool>() ? closed_ : open_, unused);
      }
    };
    return {"windows", schema, {}, save, restore};
  }

  // While it fills, one row: the start by the wall clock, the start, and the end of the next window to fill.
  StateTable fill_table() {
    const auto save = [this](const StateTable::Write& write) {
      if (is_filling()) write(row_of_integers({next_to_fill_.mark, next_to_fill_.start, next_to_fill_.end}));
    };
    const auto restore = [this](const Rows& part) {
      RowReader in(part, 0);
      next_to_fill_ = {in.next(), in.next(), in.next()};
    };
    return {"next to fill", std::vector<Type>(3, TypeId::BigInt), {}, save, restore};
  }

  bool is_filling() const { return next_to_fill_.end != kNoTime; }

  Time next_closing() const {
    const Time end = open_.empty() ? kEndOfTime : open_.begin()->second.end;
    if (is_filling()) return std::min(end, next_to_fill_.end) - 1;
    return open_.empty() ? kEndOfTime : end - 1;
  }

  Time next_removal() const {
    if (closed_.empty()) return kEndOfTime;
    return saturating_add(saturating_add(closed_.begin()->second.end - 1, lateness_), ttl_);
  }

  void find_windows(const Step& step, WindowScript& script) {
    Grid::Cell cell = grid_.latest_by(step.time);
    Grid::Cell first_open = grid_.next(cell);
    usual_.windows.clear();
    usual_ = {.from = cell.start, .until = first_open.start, .windows = std::move(usual_.windows)};
    for (; cell.end > step.time && !usual_.misses_one; cell = grid_.previous(cell)) {
      usual_.until = std::min(usual_.until, cell.end);
      usual_.misses_one = step.watermark >= saturating_add(cell.end, lateness_);
      const bool is_open = step.watermark < cell.end;
      if (!usual_.misses_one) usual_.windows.push_back(window_at(cell, is_open ? open_ : closed_, script));
      if (is_open) {
        ++usual_.open;
        first_open = cell;
      }
      if (cell.start == kNoTime) break;
    }
    usual_.from = std::max(usual_.from, cell.end);
    const bool is_left_out = usual_.misses_one && usual_.windows.empty();
    if (fills_ && !is_left_out && first_open.end > step.watermark &&
        (!is_filling() || first_open.start < next_to_fill_.start))
      next_to_fill_ = first_open;
  }

  Slot window_at(const Grid::Cell& cell, Windows& windows, WindowScript& script) {
    const auto [found, is_new] = windows.try_emplace(cell.start);
    if (is_new) {
      found->second = {cell.end, slots_.take()};
      bounds_.resize(slots_.end());
      script.bound(found->second.slot, bounds_[found->second.slot] = {cell.start, cell.start, cell.end});
    }
    return found->second.slot;
  }

  void close_next(Time going_to, StepCursor& cursor, WindowScript& script) {
    const StepIndex step = cursor.due_step(next_closing());
    if (is_filling() && next_to_fill_.end - 1 == next_closing()) {
      if (!open_.contains(next_to_fill_.start)) {
        refuse_long_fill(open_.empty() ? going_to : std::min(going_to, open_.begin()->first));
        script.add(kNoRow, window_at(next_to_fill_, open_, script), step);
      }
      next_to_fill_ = next_to_fill_.end == kEndOfTime ? Grid::Cell() : grid_.next(next_to_fill_);
    }
    auto window = open_.extract(open_.begin());
    script.fire(window.mapped().slot, step);
    usual_.until = kNoTime;
    if (lateness_ > 0 || ttl_ > 0) {
      closed_.insert(std::move(window));
    } else {
      script.drop(window.mapped().slot);
    }
  }

  void refuse_long_fill(Time until) const {
    if ((Int128{until} - next_to_fill_.end) / grid_.slide() <= limits::kFilledWindows) return;
    throw SqlError(sqlstate::kLimitExceeded, "FILL would emit more than {} empty windows in a row",
                   limits::kFilledWindows)
        .with_hint("Use longer windows, or filter out the row whose time is so far from the others.");
  }

  Grid grid_;
  bool fills_;
  int64_t lateness_;
  int64_t ttl_;

  Windows open_;
  Windows closed_;                    // kept for late rows, or to be taken back
  std::vector<WindowBounds> bounds_;  // by slot
  Grid::Cell next_to_fill_;
  Assignment usual_;
};

}  // namespace

std::unique_ptr<WindowAssigner> make_time_windows(const plan::Node& node) {
  return std::make_unique<TimeWindows>(*node.as<plan::ClosingWindow>());
}

}  // namespace weir
