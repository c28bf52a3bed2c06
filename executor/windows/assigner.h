#pragma once

#include <memory>
#include <vector>

#include "executor/operators/step_cursor.h"
#include "executor/state/slot_pool.h"
#include "executor/state/synopsis.h"
#include "planner/logical/plan.h"

namespace weir {

// A time that can lie beyond the ends of BIGINT time, as the bounds of a window there do.
using WideTime = Int128;

struct WindowBounds {
  bool operator==(const WindowBounds&) const = default;

  int64_t id = 0;
  Time start = 0;
  Time end = 0;
};

// What happens to the windows in one round. It is written a row at a time, and carried out by column.
struct WindowScript {
  struct Event {
    enum class Kind : uint8_t {
      Bound,     // the window takes `bounds`
      Fire,      // emit the groups that have new rows
      FireAll,   // fire every window
      Withdraw,  // take back all that the window has emitted
      Merge,     // the window's rows go to `other`
      Drop,
    };

    Kind kind = Kind::Bound;
    Slot window = kNoSlot;
    StepIndex step = 0;
    Slot other = kNoSlot;
    WindowBounds bounds;
    size_t adds_before = 0;
  };

  // Adding kNoRow makes a window fire although it has no rows.
  void add(RowIndex row, Slot window, StepIndex step) {
    rows.push_back(row);
    windows.push_back(window);
    steps.push_back(step);
  }
  void bound(Slot window, WindowBounds bounds) {
    push({.kind = Event::Kind::Bound, .window = window, .bounds = bounds});
  }
  void fire(Slot window, StepIndex step) { push({Event::Kind::Fire, window, step}); }
  void fire_all(StepIndex step) { push({Event::Kind::FireAll, kNoSlot, step}); }
  void withdraw(Slot window, StepIndex step) { push({Event::Kind::Withdraw, window, step}); }
  void merge(Slot window, Slot into) { push({Event::Kind::Merge, window, 0, into}); }
  void drop(Slot window) { push({Event::Kind::Drop, window}); }
  void clear() {
    rows.clear();
    windows.clear();
    steps.clear();
    events.clear();
  }
  void push(Event event) {
    event.adds_before = rows.size();
    events.push_back(event);
  }

  Selection rows;
  std::vector<Slot> windows;
  std::vector<StepIndex> steps;
  std::vector<Event> events;
};

// Decides which windows there are, which rows go into them, and when they close. It keeps no rows.
class WindowAssigner : public Synopsis {
 public:
  virtual void start_round(const Batch& /*round*/) {}
  // False if a window of the row is gone, and so leaves it out.
  virtual bool add(RowIndex row, const StepCursor& cursor, WindowScript& script) = 0;
  // Until something is due, `add` would do nothing with a row whose time is in [from, until) but put it
  // in `window`.
  struct Usual {
    Time from = 0;
    Time until = kNoTime;
    Slot window = kNoSlot;
  };
  virtual Usual usual_window() const { return {}; }
  virtual void forget(RowIndex /*row*/, WindowScript& /*script*/) {}

  virtual Time next_due() const { return kEndOfTime; }
  // Does what is due at `next_due`.
  virtual void run_next(StepCursor& /*cursor*/, WindowScript& /*script*/) {}
  // Closes some windows at the end of input. Returns whether any are left.
  virtual bool close_some(StepCursor& /*cursor*/, WindowScript& /*script*/) { return false; }

  // Once the script has been carried out, the slots of dropped windows can be used again.
  virtual void finish_round(const WindowScript& script) {
    for (const WindowScript::Event& event : script.events) {
      if (event.kind == WindowScript::Event::Kind::Drop) slots_.give_back(event.window);
    }
  }
  size_t slot_end() const { return slots_.end(); }

  virtual StateTables tables() = 0;
  // In saved tables a window is *named* by the keys of its partition, unless it is a time window, and then by
  // a BIGINT that tells it from the partition's other windows.
  virtual std::vector<Type> name_types() const = 0;
  virtual Rows names_of(std::span<const Slot> windows) const = 0;
  // These two serve a restore, once the windows have been restored. The bounds are those that the window's
  // groups would know by now.
  virtual std::vector<Slot> find(const Rows& names) const = 0;
  virtual WindowBounds bounds_of(Slot window) const = 0;

 protected:
  SlotPool slots_;
};

// Each takes a ClosingWindow node of its kind. Sessions and count windows get ids above `ids_before`.
std::unique_ptr<WindowAssigner> make_time_windows(const plan::Node& node);
std::unique_ptr<WindowAssigner> make_session_windows(const plan::Node& node, int64_t ids_before);
std::unique_ptr<WindowAssigner> make_count_windows(const plan::Node& node, int64_t ids_before);

}  // namespace weir
