#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/channels/filter_index.h"
#include "engine/channels/outlet.h"
#include "engine/channels/table_rows.h"
#include "engine/channels/unique_keys.h"
#include "planner/catalog/catalog.h"
#include "storage/history.h"

namespace weir {

class Query;

// A query, a subscriber or a sink's delivery that follows a channel.
class Follower {
 public:
  virtual ~Follower() = default;

  // Null unless it is a query.
  virtual Query* query() const { return nullptr; }
  // Whether it is itself so far behind that writers should wait.
  virtual bool is_congested() const { return false; }
  // As in Outlet.
  virtual bool has_room() const { return true; }

  // All the steps of a round, also those with no rows.
  virtual void deliver(const Segment& segment, RoundId round) = 0;
  // The channel has come further, finished or failed.
  virtual void on_progress() = 0;
};

// The steps of a stream, table, materialized view or sink. It numbers them, keeps the history and a
// relation's contents, and hands each round to its followers, none of which it waits for.
//
// While a table's row fails in its query, a relation stands still: its changes are held back, and come out as
// one step when the row is mended. So no follower, and no history, ever has contents that lack that row.
class Channel final : public Outlet {
 public:
  // `store` is null if all is held in memory.
  Channel(std::shared_ptr<const ObjectInfo> info, BlockStore* store, std::function<int64_t()> clock);

  // A follower leaves before it is destroyed, and not from inside a call of the channel's.
  void join(Follower& follower);
  void leave(Follower& follower);

  const std::vector<Follower*>& followers() const { return followers_; }
  // They need every round.
  bool is_read_by_queries() const { return queries_ > 0; }
  // Whether some follower, of its own or further on, is so far behind that writers should wait.
  bool is_congested() const;
  // Its object has been altered, replaced, paused or resumed, which matters to all queries further on.
  void on_change();

  Channel* as_channel() override { return this; }
  bool keeps_rounds() const override { return true; }
  size_t bytes() const override;
  bool has_room() const override;
  void take(Batch batch, RoundId round) override;
  void set_failing_row(const std::optional<SqlError>& error) override { failing_row_ = error; }
  void on_progress() override { notify(); }
  void finish() override;
  void fail(const SqlError& error) override;

  void set_retention(Retention retention) { history_.set_retention(retention, clock_()); }
  // These are for a sink. With the first, `take` throws rather than let two rows have one key.
  void require_unique(std::vector<size_t> key) { unique_keys_.emplace(std::move(key)); }
  void fix_order_within_steps() { fixes_order_ = true; }
  void forget_through(StepNumber step) { history_.trim_through(step); }
  // The object has more columns now, or another query.
  void redefine(std::shared_ptr<const ObjectInfo> info);
  // It goes on from where another has come. A relation takes on its contents, in one step.
  void take_over_from(Channel& other, RoundId round);
  // Frees what it holds for a query that has failed.
  void release();

  // These leave out a relation's contents, the changes that it holds back, and its past.
  SaveState capture();
  void restore(Position position, ByteReader& in, NamedFiles& named);
  void restore_past(const Trimmed& trimmed, Position changed_at);
  void save_held_changes(ByteWriter& out) const;
  void restore_held_changes(ByteReader& in);

  bool is_finished() const { return state_.is_finished; }
  const std::optional<SqlError>& failure() const { return failure_; }
  // As of its last round, or of the one that it is delivering.
  const std::optional<SqlError>& failing_row() const { return failing_row_; }
  // Its last round that had rows.
  Position changed_at() const { return changed_at_; }

  StepNumber steps() const { return state_.steps; }
  // What subscribers see as the position before its first step.
  StepNumber first_position() const { return state_.first_position; }
  // So that no position that a subscriber had from the other is taken for one of its own.
  void number_after(const Channel& replaced) {
    state_.first_position = replaced.first_position() + replaced.steps() + 1;
  }
  int64_t rows() const { return state_.rows; }
  int64_t late_rows() const { return state_.late_rows; }
  Time watermark() const { return state_.watermark; }
  bool time_has_stopped() const { return state_.time_has_stopped; }

  // Trimmed as of now.
  const History& history();
  // While a round is delivered, it knows which of the rows each of its followers needs.
  FilterIndex& filters() { return filters_; }
  // Of a relation.
  TableRows& contents() { return *contents_; }

 private:
  struct State {
    static auto fields(auto& self) {
      return std::tie(self.steps, self.first_position, self.rows, self.late_rows, self.watermark,
                      self.least_watermark, self.time_has_stopped, self.is_finished);
    }

    StepNumber steps = 0;
    StepNumber first_position = 0;
    int64_t rows = 0;
    int64_t late_rows = 0;
    Time watermark = kNoTime;
    Time least_watermark = kNoTime;  // where an earlier query left it, since it must not go back
    bool time_has_stopped = false;
    bool is_finished = false;
  };

  Batch hold_back_or_release(const Batch& round);
  void publish(Batch round, RoundId id);
  void notify();

  std::shared_ptr<const ObjectInfo> info_;
  History history_;
  std::function<int64_t()> clock_;
  std::optional<TableRows> contents_;
  std::optional<UniqueKeys> unique_keys_;
  bool fixes_order_ = false;
  std::vector<Follower*> followers_;
  size_t queries_ = 0;  // among them
  FilterIndex filters_;
  std::vector<Batch> parts_;
  State state_;
  Position changed_at_ = 0;
  std::optional<SqlError> failure_;
  std::optional<SqlError> failing_row_;
  std::unique_ptr<CountedRows> held_;  // the net change since a row began to fail
};

// The segment of a round that follows step `steps_before`. Initial contents are no step.
Segment number_steps(Batch round, StepNumber steps_before);

}  // namespace weir
