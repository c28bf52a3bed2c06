#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/runtime/backfill.h"
#include "engine/runtime/inbox.h"
#include "engine/runtime/object.h"
#include "engine/runtime/wakeups.h"
#include "executor/dataflow.h"

namespace weir {

class Database;
class ProgressMeter;
class Transaction;

// A running query, one-shot or continuous: it feeds a dataflow, and hands the result to an outlet.
//
// It starts at a position of the log. It takes a snapshot of each input as of that position, works through
// them, and if it is continuous goes on with the rounds logged since, each once all its inputs have done it.
// If it needs only rows with one value in some column, the stream's filter index picks those out for it.
class Query final : private QueryHost {
 public:
  struct Options {
    std::string name;  // for weir.rejected and messages
    TimeZone zone;
    bool reads_history = true;
    bool follows_log = true;             // if not, a continuous query finishes where it started
    Transaction* transaction = nullptr;  // whose writes it sees; only the constructor uses it
    std::weak_ptr<ProgressMeter> meter;  // of the statement that waits for it to read its files
  };

  struct Counters {
    int64_t rows_in = 0;
    int64_t rows_out = 0;
    int64_t late_rows = 0;
  };

  Query(Database& database, plan::Plan plan, const Options& options, Outlet& outlet);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() override;

  // The outlet has room again.
  void wake();
  // Frees the state of a query that has failed. Not for a call from inside the scheduler.
  void release_if_failed();

  bool has_caught_up() const { return has_caught_up_; }
  bool has_reached(Position position) const;
  bool is_finished() const { return is_finished_; }
  const std::optional<SqlError>& failure() const { return failure_; }
  // Whether it will finish without anybody's help.
  bool will_finish() const;

  const plan::Plan& plan() const { return plan_; }
  const Counters& counters() const { return counters_; }
  // Null once it has failed.
  const Dataflow* dataflow() const { return dataflow_.get(); }
  const QueueStats& waiting_input() const { return inbox_.stats(); }
  // How far its input's time has come in rounds that it had no need to see.
  Time skipped_watermark() const { return skipped_ ? skipped_->step.watermark : kNoTime; }
  // The stream that holds its time back.
  std::optional<std::string> waiting_for() const;
  std::vector<Notice> take_notices() { return std::exchange(notices_, {}); }

 private:
  class Input;

  // The last step of a round that had no rows for it.
  struct Skipped {
    RoundId round;
    Step step;
  };
  // A stream or table, perhaps behind views, whose watermark the server's clock moves for this query.
  struct ClockSource {
    ObjectPtr object;
    int64_t delay;
    bool by_arrival = false;  // it is on event time, and what counts is its arrival_time
    bool operator==(const ClockSource&) const = default;
  };

  std::optional<InputRound> next_round() override;
  bool has_room() const override { return outlet_.has_room(); }
  void take(Batch batch) override;
  void on_late_row(const LateRow& late) override;
  void on_row_error(const SqlError& error, const Rows& rows, RowIndex row) override;
  void on_failure(const SqlError& error) override;

  void expect(RoundId round);
  void deliver(RoundId round, size_t input, const Batch& batch);
  void deliver_matches(RoundId round, const Batch& batch, const FilterIndex& filters,
                       FilterIndex::Ticket ticket);
  void add_reader();
  void check_lag();
  bool is_congested() const;
  std::optional<InputRound> next_backfill_round();
  void finish_round(Boundary boundary);
  void finish_if_inputs_have();

  void find_clock_sources();
  void set_alarm();
  void tick();
  void log_clocks();

  Database& database_;
  plan::Plan plan_;
  std::string name_;
  TimeZone zone_;
  bool follows_log_;
  bool reads_rejections_ = false;
  Outlet& outlet_;
  std::vector<Notice> notices_;
  std::weak_ptr<ProgressMeter> meter_;

  Position start_ = 0;  // 0 until it has started
  std::vector<std::unique_ptr<Input>> inputs_;
  std::optional<Backfill> backfill_;
  Inbox inbox_;
  std::optional<Skipped> skipped_;
  size_t readers_ = 0;  // queries that read its result, and so need its every step
  std::deque<RoundId> in_flight_;

  std::vector<ClockSource> clock_sources_;
  Alarm alarm_;

  Counters counters_;
  bool has_caught_up_ = false;
  bool is_finished_ = false;
  std::optional<SqlError> failure_;
  std::unique_ptr<Dataflow> dataflow_;
};

}  // namespace weir
