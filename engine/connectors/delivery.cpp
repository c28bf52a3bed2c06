#include "engine/connectors/delivery.h"

#include <algorithm>

#include "common/encoding/tagged.h"
#include "common/limits.h"
#include "engine/queries/query.h"

namespace weir {
namespace {

constexpr size_t kUndeliveredBytes = 32 * limits::kMiB;
constexpr size_t kMostBytesAtOnce = 8 * limits::kMiB;
constexpr size_t kMostBacklogInMemory = 256 * limits::kMiB;
// Writers wait for a destination that is slow, but not for one that has gone quiet.
constexpr int64_t kSlowWriteMicros = 2 * kMicrosPerSecond;

struct StepRun {
  std::vector<Batch> batches;
  StepNumber before;
  bool may_be_repeated;
};

}  // namespace

// For a run, or with no step for a new connection.
struct Delivery::Receipt {
  std::optional<StepNumber> step;
  std::optional<StepNumber> stored_step;
  bool rechecks_stored_steps = false;
  std::string mark;
  std::vector<BadRow> refused;
};

class Delivery::SinkThread final : public ConnectorThread {
 public:
  SinkThread(const Object& object, Destination destination, saved::SinkState saved, bool is_trial,
             std::function<void()> wake)
      : ConnectorThread(std::move(wake)),
        destination_(std::move(destination)),
        saved_(std::move(saved)),
        zone_(object.info->zone),
        is_trial_(is_trial) {}

  void hand_over(StepRun run) { post(runs_, std::move(run)); }
  std::optional<Receipt> next_receipt() { return take(receipts_); }

 private:
  bool has_work() const override { return !writer_ || !runs_.empty(); }

  void work() override {
    Receipt receipt = writer_ ? write(take(runs_).value()) : connect();
    receipt.mark = saved_.mark = writer_->mark();
    send(receipts_, std::move(receipt));
  }

  void disconnect() override { writer_.reset(); }

  Receipt connect() {
    writer_ = destination_.sink->connect({*this, saved_.identity, saved_.step, saved_.mark, is_trial_});
    return {.stored_step = writer_->stored_step(), .rechecks_stored_steps = writer_->rechecks_stored_steps()};
  }

  Receipt write(const StepRun& run) {
    saved_.step = run.before;
    SinkSteps steps = to_sink_steps(run.batches, run.before, destination_.shape);
    steps.may_be_repeated = run.may_be_repeated;
    Receipt receipt{.step = steps.last(), .refused = writer_->write(steps)};
    saved_.step = steps.last();
    recover();
    for (BadRow& bad : receipt.refused) {
      if (bad.raw.empty()) bad.raw = row_text(steps.rows, bad.rows_before, zone_);
    }
    return receipt;
  }

  Destination destination_;
  std::unique_ptr<SinkWriter> writer_;
  saved::SinkState saved_;
  TimeZone zone_;
  bool is_trial_;
  std::deque<StepRun> runs_;
  std::deque<Receipt> receipts_;
};

Delivery::Delivery(Writer& writer, ConnectorThreads& threads, Object& object, Destination destination)
    : writer_(writer),
      runtime_(writer.runtime),
      threads_(threads),
      object_(object),
      channel_(*object.channel),
      destination_(std::move(destination)),
      saved_(decoded<saved::SinkState>(object.notes.connector_state)),
      alarm_(runtime_.alarms, [this] { runtime_.progress.notify(); }),
      task_(runtime_.scheduler, Placement::Host, [this] { return work(); }) {
  if (saved_.identity.empty())
    saved_.identity = fmt::format("weir-{:x}-{:x}", object.info->created_at, object.query->id());
  advance(saved_.step);
  excused_bytes_ = backlog_bytes();
  channel_.join(*this);
}

Delivery::~Delivery() {
  if (thread_) thread_->close();
  channel_.leave(*this);
}

void Delivery::connect(bool is_trial) {
  if (thread_) thread_->close();
  is_connected_ = false;
  is_trial_ = is_trial;
  sent_at_.reset();

  thread_ = std::make_shared<SinkThread>(object_, destination_, saved_, is_trial, [this] { task_.wake(); });
  threads_.start(thread_);
}

void Delivery::start() {
  is_started_ = true;
  if (!thread_ || is_trial_) connect();
  task_.wake();
}

void Delivery::redirect(Destination destination) {
  destination_ = std::move(destination);
  if (thread_) connect();
}

ConnectorReport Delivery::report() const {
  return {is_connected_, std::max<StepNumber>(channel_.steps() - saved_.step, 0),
          thread_ ? thread_->trouble() : std::nullopt};
}

bool Delivery::is_busy(std::chrono::seconds patience) const {
  const bool has_more = channel_.steps() > saved_.step || !object_.is_readable_at(runtime_.last_position);
  return has_more && is_started_ && !thread_->is_closed() && thread_->time_in_trouble() <= patience;
}

bool Delivery::is_flowing() const {
  return is_started_ && is_connected_ && !thread_->trouble() &&
         (!sent_at_ || runtime_.now() - *sent_at_ < kSlowWriteMicros);
}

bool Delivery::is_congested() const {
  return backlog_bytes() > excused_bytes_ + kUndeliveredBytes && is_flowing();
}

// It is started before its CREATE is over only if there is no disk for its backfill to wait on.
bool Delivery::has_room() const {
  return !is_started_ || object_.life != Object::Life::Draft || backlog_bytes() < kUndeliveredBytes;
}

void Delivery::deliver(const Segment& segment, RoundId round) {
  if (round > writer_.started_at() && !steps_of_replay_) steps_of_replay_ = segment.steps_before;
  if (segment.batch.size() == 0) return;
  task_.wake();
  if (round == kBackfill && !destination_.sink->sends_history()) {
    skipped_rows_ += static_cast<int64_t>(segment.batch.size());
    advance(segment.last_step);
  }
  channel_.forget_through(saved_.step);
  if (backlog_bytes() < kUndeliveredBytes || is_flowing()) return;
  excused_bytes_ = backlog_bytes();
  const size_t limit =
      std::min(runtime_.limits().max_lag_bytes, runtime_.storage->blocks() ? SIZE_MAX : kMostBacklogInMemory);
  if (excused_bytes_ <= limit ||
      (object_.life == Object::Life::Draft && (is_started_ || runtime_.storage->blocks())))
    return;
  object_.query->fail(
      SqlError(sqlstate::kLimitExceeded, "\"{}\" has more than {} that it cannot deliver", object_.info->name,
               size_text(limit))
          .with_hint("What it has is still delivered. With --data, max_lag_bytes is the limit."));
}

size_t Delivery::work() noexcept {
  if (!thread_ || thread_->is_closed()) return 0;
  try {
    bool has_news = thread_->take_news();
    while (std::optional<Receipt> receipt = thread_->next_receipt()) {
      take(std::move(*receipt));
      has_news = true;
    }
    if (is_connected_ && !sent_at_ && settle_stored_step() && is_started_) send();
    if (has_news) runtime_.progress.notify();
  } catch (...) {
    thread_->close();
    object_.query->fail(current_error());
    runtime_.progress.notify();
  }
  return 0;
}

void Delivery::take(Receipt receipt) {
  is_connected_ = true;
  sent_at_.reset();
  gate_.reset();
  stored_step_ = receipt.stored_step;
  rechecks_stored_steps_ = receipt.rechecks_stored_steps;
  saved_.mark = std::move(receipt.mark);
  for (const BadRow& bad : receipt.refused)
    runtime_.rejections.add(*object_.info, RejectReason::Error, bad.error.message, bad.raw);
  advance(receipt.step.value_or(saved_.step));
}

// False while the replay has yet to show whether the destination's position is one that the sink has made.
bool Delivery::settle_stored_step() {
  if (!stored_step_) return true;
  if (*stored_step_ > std::max(sent_, steps_of_replay_.value_or(channel_.steps()))) {
    if (!object_.has_reached(writer_.started_at())) return false;
    throw SqlError(sqlstate::kNotInPrerequisiteState,
                   "the destination of \"{}\" has steps up to {}, which this server has not made",
                   object_.info->name, *stored_step_)
        .with_hint(
            "The data folder is an older copy. DROP the sink, see to the destination, and CREATE it again.");
  }
  if (*stored_step_ < saved_.step) {
    writer_.note_loss(object_, fmt::format("the destination has lost steps {} to {}, which it had taken",
                                           *stored_step_ + 1, saved_.step));
  }
  if (!rechecks_stored_steps_) advance(std::max(*stored_step_, saved_.step));
  stored_step_.reset();
  runtime_.progress.notify();
  return true;
}

void Delivery::advance(StepNumber step) {
  const size_t before = backlog_bytes();
  saved_.step = step;
  writer_.note_connector_state(object_, encoded(saved_), step);
  channel_.forget_through(step);
  // Writers get half of what leaves, and the other half goes to catching up.
  const size_t left = backlog_bytes();
  excused_bytes_ = std::min(left, excused_bytes_ - std::min(excused_bytes_, (before - left) / 2));
  if (object_.life == Object::Life::Draft && left < before) object_.query->wake();
}

void Delivery::send() {
  if (channel_.steps() <= saved_.step) {
    segment_.reset();
    return thread_->recover();
  }
  if (!gate_) gate_ = {channel_.steps(), runtime_.storage->logged_through()};
  if (runtime_.durable_through() < gate_->position) return runtime_.progress.add(waker_);

  StepRun run{.before = saved_.step,
              .may_be_repeated = saved_.step < std::max(sent_, steps_of_replay_.value_or(channel_.steps()))};
  StepNumber step = saved_.step;
  const size_t most_rows = destination_.sink->rows_at_once();
  for (size_t rows = 0, bytes = 0; step < gate_->through && rows < most_rows && bytes < kMostBytesAtOnce;) {
    if (!segment_ || segment_->last_step <= step || segment_->steps_before > step)
      segment_ = channel_.history().segment_with(step + 1);
    WEIR_ASSERT(segment_.has_value());
    const Batch& batch = segment_->batch;
    const auto first = static_cast<StepIndex>(step - segment_->steps_before);
    const size_t first_row = std::ranges::lower_bound(*batch.steps, first) - batch.steps->begin();
    const StepIndex last = batch.step_of(std::min(first_row + most_rows - rows, batch.size()) - 1);
    step = std::min(gate_->through, segment_->steps_before + last + 1);
    const Batch& part = run.batches.emplace_back(batch.slice_steps(first, step - segment_->steps_before));
    rows += part.size();
    bytes += part.rows.own_bytes();
  }
  sent_ = std::max(sent_, step);
  sent_at_ = runtime_.now();
  alarm_.set(*sent_at_ + kSlowWriteMicros);
  thread_->hand_over(std::move(run));
}

}  // namespace weir
