#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/runtime/filter_index.h"
#include "engine/runtime/outlet.h"
#include "engine/runtime/table_rows.h"
#include "planner/catalog.h"
#include "storage/log.h"

namespace weir {

// A query or a subscriber that follows a channel.
class Follower {
 public:
  virtual ~Follower() = default;

  // As in Outlet, for a query.
  virtual void expect(RoundId /*round*/) {}
  virtual bool is_congested() const { return false; }

  // All the steps of a round, also those with no rows.
  virtual void deliver(const Segment& segment, RoundId round) = 0;
  // The channel has come further, finished or failed.
  virtual void on_progress() = 0;
};

// The steps of a stream, table or materialized view. It numbers them, keeps the history and a relation's
// contents, and hands each round to its followers, none of which it waits for.
class Channel final : public Outlet {
 public:
  Channel(const ObjectInfo& info, std::unique_ptr<History> history, std::function<int64_t()> clock);

  // A follower leaves before it is destroyed, and not from inside a call of the channel's.
  void join(Follower& follower) { followers_.push_back(&follower); }
  void leave(Follower& follower) { std::erase(followers_, &follower); }

  void expect(RoundId round) override;
  bool is_congested() const override;
  void take(Batch batch, RoundId round) override;
  void on_progress() override { notify(); }
  void finish() override;
  void fail(const SqlError& error) override;

  bool is_finished() const { return is_finished_; }
  const std::optional<SqlError>& failure() const { return failure_; }

  StepNumber steps() const { return steps_; }
  int64_t rows() const { return rows_; }
  int64_t late_rows() const { return late_rows_; }
  Time watermark() const { return watermark_; }
  bool time_has_stopped() const { return time_has_stopped_; }

  // Trimmed as of now.
  const History& history();
  // While a round is delivered, it knows which of the rows each of its followers needs.
  FilterIndex& filters() { return filters_; }
  // Of a relation.
  TableRows& contents() { return *contents_; }

 private:
  void publish(Batch round, RoundId id);
  void notify();

  const ObjectInfo& info_;
  std::unique_ptr<History> history_;
  std::function<int64_t()> clock_;
  std::optional<TableRows> contents_;
  std::vector<Follower*> followers_;
  FilterIndex filters_;
  std::vector<Batch> parts_;

  StepNumber steps_ = 0;
  int64_t rows_ = 0;
  int64_t late_rows_ = 0;
  Time watermark_ = kNoTime;
  bool time_has_stopped_ = false;
  bool is_finished_ = false;
  std::optional<SqlError> failure_;
};

// The segment of a round that follows step `steps_before`. Initial contents are no step.
Segment number_steps(Batch round, StepNumber steps_before);

}  // namespace weir
