#pragma once

#include <list>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "engine/runtime/object.h"
#include "engine/runtime/rejections.h"
#include "engine/runtime/wakeups.h"
#include "engine/server_settings.h"

namespace weir {

// A table's net changes in one transaction.
struct TableCommit {
  Object& table;
  Rows removed;
  Rows added;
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

// What all sessions share: the objects, the log, the clock and the scheduler.
// Every write becomes rounds of the log here, and no write waits: writers ask first whether they should.
class Database final : public Catalog {
 public:
  explicit Database(const EngineOptions& options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() override;

  std::shared_ptr<const ObjectInfo> find(const std::string& name) const override;
  std::vector<std::string> names() const override;
  // Throws if it has been dropped since it was planned for.
  ObjectPtr object_of(const ObjectInfo& info) const;
  // By name.
  const std::map<std::string, ObjectPtr>& objects() const { return objects_; }

  // Not yet in the catalog. It has a channel unless `retention` is none.
  ObjectPtr make_object(ObjectInfo info, std::optional<Retention> retention);
  // Replaces any of its name.
  void add(ObjectPtr object);
  // Those that name it in their queries.
  std::vector<ObjectPtr> dependants_of(const std::string& name) const;
  // Its dependants too.
  void drop(const ObjectPtr& object);

  // The rows have passed an Intake.
  void append_rows(Object& stream, const Rows& rows);
  void commit_tables(const std::vector<TableCommit>& commits);
  void advance(Object& stream, Time watermark);
  void end_stream(Object& stream);
  // Logs the clock for a stream or table whose watermark it moves.
  void tick(Object& object);
  // Logs the clock in a stream on event time, for those that are re-timed by its arrival_time.
  void log_clock(Object& stream);
  // A position for a statement that reads, after everything that should be logged by now.
  Position mark();
  Position last_position() const { return last_position_; }
  Position take_positions(size_t count);

  // As in Engine.
  void work();
  std::optional<std::chrono::microseconds> idle_time();

  // Microseconds since 1970. It never goes back.
  int64_t now();
  uint64_t new_seed() { return seeds_(); }
  size_t batch_rows() const { return scheduler_.batch_rows(); }
  const ServerSettings& settings() const { return server_settings_; }
  // As ServerSettings::set. It holds at once, also for queries that are running.
  void alter_system(const std::string& name, const std::optional<std::string>& value);
  // Each session lists itself for as long as it lasts.
  SessionList& sessions() { return sessions_; }
  Retention default_retention() const { return log_->default_retention(); }
  const FileAccess& files() const { return files_; }
  StandardInput& standard_input() { return standard_input_; }
  const WriteOutput& standard_output() const { return standard_output_; }
  Scheduler& scheduler() { return scheduler_; }
  Alarms& alarms() { return alarms_; }
  Rejections& rejections() { return rejections_; }
  // Raised whenever a continuous query finishes a round, fails or goes.
  Signal& progress() { return progress_; }
  void note_failure() { has_failures_ = true; }

 private:
  void raise_watermark(Object& stream, Time watermark);
  void log_step(Object& object, const Step& step);
  void log_rejections();

  std::function<int64_t()> clock_;
  int64_t now_ = 0;
  std::mt19937_64 seeds_;
  ServerSettings server_settings_;
  FileAccess files_;
  StandardInput standard_input_;
  WriteOutput standard_output_;
  std::unique_ptr<Log> log_;
  Position last_position_ = 0;
  Scheduler scheduler_;
  SessionList sessions_;
  Alarms alarms_;
  Signal progress_;
  Rejections rejections_;
  bool has_failures_ = false;

  uint64_t next_id_ = 1;
  std::map<std::string, ObjectPtr> objects_;
};

}  // namespace weir
