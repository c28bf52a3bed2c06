#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/runtime/filter_index.h"
#include "engine/runtime/outlet.h"
#include "engine/runtime/table_rows.h"
#include "engine/runtime/unique_keys.h"
#include "planner/catalog.h"
#include "storage/history.h"

namespace weir {

// A query, a subscriber or a sink's delivery that follows a channel.
class Follower {
 public:
  virtual ~Follower() = default;

  // As in Outlet, for a query.
  virtual bool is_query() const { return false; }
  virtual bool is_congested() const { return false; }
  virtual bool has_room() const { return true; }
  virtual void on_change() {}

  // All the steps of a round, also those with no rows.
  virtual void deliver(const Segment& segment, RoundId round) = 0;
  // The channel has come further, finished or failed.
  virtual void on_progress() = 0;
};

// The steps of a stream, table, materialized view or sink. It numbers them, keeps the history and a
// relation's contents, and hands each round to its followers, none of which it waits for.
class Channel final : public Outlet {
 public:
  // `store` is null if all is held in memory.
  Channel(std::shared_ptr<const ObjectInfo> info, BlockStore* store, std::function<int64_t()> clock);

  // A follower leaves before it is destroyed, and not from inside a call of the channel's.
  void join(Follower& follower);
  void leave(Follower& follower);

  bool is_read_by_queries() const override { return queries_ > 0; }
  bool keeps_rounds() const override { return true; }
  size_t bytes() const override;
  void on_change() override;
  bool is_congested() const override;
  bool has_room() const override;
  void take(Batch batch, RoundId round) override;
  void on_progress() override { notify(); }
  void finish() override;
  void fail(const SqlError& error) override;

  void set_retention(Retention retention);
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

  // These leave out a relation's contents.
  SaveState capture();
  void restore(ByteReader& in, NamedFiles& named);

  bool is_finished() const { return state_.is_finished; }
  const std::optional<SqlError>& failure() const { return failure_; }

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
  std::optional<SqlError> failure_;
};

// The segment of a round that follows step `steps_before`. Initial contents are no step.
Segment number_steps(Batch round, StepNumber steps_before);

}  // namespace weir
