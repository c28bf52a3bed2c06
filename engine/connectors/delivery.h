#pragma once

#include "engine/connectors/connector_thread.h"
#include "engine/entries/connector_state.h"
#include "engine/output/sink_steps.h"
#include "engine/writer/writer.h"

namespace weir {

struct Destination {
  std::shared_ptr<const Sink> sink;
  SinkShape shape;
};

// Takes a sink's steps from its channel to the outside.
//
// The channel's history is the queue: a step stays there until the destination has it, so checkpoints and the
// query never wait for the outside. A step leaves only once its cause is durable, and a replay makes the same
// steps again, so a step's number tells whether it has been written.
class Delivery final : private Follower {
 public:
  Delivery(Writer& writer, ConnectorThreads& threads, Object& object, Destination destination);
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  ~Delivery() override;

  // It connects, and sends nothing until it is started.
  void connect(bool is_trial = false);
  void start();
  void redirect(Destination destination);

  ConnectorReport report() const;
  bool is_started() const { return is_started_; }
  StepNumber delivered() const { return saved_.step; }
  // Whether it has steps to send, and has not been in trouble for as long as that.
  bool is_busy(std::chrono::seconds patience) const;
  int64_t skipped_rows() const { return skipped_rows_; }

 private:
  class SinkThread;
  struct Receipt;

  // Steps up to `through` may leave once the log is durable through `position`.
  struct Gate {
    StepNumber through;
    Position position;
  };

  bool is_congested() const override;
  bool has_room() const override;
  void deliver(const Segment& segment, RoundId round) override;
  void on_progress() override {
    if (stored_step_) task_.wake();
  }

  size_t work() noexcept;
  void take(Receipt receipt);
  bool settle_stored_step();
  void advance(StepNumber step);
  void send();
  bool is_flowing() const;
  size_t backlog_bytes() const { return channel_.history().bytes(); }

  Writer& writer_;
  Runtime& runtime_;
  ConnectorThreads& threads_;
  Object& object_;
  Channel& channel_;
  Destination destination_;
  saved::SinkState saved_;
  bool is_started_ = false;
  bool is_trial_ = false;
  bool is_connected_ = false;
  std::optional<StepNumber> stored_step_;  // that the destination claims, until that has been checked
  bool rechecks_stored_steps_ = false;
  std::optional<StepNumber> steps_of_replay_;
  StepNumber sent_ = 0;
  std::optional<int64_t> sent_at_;  // while the thread has steps
  std::optional<Gate> gate_;
  std::optional<Segment> segment_;  // the last that was read
  size_t excused_bytes_ = 0;        // of the backlog, which came while nothing could leave
  int64_t skipped_rows_ = 0;
  Alarm alarm_;
  Waker waker_ = make_waker([this] { task_.wake(); });
  FunctionTask task_;
  std::shared_ptr<SinkThread> thread_;
};

}  // namespace weir
