#include "engine/durability/durability.h"

#include "common/encoding/tagged.h"
#include "common/limits.h"
#include "engine/queries/query.h"

namespace weir {
namespace {

constexpr size_t kMostUnsyncedBytes = 32 * limits::kMiB;
constexpr size_t kMostUnwrittenHistoryBytes = 64 * limits::kMiB;
constexpr int64_t kRetryMicros = 10 * kMicrosPerSecond;
constexpr int64_t kLogRetryMicros = 200'000;

uint64_t newest_checkpoint(const DataFolder& folder) {
  const std::vector<uint64_t> numbers = folder.numbers_of(FileKind::Checkpoint);
  return numbers.empty() ? 1 : numbers.back();
}

}  // namespace

Durability::Durability(Runtime& runtime, DataFolder& folder)
    : runtime_(runtime),
      folder_(folder),
      newest_{newest_checkpoint(folder)},
      log_(folder, newest_.number),
      blocks_(folder),
      alarm_(runtime.alarms, [this] { wanted_checkpoints_ = std::max(wanted_checkpoints_, 1); }),
      retry_alarm_(runtime.alarms, [this] { log_.retry(); }) {}

void Durability::start(Writer& writer, bool has_unsaved_entries) {
  writer_ = &writer;
  if (has_unsaved_entries) note_unsaved_entry();
}

void Durability::append(const entry::Entry& entry) {
  // DROP, ALTER and TRUNCATE are how a user makes room.
  const auto* commit = std::get_if<entry::TableRows>(&entry.body);
  if (std::holds_alternative<entry::Define>(entry.body) || (commit && !commit->changes[0].removed)) {
    has_made_room_ = false;
    has_room(0);
  }
  log_.append(entry.last_position(), entry.bytes(), [entry](ByteWriter& out) { encode(out, entry); });
  note_unsaved_entry();
}

void Durability::note_unsaved_entry() {
  if (!std::exchange(has_unsaved_entries_, true) && not_before_ <= runtime_.now())
    alarm_.set(saturating_add(runtime_.now(), runtime_.limits().checkpoint_interval));
}

bool Durability::is_behind() const {
  return log_.unsynced_bytes() > kMostUnsyncedBytes || blocks_.waiting_bytes() > kMostUnwrittenHistoryBytes;
}

bool Durability::has_room(size_t bytes) {
  const size_t needed = bytes + log_.unsynced_bytes() + blocks_.waiting_bytes();
  if (!free_at_stall_ && folder_.files().free_bytes() >= runtime_.limits().min_free_disk + needed) {
    has_made_room_ = false;
    return true;
  }
  // It takes two before the log so far, and the history that has been dropped, can go.
  if (!std::exchange(has_made_room_, true)) wanted_checkpoints_ = 2;
  return false;
}

bool Durability::admits_rejected_rows(size_t bytes) {
  rejected_while_full_ = folder_.is_nearly_full() ? rejected_while_full_ + bytes : 0;
  return rejected_while_full_ <= limits::kMiB;
}

bool Durability::has_work() const {
  if (failure()) return false;
  const bool can_start = writer_ && is_free() && not_before_ <= runtime_.now();
  return folder_.has_news() || log_.has_unsubmitted() || saving_is_new_ || (saving_ && saving_->is_over()) ||
         (wanted_checkpoints_ > 0 && can_start);
}

void Durability::work() {
  log_.submit();
  if (folder_.has_news()) {
    folder_.take_news();
    runtime_.progress.notify();
  }
  if (failure() || !writer_) return;
  watch_stalled_log();
  if (saving_) saving_->advance();
  saving_is_new_ = false;
  if (saving_ && saving_->is_over()) conclude(*std::exchange(saving_, nullptr));
  if (!is_free() || not_before_ > runtime_.now()) return;
  if (log_.synced_size() > runtime_.limits().checkpoint_bytes && has_unsaved_entries_)
    wanted_checkpoints_ = std::max(wanted_checkpoints_, 1);
  try {
    if (wanted_checkpoints_ > 0) start_checkpoint();
  } catch (const SqlError& error) {
    try_later(error);
  }
}

void Durability::watch_stalled_log() {
  if (log_.synced_through() == log_.appended_through()) free_at_stall_.reset();
  if (!log_.is_stalled()) return;
  if (!free_at_stall_) folder_.report("the disk is full, and the log waits for room");
  const uint64_t free = folder_.files().free_bytes();
  if (free > std::exchange(free_at_stall_, free).value_or(free)) log_.retry();
  if (!retry_alarm_.is_set()) retry_alarm_.set(runtime_.now() + kLogRetryMicros);
}

std::shared_ptr<const Checkpoint> Durability::start_checkpoint() {
  WEIR_ASSERT(is_free());
  // Before the log leaves a file in which it has room.
  folder_.spare_room_for_log();
  writer_->catch_up();
  const Position at = writer_->skip_position();
  saved::Header header = writer_->machine.save();
  header.next_history_file = blocks_.next_number();
  std::vector<ObjectPtr> objects;
  for (const ObjectInfo& info : header.objects) {
    const ObjectPtr& object = objects.emplace_back(writer_->machine.find(info.id));
    if (object && object->query) object->query->hold(at, true);
  }
  saving_ = std::make_shared<Checkpoint>(runtime_, folder_, log_,
                                         FileName{FileKind::Checkpoint, log_.start_file(at)}, at);
  saving_is_new_ = true;
  has_unsaved_entries_ = false;
  wanted_checkpoints_ = std::max(wanted_checkpoints_ - 1, 0);
  alarm_.clear();
  saving_->start(std::move(header), objects);
  return saving_;
}

std::shared_ptr<const Checkpoint> Durability::save_drafts(const std::vector<ObjectPtr>& drafts, Position at) {
  WEIR_ASSERT(!saving_);
  saved::Header header{.position = at};
  std::vector<ObjectPtr> objects;
  for (const ObjectPtr& draft : drafts) {
    if (draft->info->is_temporary) continue;
    header.objects.push_back(*draft->info);
    objects.push_back(draft);
    if (draft->continues_history) header.continuing.push_back(draft->query->id());
  }
  saving_ = std::make_shared<Checkpoint>(runtime_, folder_, log_, FileName{FileKind::Created, at}, at);
  saving_is_new_ = true;
  saving_->start(std::move(header), objects);
  return saving_;
}

void Durability::before_change(ObjectId object) {
  if (saving_ && saving_->needs(object)) saving_->abandon();
}

void Durability::conclude(const Checkpoint& checkpoint) {
  runtime_.progress.notify();
  const bool is_done = checkpoint.status() == Checkpoint::Status::Done;
  if (is_done) pinned_.emplace(checkpoint.position(), checkpoint.files());
  if (checkpoint.name().kind != FileKind::Checkpoint) return;
  if (is_done)
    return remove_all_before(std::exchange(newest_, {checkpoint.name().number, checkpoint.position()}));

  has_unsaved_entries_ = true;
  ++wanted_checkpoints_;
  if (checkpoint.status() == Checkpoint::Status::Failed) try_later(checkpoint.failure());
}

void Durability::try_later(const SqlError& failure) {
  folder_.report(fmt::format("a checkpoint has failed, and will be tried again: {}", failure.message));
  wanted_checkpoints_ = std::min(wanted_checkpoints_, 2);
  alarm_.set(not_before_ = runtime_.now() + kRetryMicros);
}

void Durability::remove_all_before(Kept oldest) {
  for (const FileKind kind : {FileKind::Checkpoint, FileKind::Created, FileKind::Log}) {
    for (const uint64_t number : folder_.numbers_of(kind)) {
      if (number < (kind == FileKind::Created ? oldest.position : oldest.number))
        folder_.remove_later({kind, number});
    }
  }
  pinned_.erase(pinned_.begin(), pinned_.lower_bound(oldest.position));
  blocks_.remove_unheld_files();
}

void Durability::stop() {
  if (saving_) saving_->abandon();
  folder_.stop_workers();
}

}  // namespace weir
