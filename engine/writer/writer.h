#pragma once

#include "engine/machine/state_machine.h"
#include "engine/queries/log_requests.h"

namespace weir {

class Transaction;

// Turns what comes from outside into entries: gives each its position and time, hands it to the disk, and has
// it applied. Nothing here waits, so callers first ask whether they should. Entries about temporary objects
// take positions too, but stay off the disk.
class Writer final : public LogRequests {
 public:
  // The log ends where the machine has come, and this goes on from there.
  Writer(Runtime& runtime, StateMachine& machine);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() override { runtime.writer = nullptr; }

  // Returns its first position.
  Position write(entry::Body body) { return write(std::move(body), true, runtime.now()); }
  // For the start of a checkpoint, which needs no entry.
  Position skip_position() { return ++runtime.last_position; }

  // The rows have passed an Intake. `reached` is for a stream of several partitions, as in StreamTime::stamp.
  void append_rows(Object& stream, const Rows& rows, const ColumnPtr& reached = nullptr);
  void commit_tables(std::vector<entry::TableRows::Change> changes);
  // Throws nothing. The machine is ready for it.
  void define(entry::Define define);
  // A heartbeat from a client, which also ends a silence.
  void advance(Object& stream, Time watermark);
  void raise_watermark(Object& stream, Time watermark);
  void end_stream(Object& stream);

  // A draft keeps these notes itself, and they are logged when it is committed.
  void note_connector_state(Object& object, std::string state, StepNumber delivered = 0);
  // Its connector has lost data. The note is also shown in weir.rejected.
  void note_loss(Object& object, std::string detail);
  void set_error_rows(Object& object, int64_t count) override;

  Position started_at() const override { return started_at_; }
  Position catch_up() override;
  void tick(Object& object) override;
  void log_clock(Object& stream) override;
  void log_empty_round(Object& base) override;
  void permit(const entry::Permit& permit) override { write(permit); }

  // Logs the rows that have been rejected, and the queries that have failed.
  void log_rejections();
  void log_failures();

  Runtime& runtime;
  StateMachine& machine;
  // The open transactions that others may have to wait for.
  std::list<Transaction*> claimants;
  // Called with the objects that a transaction has committed, altered, dropped or discarded.
  std::function<void(const std::vector<ObjectPtr>&)> on_objects_changed = [](const std::vector<ObjectPtr>&) {
  };

 private:
  Position write(entry::Body body, bool is_stored, int64_t time);
  void write_about(const Object& object, entry::Body body);
  void write_heartbeat(Object& object, entry::Heartbeat::Kind kind, Time time);
  void count_error_rows();

  const Position started_at_;
};

// A query that may shed load must not slow its producers by taking the thread on which they write.
bool favours_writers(const Runtime& runtime);

}  // namespace weir
