#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/intake/rejections.h"
#include "engine/runtime/backfill.h"
#include "engine/runtime/failing_rows.h"
#include "engine/runtime/inbox.h"
#include "engine/runtime/object.h"
#include "engine/runtime/query_clock.h"
#include "engine/runtime/shedder.h"
#include "executor/dataflow/dataflow.h"

namespace weir {

class Database;
class Privileges;
class ProgressMeter;
class QueryInput;
class Transaction;

// A running query, one-shot or continuous: it feeds a dataflow, and hands the result to an outlet.
//
// It starts at a position of the log. It takes a snapshot of each input as of that position, works through
// them, and if it is continuous goes on with the rounds logged since, each once all its inputs have done it.
class Query final : private QueryHost {
 public:
  struct Options {
    std::string name;  // for weir.rejected and messages
    TimeZone zone;
    bool reads_history = true;
    bool accepts_cut_history = false;        // an aggregate, though the default retention_bytes has cut it
    bool follows_log = true;                 // if not, a continuous query finishes where it started
    Transaction* transaction = nullptr;      // whose writes it sees; only the constructor uses it
    const Privileges* reader = nullptr;      // of system tables; likewise
    std::weak_ptr<ProgressMeter> meter;      // of the statement that waits for it to read its files
    const Definition* definition = nullptr;  // of its object, if it has one
    bool is_restored = false;                // so it does not start, and `restore` is to follow
    std::shared_ptr<const plan::Plan> released_plan;
  };

  struct Counters {
    int64_t rows_in = 0;
    int64_t rows_out = 0;
    int64_t late_rows = 0;
    uint64_t rejected_rows = 0;
  };

  Query(Database& database, plan::Plan plan, const Options& options, Outlet& outlet);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() override;

  // The outlet has room again.
  void wake();
  void fail(const SqlError& error) { on_failure(error); }
  // Frees the state of a query that has failed. Not for a call from inside the scheduler.
  void release();
  void redirect(Outlet& outlet);
  // Something that it reads has been altered, replaced, paused or resumed.
  void refresh();
  // From the next round that is logged on, tables' rows that fail in it are only left out.
  void set_ignores_failing_rows(bool ignores);

  // It takes no round after that position.
  void set_pause(std::optional<Position> position);
  // The same, for a while. For a replacement it does not count as having come that far, as a step may be
  // added. For a checkpoint, one that is far behind stops where it is.
  enum class HoldFor : uint8_t { Checkpoint, Creation, Replacement };
  void hold(Position position, HoldFor purpose);
  void let_go();

  bool is_live() const { return start_ > 0 && follows_log_ && !failure_ && !is_finished_; }
  bool has_snapshots() const;
  bool has_caught_up() const { return has_caught_up_; }
  bool has_reached(Position position) const;
  // Whether it can do no more for now.
  bool is_at_rest() const { return failure_ || is_finished_ || (in_flight_.empty() && !can_take_round()); }
  // Whether it is running, and has no input to work through.
  bool is_idle() const { return has_caught_up_ && is_live() && in_flight_.empty() && inbox_.empty(); }
  // The server's clock when it was last idle, or was let go on.
  int64_t busy_since() const { return busy_since_; }
  bool is_paused() const { return paused_at_ != kNever; }
  // The earliest pause of its own or of a view that it reads; kNever if there is none.
  Position stalled_at() const { return stalled_at_; }
  bool is_finished() const { return is_finished_; }
  const std::optional<SqlError>& failure() const { return failure_; }
  // The error of a table's row that fails in it, or in a view that it reads.
  const std::optional<SqlError>& failing_row() const { return failing_rows_.error(); }
  // Whether it lasts no longer than some statement.
  bool is_temporary() const { return planned_at_ == 0 || !has_caught_up_; }

  const std::string& name() const { return name_; }
  const plan::Plan& plan() const { return plan_; }
  std::vector<ObjectPtr> inputs() const;
  // Null unless its outlet is one.
  Channel* channel() const { return outlet_->as_channel(); }
  const QueryClock& clock() const { return clock_; }
  const Counters& counters() const { return counters_; }
  // Those that it has left out for an error.
  int64_t error_rows() const;
  MemoryAccount& memory() override { return memory_; }
  // What counts for its own limit: not its waiting input, as the writers decide how much there is.
  size_t own_bytes();
  Shedder& shedder() { return shedder_; }
  bool is_degraded() const { return shedder_.is_degraded(); }
  int64_t shed_rows() const { return shed_rows_ + (dataflow_ ? dataflow_->rows_given_up() : 0); }
  void set_priority(int priority);
  // Null once it has been released.
  const Dataflow* dataflow() const { return dataflow_.get(); }
  const QueueStats& waiting_input() const { return inbox_.stats(); }
  // How far its input's time has come in rounds that it had no need to see.
  Time skipped_watermark() const { return skipped_ ? skipped_->step.watermark : kNoTime; }
  std::vector<Notice> take_notices() { return std::exchange(notices_, {}); }

  // For when it is held and at rest. The result reads its operators, so it must stay held until that has run.
  SaveState capture() const;
  void restore(ByteReader& in, NamedFiles& named);
  // Restores what Weir 0.1 saved, once the contents of tables and views are there.
  void convert_image();
  // For the same moment. Returns false if there is nothing to save.
  bool save_failing_rows(ByteWriter& out) const;
  void restore_failing_rows(ByteReader& in);
  // Fails it if a finite file is not as it was when it was read.
  void check_files();

  bool failure_is_logged = false;

 private:
  friend class QueryInput;

  // The last step of a round that had no rows for it.
  struct Skipped {
    RoundId round;
    Step step;
  };

  struct Hold {
    Position at;
    bool fences;
    bool stops_at_once;  // it is so far behind that its waiting rounds are saved with it
    int64_t later_rows = 0;
  };

  std::optional<InputRound> next_round() override;
  bool has_room() const override { return outlet_->has_room(); }
  void take(Batch batch) override;
  void on_late_row(const LateRow& late) override;
  void on_row_error(const SqlError& error, const Rows& rows, RowIndex row) override;
  void on_table_error(const SqlError& error, int diff) override { failing_rows_.count(error, diff); }
  void on_failure(const SqlError& error) override;

  void start(const Options& options);
  bool is_backfilling() const { return !has_caught_up_ && !(backfill_ && backfill_->is_done()); }
  void on_change();
  void reject(RejectReason reason, std::string_view detail, std::string_view raw);

  void count_input(RoundId round, size_t rows);
  void deliver(RoundId round, size_t input, const Batch& batch);
  void deliver_matches(RoundId round, const Batch& batch, const FilterIndex& filters,
                       FilterIndex::Ticket ticket);
  void take_skipped_round();
  bool needs_whole_rounds() const;
  size_t excusable_bytes() const;
  void note_lag();
  bool is_congested() const;
  void update_charge();

  Position last_allowed_round() const;
  bool can_take_round() const;
  bool prepare_for(RoundId round);
  std::optional<InputRound> next_backfill_round();
  void finish_round(Boundary boundary);
  void on_input_progress();
  void finish_if_inputs_have();
  void set_alarm();

  Database& database_;
  plan::Plan plan_;
  std::string name_;
  TimeZone zone_;
  bool follows_log_;
  bool accepts_cut_history_;
  Position planned_at_;  // 0 unless it is an object's
  bool reads_rejections_ = false;
  Outlet* outlet_;
  std::vector<Notice> notices_;
  std::weak_ptr<ProgressMeter> meter_;
  MemoryAccount memory_;
  MemoryCharge charge_{memory_};

  Position start_ = 0;  // 0 until it has started
  std::vector<std::unique_ptr<QueryInput>> inputs_;
  std::optional<Backfill> backfill_;
  Inbox inbox_;
  size_t excused_bytes_ = 0;  // of its waiting input, which came while it could not go on
  std::optional<Skipped> skipped_;
  std::deque<RoundId> in_flight_;
  size_t unfinished_bytes_ = 0;  // of the result of the first of them
  mutable Position reached_ = 0;
  Position paused_at_ = kNever;
  Position stalled_at_ = kNever;
  std::optional<Hold> hold_;
  QueryClock clock_;
  Shedder shedder_;
  int64_t shed_rows_ = 0;
  Waker waker_ = make_waker([this] { wake(); });

  int64_t busy_since_ = 0;
  FailingRows failing_rows_;
  bool ignores_failing_rows_ = false;
  Counters counters_;
  bool has_caught_up_ = false;
  bool is_finished_ = false;
  std::optional<SqlError> failure_;
  std::unique_ptr<Dataflow> dataflow_;
  std::shared_ptr<const plan::Plan> released_plan_;
  std::string image_;       // until it has been converted
  size_t image_lanes_ = 1;  // the lanes of state that Weir 0.1 saved
  std::list<Query*>::iterator listing_;
};

}  // namespace weir
