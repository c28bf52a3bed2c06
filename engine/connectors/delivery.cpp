#include "engine/connectors/delivery.h"

#include <algorithm>

#include "common/encoding/fields.h"
#include "common/limits.h"
#include "engine/queries/query.h"
#include "engine/sessions/database.h"

namespace weir {
namespace {

constexpr size_t kUndeliveredBytes = 32 * limits::kMiB;
constexpr size_t kMostBytesAtOnce = 8 * limits::kMiB;
constexpr size_t kMostBacklogInMemory = 256 * limits::kMiB;
// Writers wait for a destination that is slow, but not for one that has gone quiet.
constexpr int64_t kSlowWriteMicros = 2 * kMicrosPerSecond;

struct Parcel {
  std::vector<Batch> batches;
  StepNumber before;
  bool may_be_repeated;
};

}  // namespace

// For a parcel, or with no step for a new connection.
struct Delivery::Receipt {
  std::optional<StepNumber> step;
  std::optional<StepNumber> stored_step;
  bool rechecks_stored_steps = false;
  std::string mark;
  std::vector<BadRow> refused;
};

class Delivery::Courier final : public Errand {
 public:
  Courier(const Object& object, Destination destination, Saved saved, bool is_trial,
          std::function<void()> wake)
      : Errand(std::move(wake)),
        destination_(std::move(destination)),
        saved_(std::move(saved)),
        zone_(object.zone),
        is_trial_(is_trial) {}

  void carry(Parcel parcel) { post(parcels_, std::move(parcel)); }
  std::optional<Receipt> next_receipt() { return take(receipts_); }

 private:
  void attempt() override {
    const std::unique_ptr<SinkWriter> writer =
        destination_.sink->connect({*this, saved_.identity, saved_.step, saved_.mark, is_trial_});
    Receipt receipt{.stored_step = writer->stored_step(),
                    .rechecks_stored_steps = writer->rechecks_stored_steps()};
    while (true) {
      receipt.mark = saved_.mark = writer->mark();
      send(receipts_, std::move(receipt), SIZE_MAX);
      const Parcel parcel = receive(parcels_);
      saved_.step = parcel.before;
      SinkSteps steps = to_sink_steps(parcel.batches, parcel.before, destination_.shape);
      steps.may_be_repeated = parcel.may_be_repeated;
      receipt = {.step = steps.last(), .refused = writer->write(steps)};
      saved_.step = steps.last();
      recover();
      for (BadRow& bad : receipt.refused) {
        if (bad.raw.empty()) bad.raw = row_text(steps.rows, bad.rows_before, zone_);
      }
    }
  }

  Destination destination_;
  Saved saved_;
  TimeZone zone_;
  bool is_trial_;
  std::deque<Parcel> parcels_;
  std::deque<Receipt> receipts_;
};

Delivery::Delivery(Database& database, Object& object, Destination destination)
    : database_(database),
      object_(object),
      channel_(*object.channel),
      destination_(std::move(destination)),
      saved_{fmt::format("weir-{:x}-{:x}", object.definition.created_at, object.definition.planned_at)},
      alarm_(database.alarms(), [&database] { database.progress().notify(); }),
      chore_(database.scheduler(), Placement::Host, [this] { return work(); }) {
  object.connector_state = to_bytes(saved_) + '2';
  if (!object.info->is_stream && !destination_.shape.key.empty())
    channel_.require_unique(destination_.shape.key);
  channel_.join(*this);
}

Delivery::~Delivery() {
  if (courier_) courier_->close();
  channel_.leave(*this);
}

void Delivery::connect(bool is_trial) {
  if (courier_) courier_->close();
  is_connected_ = false;
  is_trial_ = is_trial;
  sent_at_.reset();

  courier_ = std::make_shared<Courier>(object_, destination_, saved_, is_trial, [this] { chore_.wake(); });
  database_.errands().start(courier_);
}

void Delivery::start() {
  is_started_ = true;
  if (!courier_ || is_trial_) connect();
  chore_.wake();
}

void Delivery::redirect(Destination destination) {
  destination_ = std::move(destination);
  if (courier_) connect();
}

void Delivery::reload() {
  ByteReader in(object_.connector_state);
  saved_ = get_fields<Saved>(in);
  // A state of format 1 has no byte after its fields.
  if (in.at_end()) saved_.mark = upgrade::sink_mark(connector_of(object_), saved_.mark, saved_.step);
  channel_.forget_through(saved_.step);
}

LinkReport Delivery::report() const {
  return {is_connected_, std::max<StepNumber>(channel_.steps() - saved_.step, 0),
          courier_ ? courier_->trouble() : std::nullopt};
}

bool Delivery::is_busy(std::chrono::seconds patience) const {
  const bool has_more = channel_.steps() > saved_.step || !object_.is_readable_at(database_.last_position());
  return has_more && is_started_ && !courier_->is_closed() && courier_->time_in_trouble() <= patience;
}

bool Delivery::is_flowing() const {
  return is_started_ && is_connected_ && !courier_->trouble() &&
         (!sent_at_ || database_.now() - *sent_at_ < kSlowWriteMicros);
}

bool Delivery::is_congested() const {
  return backlog_bytes() > excused_bytes_ + kUndeliveredBytes && is_flowing();
}

// It is started before its CREATE is over only if there is no disk for its backfill to wait on.
bool Delivery::has_room() const {
  return !is_started_ || !object_.is_provisional || backlog_bytes() < kUndeliveredBytes;
}

void Delivery::deliver(const Segment& segment, RoundId round) {
  if (round > database_.replayed_through() && !steps_of_replay_) steps_of_replay_ = segment.steps_before;
  if (segment.batch.size() == 0) return;
  chore_.wake();
  if (round == kBackfill && !destination_.sink->sends_history()) {
    skipped_rows_ += static_cast<int64_t>(segment.batch.size());
    advance(segment.last_step);
  }
  channel_.forget_through(saved_.step);
  if (backlog_bytes() < kUndeliveredBytes || is_flowing()) return;
  excused_bytes_ = backlog_bytes();
  const size_t limit =
      std::min(database_.limits().max_lag_bytes, database_.blocks() ? SIZE_MAX : kMostBacklogInMemory);
  if (excused_bytes_ <= limit || (object_.is_provisional && (is_started_ || database_.blocks()))) return;
  object_.query->fail(
      SqlError(sqlstate::kLimitExceeded, "\"{}\" has more than {} that it cannot deliver", object_.info->name,
               size_text(limit))
          .with_hint("What it has is still delivered. With --data, max_lag_bytes is the limit."));
}

size_t Delivery::work() noexcept {
  if (!courier_ || courier_->is_closed()) return 0;
  try {
    bool has_news = courier_->take_news();
    while (std::optional<Receipt> receipt = courier_->next_receipt()) {
      take(std::move(*receipt));
      has_news = true;
    }
    if (is_connected_ && !sent_at_ && settle_stored_step() && is_started_) send();
    if (has_news) database_.progress().notify();
  } catch (...) {
    courier_->close();
    object_.query->fail(current_error());
    database_.progress().notify();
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
    database_.rejections().add(object_.info->name, RejectReason::Error, bad.error.message, bad.raw);
  advance(receipt.step.value_or(saved_.step));
}

// False while the replay has yet to show whether the destination's position is one that the sink has made.
bool Delivery::settle_stored_step() {
  if (!stored_step_) return true;
  if (*stored_step_ > std::max(sent_, steps_of_replay_.value_or(channel_.steps()))) {
    if (!object_.has_reached(database_.replayed_through())) return false;
    throw SqlError(sqlstate::kNotInPrerequisiteState,
                   "the destination of \"{}\" has steps up to {}, which this server has not made",
                   object_.info->name, *stored_step_)
        .with_hint(
            "The data folder is an older copy. DROP the sink, see to the destination, and CREATE it again.");
  }
  if (*stored_step_ < saved_.step) {
    database_.note_loss(object_, fmt::format("the destination has lost steps {} to {}, which it had taken",
                                             *stored_step_ + 1, saved_.step));
  }
  if (!rechecks_stored_steps_) advance(std::max(*stored_step_, saved_.step));
  stored_step_.reset();
  database_.progress().notify();
  return true;
}

void Delivery::advance(StepNumber step) {
  const size_t before = backlog_bytes();
  saved_.step = step;
  database_.note_connector_state(object_, to_bytes(saved_) + '2');
  channel_.forget_through(step);
  // Writers get half of what leaves, and the other half goes to catching up.
  const size_t left = backlog_bytes();
  excused_bytes_ = std::min(left, excused_bytes_ - std::min(excused_bytes_, (before - left) / 2));
  if (object_.is_provisional && left < before) object_.query->wake();
}

void Delivery::send() {
  if (channel_.steps() <= saved_.step) {
    segment_.reset();
    return courier_->recover();
  }
  if (!gate_) gate_ = {channel_.steps(), database_.logged_through()};
  if (database_.durable_through() < gate_->position) return database_.progress().add(waker_);

  Parcel parcel{
      .before = saved_.step,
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
    const Batch& part = parcel.batches.emplace_back(batch.slice_steps(first, step - segment_->steps_before));
    rows += part.size();
    bytes += part.rows.own_bytes();
  }
  sent_ = std::max(sent_, step);
  sent_at_ = database_.now();
  alarm_.set(*sent_at_ + kSlowWriteMicros);
  courier_->carry(std::move(parcel));
}

}  // namespace weir
