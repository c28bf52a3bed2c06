#include <algorithm>

#include "executor/state/due_queue.h"
#include "executor/state/row_builder.h"
#include "executor/windows/keyed_assigner.h"

// Session windows. Rows come in time order, unless lateness is allowed: only then can a row join two
// sessions.
namespace weir {
namespace {

class SessionWindows final : public KeyedAssigner {
 public:
  SessionWindows(const plan::Node& node, const plan::ClosingWindow& window, int64_t ids_before)
      : KeyedAssigner(node, ids_before),
        gap_(window.size),
        lateness_(window.trigger.lateness),
        ttl_(window.ttl.value_or(0)),
        fires_again_(window.trigger.fires_again()) {}

  void start_round(const Batch& round) override {
    partition_of_row_ = partitions_.find_or_add(Keys(round.rows, key_));
    newest_.resize(partitions_.slot_end(), kNoSlot);
  }

  bool add(RowIndex row, const StepCursor& cursor, WindowScript& script) override {
    const Step& step = cursor.step();
    const Slot partition = partition_of_row_[row];
    Time time = step.time;
    if (!lateness_) {
      // A row made from a change to a view may be behind the query's time.
      time = std::max(time, step.watermark);
      if (newest_[partition] != kNoSlot) time = std::max(time, sessions_[newest_[partition]].bounds.start);
    } else if (time < saturating_add(step.watermark, -*lateness_)) {
      maybe_empty_.push_back(partition);
      return false;
    }

    const Slot slot = session_for(partition, time, cursor.index(), script);
    Session& session = sessions_[slot];
    session.is_closed = session.bounds.end < step.watermark;
    if (fires_again_) script.bound(slot, session.bounds);
    script.add(row, slot, cursor.index());
    if (session.is_closed) script.fire(slot, cursor.index());
    schedule(slot);
    return true;
  }

  Time next_due() const override { return due_.next_due(); }

  void run_next(StepCursor& cursor, WindowScript& script) override {
    const Slot slot = due_.next();
    Session& session = sessions_[slot];
    if (!session.is_closed) {
      script.bound(slot, session.bounds);
      script.fire(slot, cursor.due_step(next_due()));
      session.is_closed = true;
      if (lateness_ || ttl_ > 0) {
        schedule(slot);
        return;
      }
    } else if (ttl_ > 0) {
      script.withdraw(slot, cursor.due_step(next_due()));
    }
    remove(slot, script);
  }

  bool close_some(StepCursor& cursor, WindowScript& script) override {
    while (!due_.empty()) {
      if (sessions_[due_.next()].is_closed) {
        remove(due_.next(), script);
      } else {
        run_next(cursor, script);
      }
    }
    return false;
  }

  void finish_round(const WindowScript& script) override {
    WindowAssigner::finish_round(script);
    for (const Slot partition : maybe_empty_) {
      if (newest_[partition] == kNoSlot) partitions_.erase(partition);
    }
    maybe_empty_.clear();
  }

  size_t bytes() const override {
    return slots_.bytes() + partitions_.bytes() + bytes_of(newest_) + bytes_of(sessions_) + due_.bytes();
  }

  // "sessions" has a session's name, whose number is its id, and then its start, its end, and whether it is
  // closed. Those of a partition are in time order.
  StateTables tables() override {
    StateTable table =
        partition_table("sessions", {TypeId::BigInt, TypeId::BigInt, TypeId::BigInt, TypeId::Boolean});
    table.save = [this](const StateTable::Write& write) { save(write); };
    table.restore = [this](const Rows& part) { restore(part); };
    table.finish = [this] { schedule_all(); };
    return {ids_table(), table};
  }
  WindowBounds bounds_of(Slot window) const override { return sessions_[window].bounds; }

 private:
  // A partition's sessions are linked in time order.
  struct Session {
    WindowBounds bounds;
    Slot partition = kNoSlot;
    Slot older = kNoSlot;
    Slot newer = kNoSlot;
    bool is_closed = false;
  };

  Name name_of(Slot window) const override {
    return {sessions_[window].partition, sessions_[window].bounds.id};
  }

  void save(const StateTable::Write& write) const {
    std::vector<Slot> all;
    for (const Slot newest : newest_) {
      for (Slot slot = newest; slot != kNoSlot; slot = sessions_[slot].older) all.push_back(slot);
    }
    std::ranges::reverse(all);
    in_parts(all, [&](std::span<const Slot> part) {
      write(followed_by(names_of(part),
                        {column_of_each(part, [&](Slot slot) { return sessions_[slot].bounds.start; }),
                         column_of_each(part, [&](Slot slot) { return sessions_[slot].bounds.end; }),
                         column_of_each(part, [&](Slot slot) { return sessions_[slot].is_closed; })}));
    });
  }

  void restore(const Rows& part) {
    const std::vector<Slot> partitions = restore_partitions(part);
    newest_.resize(partitions_.slot_end(), kNoSlot);
    for (size_t row = 0; row < part.count; ++row) {
      RowReader in(part, row, key_.size());
      const WindowBounds bounds{in.next(), in.next(), in.next()};
      note_restored(insert({bounds, partitions[row], newest_[partitions[row]], kNoSlot, in.next<bool>()}));
    }
  }

  // Sessions that fall due together close in the order in which they began, which is that of their ids.
  void schedule_all() {
    std::vector<std::pair<int64_t, Slot>> by_id;
    for (Slot slot = 0; slot < sessions_.size(); ++slot) by_id.emplace_back(sessions_[slot].bounds.id, slot);
    std::ranges::sort(by_id);
    for (const auto& [id, slot] : by_id) schedule(slot);
  }

  // The session that a row of this time starts or extends.
  Slot session_for(Slot partition, Time time, StepIndex step, WindowScript& script) {
    const Time end = saturating_add(time, gap_);
    Slot newer = kNoSlot;
    Slot slot = newest_[partition];
    for (; slot != kNoSlot && sessions_[slot].bounds.start > end; slot = sessions_[slot].older) newer = slot;
    if (slot == kNoSlot || sessions_[slot].bounds.end < time)
      return insert({{next_id(), time, end}, partition, slot, newer});

    Session& session = sessions_[slot];
    if (session.is_closed) script.withdraw(slot, step);
    session.bounds.start = std::min(session.bounds.start, time);
    session.bounds.end = std::max(session.bounds.end, end);
    const Slot older = session.older;
    if (older == kNoSlot || sessions_[older].bounds.end < time) return slot;

    script.withdraw(older, step);
    script.withdraw(slot, step);
    script.merge(slot, older);
    sessions_[older].bounds.end = session.bounds.end;
    remove(slot, script);
    return older;
  }

  Slot insert(const Session& session) {
    const Slot slot = slots_.take();
    sessions_.resize(slots_.end());
    sessions_[slot] = session;
    if (session.older != kNoSlot) sessions_[session.older].newer = slot;
    (session.newer == kNoSlot ? newest_[session.partition] : sessions_[session.newer].older) = slot;
    return slot;
  }

  void remove(Slot slot, WindowScript& script) {
    const Session& session = sessions_[slot];
    if (session.older != kNoSlot) sessions_[session.older].newer = session.newer;
    (session.newer == kNoSlot ? newest_[session.partition] : sessions_[session.newer].older) = session.older;
    maybe_empty_.push_back(session.partition);
    due_.cancel(slot);
    script.drop(slot);
  }

  void schedule(Slot slot) {
    const Session& session = sessions_[slot];
    const int64_t kept_for = session.is_closed ? saturating_add(lateness_.value_or(0), ttl_) : 0;
    due_.schedule(slot, saturating_add(session.bounds.end, kept_for));
  }

  int64_t gap_;
  std::optional<int64_t> lateness_;
  int64_t ttl_;
  bool fires_again_;

  std::vector<Slot> newest_;  // for each partition
  std::vector<Session> sessions_;
  DueQueue due_;

  std::vector<Slot> partition_of_row_;
  std::vector<Slot> maybe_empty_;
};

}  // namespace

std::unique_ptr<WindowAssigner> make_session_windows(const plan::Node& node, int64_t ids_before) {
  return std::make_unique<SessionWindows>(node, *node.as<plan::ClosingWindow>(), ids_before);
}

}  // namespace weir
