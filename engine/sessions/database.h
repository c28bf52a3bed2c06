#pragma once

#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "engine/connectors/connector_thread.h"
#include "engine/durability/entries.h"
#include "engine/engine.h"
#include "engine/intake/rejections.h"
#include "engine/queries/memory_budget.h"
#include "engine/queries/object.h"
#include "engine/runtime/server_settings.h"
#include "engine/runtime/wakeups.h"

namespace weir {

class Durability;
class Transaction;

// A table's net changes in one transaction.
struct TableCommit {
  Object& table;
  Rows removed;
  Rows added;
  bool leaves_no_row = false;
};

// A row of weir.sessions.
struct SessionReport {
  int32_t id;
  std::string user;
  std::string application;
  std::string state;
  std::string statement;
  int64_t connected_at;
};
using SessionList = std::list<std::function<SessionReport()>>;

// A query between the two entries that make it part of the catalog. There is one at a time.
struct Activation {
  bool is_settled() const { return fresh->has_reached(at - 1) && (!old || old->has_reached(at - 1)); }

  ObjectPtr fresh;
  ObjectPtr old;  // that it replaces
  Position at;    // where both are held
};

// What all sessions share: the objects, the log, the clock and the scheduler.
//
// Every change becomes an entry of the log here, and recovery makes the same calls again. None waits: writers
// ask first whether they should. Changes to the catalog are in database_catalog.cpp, and the record of rows
// that were left out or lost in database_errors.cpp.
class Database final : public Catalog {
 public:
  // Recovers what is stored.
  explicit Database(const EngineOptions& options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() override;

  std::shared_ptr<const ObjectInfo> find(const std::string& name) const override;
  std::vector<std::string> names() const override;
  // Throws if it has been dropped since it was planned for.
  ObjectPtr object_of(const RelationInfo& info) const;
  // By name.
  const std::map<std::string, ObjectPtr>& objects() const { return objects_; }
  // Each after all that it needs, and none that is provisional.
  std::vector<ObjectPtr> objects_in_order() const;
  // Those that name it in their queries.
  std::vector<ObjectPtr> dependants_of(const std::string& name) const;

  // Not yet in the catalog. It has a channel if `has_steps`.
  ObjectPtr make_object(ObjectInfo info, Definition definition, bool has_steps);
  uint64_t new_id() { return next_id_++; }
  // Replaces any of its name. A provisional one is not logged.
  void add(const ObjectPtr& object);
  void amend(Object& object, const Amendments& amendments);
  // Its dependants too.
  void drop(const ObjectPtr& object);

  bool can_begin_query() const;
  void begin_query(const ObjectPtr& fresh);
  void finish_query(entry::FinishQuery::Outcome outcome);
  const std::optional<Activation>& activation() const { return activation_; }

  const Roles& roles() const { return roles_; }
  void set_role(const std::string& name, const std::optional<Role>& role);
  const ServerSettings& settings() const { return server_settings_; }
  const ServerLimits& limits() const { return server_settings_.limits(); }
  // As ServerSettings::set. It holds at once, also for queries that are running.
  void alter_system(const std::string& name, const std::optional<std::string>& value);

  // Whether a writer should wait, for the object's queries or for the disk.
  bool is_congested(const Object& target) const { return target.channel->is_congested() || is_disk_behind(); }
  bool is_disk_behind() const;
  // A query that may shed load must not slow its producers by taking the thread on which they write.
  bool favours_writers() const;
  // What a source's turn counts as.
  size_t cost_of_reading(size_t rows) const { return 1 + (favours_writers() ? rows / 16 : rows); }
  bool has_disk_room(size_t bytes = 0);
  // Throws 53100 if it has not.
  void check_disk_room(size_t bytes = 0);

  // The rows have passed an Intake. `reached` is for a stream of several partitions, as in StreamTime::stamp.
  void append_rows(Object& stream, const Rows& rows, const ColumnPtr& reached = nullptr);
  void commit_tables(const std::vector<TableCommit>& commits);
  // The first is a heartbeat, which ends a silence.
  void advance(Object& stream, Time watermark);
  void raise_watermark(Object& stream, Time watermark);
  void end_stream(Object& stream) { signal(stream, entry::Signal::Kind::End, 0); }
  void note_source_offset(Object& stream, int64_t offset);
  void note_connector_state(Object& object, std::string state);
  // Logs the clock for a stream or table whose watermark it moves.
  void tick(Object& object);
  // Logs the clock in a stream on event time, for those that are re-timed by its arrival_time.
  void log_clock(Object& stream);
  // Logs a round that changes nothing, for a query that acts only between rounds.
  void nudge(Object& base);
  // `work` does so too, but only after it has sent the entries before it to the disk.
  void log_rejections();
  void set_error_rows(Object& object, int64_t count);
  // Its connector has lost data. The note is also shown in weir.rejected.
  void note_loss(Object& object, std::string detail);
  void clear_losses(std::vector<Position> ids);
  void log_decision(const entry::Shed& decision);
  // While it recovers: all of that query's decisions, also those that the replay has yet to reach.
  std::function<std::vector<entry::Shed>(Position planned_at)> logged_decisions;
  // The rounds up to here may have been worked through before the server last stopped.
  Position replayed_through() const { return is_recovering_ ? kNever : replayed_through_; }
  // A position for a statement that reads, after everything that should be logged by now.
  Position mark();
  Position last_position() const { return last_position_; }
  Position take_positions(size_t count);
  // One that has been logged, and that not all who follow it have been given yet; or kNever.
  RoundId round_in_delivery() const { return round_in_delivery_; }

  // The last position that is to go to the disk, and the last that is there.
  Position logged_through() const;
  Position durable_through() const;
  // Nothing may leave the server before this is durable, whatever its cause.
  Position barrier() const { return barrier_; }

  // As in Engine.
  void work();
  std::optional<std::chrono::microseconds> idle_time();
  // Blocks the host. Throws if storage fails.
  void work_until(const std::function<bool()>& is_done);

  // Microseconds since 1970. It never goes back.
  int64_t now();
  int64_t last_reading_of_clock() const { return now_; }
  uint64_t new_seed() { return seeds_(); }
  size_t batch_rows() const { return scheduler_.batch_rows(); }
  size_t lanes() const;
  // Each lists itself for as long as it lasts.
  SessionList& sessions() { return sessions_; }
  std::list<Query*>& queries() { return queries_; }
  std::list<Transaction*>& claimants() { return claimants_; }
  Retention default_retention() const;
  bool has_file_access() const { return has_file_access_; }
  const FileAccess& files() const { return files_; }
  StandardInput& standard_input() { return standard_input_; }
  const WriteOutput& standard_output() const { return standard_output_; }
  Scheduler& scheduler() { return scheduler_; }
  MemoryBudget& memory() { return memory_; }
  Errands& errands() { return errands_; }
  Alarms& alarms() { return alarms_; }
  Rejections& rejections() { return rejections_; }
  // Both are null if all is held in memory.
  Durability* durability() const { return durability_.get(); }
  BlockStore* blocks() const;
  bool is_recovering() const { return is_recovering_; }
  // Raised whenever a continuous query finishes a round, fails or goes, and whenever the disk gets further.
  Signal& progress() { return progress_; }
  // Raised whenever an object goes, or a grant or a role changes.
  Signal& access_changes() { return access_changes_; }
  void note_failure() { has_failures_ = true; }

 private:
  friend class Recovery;

  // Returns the first of the entry's positions.
  Position log(entry::Body body, int64_t time, size_t positions = 1);
  Position log(entry::Body body) { return log(std::move(body), now()); }
  void take_rows(Object& stream, Rows rows, bool is_partitioned, int64_t arrival);
  void signal(Object& object, entry::Signal::Kind kind, Time time);

  bool is_in_log(const Object& object) const;
  void count_error_rows();
  void release_failed_queries();
  void apply_settings();
  void add_system_objects();
  void count_table(Object& table);
  void retire(Object& object, const SqlError& reason);
  void drop_unlogged(const ObjectPtr& object);
  void swap_query(const Activation& activation);
  void shut_down();

  std::function<int64_t()> clock_;
  int64_t now_ = 0;
  std::mt19937_64 seeds_;
  ServerSettings server_settings_;
  FileAccess files_;
  bool has_file_access_;
  StandardInput standard_input_;
  WriteOutput standard_output_;
  Position last_position_ = 0;
  Position barrier_ = 0;
  Position replayed_through_ = 0;
  std::vector<entry::Shed> decisions_in_recovery_;
  RoundId round_in_delivery_ = kNever;
  bool is_recovering_ = false;
  std::list<Query*> queries_;
  std::list<Transaction*> claimants_;
  MemoryBudget memory_;
  Scheduler scheduler_;
  SessionList sessions_;
  Errands errands_;
  Alarms alarms_;
  Signal progress_;
  Signal access_changes_;
  Rejections rejections_;
  bool has_failures_ = false;
  std::unique_ptr<Durability> durability_;

  Roles roles_{{std::string(kFirstRole), {.is_superuser = true, .can_log_in = true}}};
  uint64_t next_id_ = 1;
  std::map<std::string, ObjectPtr> objects_;
  std::optional<Activation> activation_;
};

}  // namespace weir
