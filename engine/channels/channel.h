#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/channels/filter_index.h"
#include "engine/channels/layouts.h"
#include "engine/channels/outlet.h"
#include "engine/channels/table_rows.h"
#include "engine/channels/unique_keys.h"
#include "storage/history.h"

namespace weir {

class Query;

// A query, a subscriber or a sink's delivery that follows a channel.
class Follower {
 public:
  virtual ~Follower() = default;

  // Null unless it is a query.
  virtual Query* query() const { return nullptr; }
  // The channel to which it is passing on what it gets, if there is one.
  virtual const Channel* next_channel() const { return nullptr; }
  // Whether it is itself so far behind that writers should wait.
  virtual bool is_congested() const { return false; }
  // As in Outlet.
  virtual bool has_room() const { return true; }

  // All the steps of a round, also those with no rows.
  virtual void deliver(const Segment& segment, RoundId round) = 0;
  // The channel has come further, finished or failed.
  virtual void on_progress() = 0;
  // Later rounds have other columns than `before`.
  virtual void on_new_layout(const RowLayout& /*before*/) {}
};

// The steps of a stream, table, materialized view or sink. It numbers them, keeps the history and a
// relation's contents, and hands each round to its followers, none of which it waits for.
//
// While a table's row fails in its query, a relation stands still: its changes are held back, and come out as
// one step when the row is mended. So no follower, and no history, ever has contents that lack that row.
class Channel final : public Outlet {
 public:
  // `store` is null if all is held in memory.
  Channel(InfoPtr info, BlockStore* store, std::function<int64_t()> clock);

  // A follower leaves before it is destroyed, and not from inside a call of the channel's.
  void join(Follower& follower);
  void leave(Follower& follower);

  const std::vector<Follower*>& followers() const { return followers_; }
  // They need every round.
  bool is_read_by_queries() const { return queries_ > 0; }
  // Whether some follower, of its own or further on, is so far behind that writers should wait.
  bool is_congested() const;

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
  // A sink's steps stay until they have been delivered.
  void forget_through(StepNumber step) { history_.trim_through(step); }
  // The object has a new version. A relation's contents take on its columns, and history stays as it is.
  void redefine(InfoPtr info);
  // It goes on from where another has come. A relation takes on the other's contents, in one step.
  void take_over_from(Channel& other, RoundId round);
  // For a stream whose query failed: takes the other's steps that were caused after its own last.
  void catch_up_with(Channel& other, RoundId round);
  // Frees what it holds for a query that has failed.
  void release();

  // Both leave out a relation's contents.
  saved::Steps save(NamedFiles& named);
  void restore(const saved::Steps& saved, NamedFiles& named);

  const RowLayout& layout() const { return layouts_.back(); }
  uint32_t layout_number() const { return layouts_.size() - 1; }
  const RowLayout& layout_of(const Segment& segment) const { return layouts_.at(segment.layout); }
  // The retained rows between those times, and perhaps others, with just these columns.
  std::unique_ptr<HistoryReader> read_history(std::vector<ColumnInfo> columns, Time earliest = kNoTime,
                                              Time latest = kEndOfTime);

  bool is_finished() const { return state_.is_finished; }
  const std::optional<SqlError>& failure() const { return failure_; }
  // As of its last round, or of the one that it is delivering.
  const std::optional<SqlError>& failing_row() const { return failing_row_; }
  bool holds_changes() const { return held_ != nullptr; }
  // Its last round that had rows.
  Position changed_at() const { return state_.changed_at; }

  StepNumber steps() const { return state_.steps; }
  // What subscribers see as the position before its first step.
  StepNumber first_position() const { return state_.first_position; }
  void number_from(StepNumber position) { state_.first_position = std::max(state_.first_position, position); }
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
  TableRows& clear_contents();
  void reset_unique_keys();
  saved::CountedPart held_changes() const;
  void hold(const saved::CountedPart& changes);
  Batch hold_back_or_release(const Batch& round);
  void publish(Batch round, RoundId id);
  void notify();

  InfoPtr info_;
  std::vector<RowLayout> layouts_;  // oldest first
  History history_;
  std::function<int64_t()> clock_;
  std::optional<TableRows> contents_;
  std::optional<UniqueKeys> unique_keys_;  // of a sink, whose `take` throws rather than give a key two rows
  std::vector<Follower*> followers_;
  size_t queries_ = 0;  // among them
  FilterIndex filters_;
  std::vector<Batch> parts_;
  saved::StepCounts state_;
  std::optional<SqlError> failure_;
  std::optional<SqlError> failing_row_;
  std::unique_ptr<CountedRows> held_;  // the net change since a row began to fail
};

// The segment of a round that follows step `steps_before`. Initial contents are no step.
Segment number_steps(Batch round, StepNumber steps_before);

}  // namespace weir
