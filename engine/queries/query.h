#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/queries/failing_rows.h"
#include "engine/queries/inbox.h"
#include "engine/queries/query_clock.h"
#include "engine/queries/shedder.h"
#include "engine/queries/snapshots.h"
#include "executor/dataflow/dataflow.h"

namespace weir {

class QueryInput;

// A running query, one-shot or continuous: it feeds a dataflow, and hands the result to an outlet.
//
// It starts at a position of the log. It takes a snapshot of each input as of that position, works through
// them, and if it is continuous goes on with the rounds logged since, each once all its inputs have done it.
//
// A stream's row must not meet a relation that lacks a failing row. So the query then *awaits a mend*: its
// streams wait as for a pause, while it takes the later changes of its relations as part of the round in
// which the row failed.
class Query final : private QueryHost {
 public:
  enum class State : uint8_t {
    Restoring,    // it waits for `restore_operators`, and takes no round
    Unrestored,   // its plan or its operators could not be loaded. It keeps their state, and its input waits.
    Backfilling,  // it works through its snapshots
    Running,
    Finished,  // its inputs have ended
    Failed,    // and still holds its state
    Released,  // it has failed, and holds nothing
  };

  struct Options {
    QueryId id = 0;    // none unless it is an object's
    std::string name;  // for weir.rejected and messages
    TimeZone zone;
    int64_t created_at = INT64_MAX;  // of its object
    bool reads_history = true;
    bool accepts_cut_history = false;    // an aggregate, though the default retention_bytes has cut it
    bool follows_log = true;             // if not, a continuous query finishes where it started
    StatementView* statement = nullptr;  // only the constructor uses it
    std::weak_ptr<ProgressMeter> meter;  // of the statement that waits for it to read its files
  };

  // `inputs` are the objects of the plan's. The first starts now, and the second goes on from where it was
  // saved.
  Query(Runtime& runtime, plan::Plan plan, const std::vector<ObjectPtr>& inputs, const Options& options,
        Outlet& outlet);
  Query(Runtime& runtime, const Object& object, const std::vector<ObjectPtr>& inputs,
        const saved::Query& saved, NamedFiles& named);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() override;

  // The outlet has room again.
  void wake();
  void fail(const SqlError& error) { on_failure(error); }
  // Frees the state of a query that has failed. Not for a call from inside the scheduler.
  void release();
  void redirect(Outlet& outlet);
  void move_input(const Object& from, const ObjectPtr& to);
  // Something that it reads has been altered, replaced, paused or resumed.
  void refresh();
  // Takes the name and the pause that its object has now.
  void follow(const ObjectInfo& object);

  struct Tuning {
    size_t memory_limit = SIZE_MAX;
    int priority = 0;
    bool may_shed = false;
    bool ignores_failing_rows = false;  // of tables, from the next round that is logged on
  };
  void tune(const Tuning& tuning);
  void permit(const entry::Permit& permit);

  // Stops the query at `position` until `let_go`, so that it can be saved. With `may_stop_early`, one that is
  // far behind stops where it is, and its waiting rounds are saved with it.
  void hold(Position position, bool may_stop_early);
  void let_go();
  // While it drains, writers wait until it has worked through every round, so that it can be exchanged.
  void set_draining(bool is_draining);
  // Has it take even the rounds that it had no need to see. Returns whether it has worked through the whole
  // log.
  bool settle();

  State state() const { return state_; }
  bool is_live() const { return follows_log_ && state_ < State::Finished; }
  bool has_snapshots() const;
  bool has_caught_up() const { return state_ != State::Backfilling; }
  bool has_reached(Position position) const;
  // Whether it has reached the position, or has come as far as it can while it is stalled.
  bool is_readable_at(Position position) const;
  // Whether it can do no more for now.
  bool is_at_rest() const { return state_ >= State::Finished || (in_flight_.empty() && !can_take_round()); }
  // Whether it is running, and has no input to work through.
  bool is_idle() const { return state_ == State::Running && in_flight_.empty() && inbox_.empty(); }
  // The server's clock when it was last idle, or was let go on.
  int64_t busy_since() const { return busy_since_; }
  bool is_paused() const { return paused_at_ != kNever; }
  // Where it, or a view that it reads, is paused or awaits a mend; kNever if none does.
  Position stalled_at() const { return stalled_at_; }
  // Whether it or a view that it reads does.
  bool awaits_mend() const { return awaits_mend_; }
  bool is_finished() const { return state_ == State::Finished; }
  const std::optional<SqlError>& failure() const { return failure_; }
  // Why it, or a view that it reads, is Unrestored.
  const std::optional<SqlError>& obstacle() const { return obstacle_; }
  // The error of a table's row that fails in it, or in a view that it reads.
  const std::optional<SqlError>& failing_row() const { return failing_rows_.error(); }
  // Whether such a row fails in its own operators, even if it is told to leave those out.
  bool has_own_failing_rows() const { return failing_rows_.has_own_rows(); }
  // Whether it lasts no longer than some statement.
  bool is_temporary() const { return id_ == 0 || state_ == State::Backfilling; }

  QueryId id() const { return id_; }
  const std::string& name() const { return name_; }
  const plan::Plan& plan() const { return plan_; }
  std::vector<ObjectPtr> inputs() const;
  // Null unless its outlet is one.
  Channel* channel() const { return outlet_->as_channel(); }
  const QueryClock& clock() const { return clock_; }
  saved::QueryCounters counters() const;
  // Those that it has left out for an error.
  int64_t error_rows() const;
  MemoryAccount& memory() override { return memory_; }
  // What counts for its own limit: not its waiting input, as the writers decide how much there is.
  size_t own_bytes();
  // For when its outlet has grown or shrunk between rounds.
  void update_charge();
  bool may_shed() const { return shedder_.is_enabled(); }
  bool is_degraded() const { return permits_.current().is_degraded(); }
  // Null if it is Unrestored or Released.
  const Dataflow* dataflow() const { return dataflow_.get(); }
  const QueueStats& waiting_input() const { return inbox_.stats(); }
  // How far its input's time has come in rounds that it had no need to see.
  Time skipped_watermark() const { return skipped_ ? skipped_->step.watermark : kNoTime; }
  std::vector<Notice> take_notices() { return std::exchange(notices_, {}); }

  // Both are for when it is held and at rest. Any thread may call the second, unless the query has failed.
  saved::Query save(NamedFiles& named) const;
  void save_operators(ByteWriter& out) const;
  // `read` calls its argument on what `save_operators` wrote, and may be called twice.
  void restore_operators(const std::function<void(const std::function<void(ByteReader&)>&)>& read);
  // Fails it if a finite file is not as it was when it was read.
  void check_files();

 private:
  friend class QueryInput;

  // The last step of a round that had no rows for it.
  struct Skipped {
    RoundId round;
    Step step;
  };

  struct Hold {
    Position at;
    bool stops_at_once;
    int64_t later_rows = 0;
  };

  std::optional<InputRound> next_round() override;
  bool has_room() const override { return outlet_->has_room(); }
  void take(Batch batch) override;
  void on_late_row(const LateRow& late) override;
  void on_row_error(const SqlError& error, const Rows& rows, RowIndex row) override;
  void on_table_error(const SqlError& error, int diff) override { failing_rows_.count(error, diff); }
  void on_failure(const SqlError& error) override;

  struct Loaded {
    plan::Plan plan;
    std::optional<SqlError> error;  // so the plan has only its inputs
  };

  static Loaded load(const ObjectInfo& object, const saved::Query& saved);
  Query(Runtime& runtime, Loaded loaded, const std::vector<ObjectPtr>& inputs, const Options& options,
        Outlet& outlet);
  void make_dataflow();
  void take_snapshots(StatementView* statement);

  bool has_snapshots_left() const {
    return state_ == State::Backfilling && !(backfill_ && backfill_->is_done());
  }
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

  Position last_allowed_round() const;
  // The first that waits, if the inputs have done it; otherwise kNever.
  RoundId next_whole_round() const;
  bool can_take_round() const;
  bool prepare_for(RoundId round);
  void shed_from(InputRound& round);
  std::optional<InputRound> next_backfill_round();
  void finish_round(Boundary boundary);

  bool may_lead_to_mend_wait(const InputRound& round) const;
  bool must_await_mend() const;
  void check_failing_row(RoundId round);
  void set_mend_wait(std::optional<saved::MendWait> wait);
  InputRound next_round_ahead();

  void on_input_progress();
  void finish_if_inputs_have();
  void set_alarm();

  Runtime& runtime_;
  State state_ = State::Restoring;
  plan::Plan plan_;
  std::string name_;
  TimeZone zone_;
  int64_t created_at_;
  bool follows_log_;
  bool accepts_cut_history_;
  QueryId id_;
  bool reads_rejections_ = false;
  Outlet* outlet_;
  std::vector<Notice> notices_;
  std::weak_ptr<ProgressMeter> meter_;
  MemoryAccount memory_;
  MemoryCharge charge_{memory_};

  Position start_ = 0;  // it takes the rounds after this one
  std::vector<std::unique_ptr<QueryInput>> inputs_;
  std::optional<Backfill> backfill_;
  Inbox inbox_;
  size_t excused_bytes_ = 0;  // of its waiting input, which came while it could not go on
  std::optional<Skipped> skipped_;
  std::deque<RoundId> in_flight_;
  size_t unfinished_bytes_ = 0;  // of the result of the first of them
  mutable Position reached_ = 0;
  mutable Position readable_through_ = 0;  // while it awaits a mend
  Position paused_at_ = kNever;
  Position stalled_at_ = kNever;
  // The last entry that changed what it does with rounds before that entry. It waits until that is durable,
  // so that no result can depend on more of the log than its own round.
  Position decided_at_ = 0;
  std::optional<Hold> hold_;
  bool is_draining_ = false;
  QueryClock clock_;
  Permits permits_;
  Shedder shedder_;
  Waker waker_ = make_waker([this] { wake(); });

  int64_t busy_since_ = 0;
  FailingRows failing_rows_;
  bool ignores_failing_rows_ = false;
  std::optional<saved::MendWait> mend_wait_;
  bool awaits_mend_ = false;
  bool needs_verdict_ = false;  // on the rounds in flight, before it knows which comes next
  saved::QueryCounters counters_;
  std::optional<SqlError> failure_;
  std::optional<SqlError> restore_error_;
  std::optional<SqlError> obstacle_;
  std::string unrestored_operators_;
  bool was_finished_ = false;  // when it was saved
  std::unique_ptr<Dataflow> dataflow_;
  struct Listing {
    Listing(std::list<Query*>& all, Query* query) : list(all), place(all.insert(all.end(), query)) {}
    Listing(const Listing&) = delete;
    Listing& operator=(const Listing&) = delete;
    ~Listing() { list.erase(place); }

    std::list<Query*>& list;
    std::list<Query*>::iterator place;
  } listing_{runtime_.queries, this};
};

}  // namespace weir
