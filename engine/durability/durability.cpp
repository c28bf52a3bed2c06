#include "engine/durability/durability.h"

#include "common/limits.h"
#include "engine/sessions/database.h"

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

Durability::Durability(Database& database, const EngineOptions& options)
    : database_(database),
      folder_({*options.data, options.file_system ? options.file_system : real_file_system(),
               [&database] { return database.new_seed(); }, options.wake, options.report}),
      newest_{newest_checkpoint(folder_)},
      log_(folder_, newest_.number),
      blocks_(folder_),
      alarm_(database.alarms(), [this] { wanted_checkpoints_ = std::max(wanted_checkpoints_, 1); }),
      retry_alarm_(database.alarms(), [this] { log_.retry(); }) {}

void Durability::append(entry::Entry entry, Position last) {
  // These are how a user makes room.
  if (std::holds_alternative<entry::Drop>(entry.body) || std::holds_alternative<entry::Amend>(entry.body) ||
      std::holds_alternative<entry::Truncation>(entry.body)) {
    has_made_room_ = false;
    has_room(0);
  }
  const size_t bytes = entry.bytes();
  log_.append(last, bytes, [entry = std::move(entry)](ByteWriter& out) { entry.write(out); });
  note_unsaved_entry();
}

void Durability::note_unsaved_entry() {
  if (!std::exchange(has_unsaved_entries_, true) && not_before_ <= database_.now())
    alarm_.set(saturating_add(database_.now(), database_.limits().checkpoint_interval));
}

bool Durability::is_behind() const {
  return log_.unsynced_bytes() > kMostUnsyncedBytes || blocks_.waiting_bytes() > kMostUnwrittenHistoryBytes;
}

bool Durability::has_room(size_t bytes) {
  const size_t needed = bytes + log_.unsynced_bytes() + blocks_.waiting_bytes();
  if (!free_at_stall_ && folder_.files().free_bytes() >= database_.limits().min_free_disk + needed) {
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
  const bool can_start =
      !database_.is_recovering() && database_.can_begin_query() && not_before_ <= database_.now();
  return folder_.has_news() || log_.has_unsubmitted() || saving_is_new_ || (saving_ && saving_->is_over()) ||
         (wanted_checkpoints_ > 0 && can_start);
}

void Durability::work() {
  log_.submit();
  if (folder_.has_news()) {
    folder_.take_news();
    database_.progress().notify();
  }
  if (failure() || database_.is_recovering()) return;
  watch_stalled_log();
  if (saving_) saving_->advance();
  saving_is_new_ = false;
  if (saving_ && saving_->is_over()) conclude(*std::exchange(saving_, nullptr));
  if (!database_.can_begin_query() || not_before_ > database_.now()) return;
  if (log_.synced_size() > database_.limits().checkpoint_bytes && has_unsaved_entries_)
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
  if (!retry_alarm_.is_set()) retry_alarm_.set(database_.now() + kLogRetryMicros);
}

std::shared_ptr<const Checkpoint> Durability::start_checkpoint() {
  WEIR_ASSERT(database_.can_begin_query());
  // Before the log leaves a file in which it has room.
  folder_.spare_room_for_log();
  const Position at = database_.mark();
  const std::vector<ObjectPtr> objects = database_.objects_in_order();
  saving_ = std::make_shared<Checkpoint>(database_, FileName{FileKind::Checkpoint, log_.start_file(at)}, at);
  saving_is_new_ = true;
  has_unsaved_entries_ = false;
  wanted_checkpoints_ = std::max(wanted_checkpoints_ - 1, 0);
  alarm_.clear();
  saving_->start(describe_catalog(at, objects), objects);
  return saving_;
}

SavedCatalog Durability::describe_catalog(Position at, const std::vector<ObjectPtr>& objects) {
  SavedCatalog catalog{at, database_.now(), blocks_.next_number(), database_.settings().changes(),
                       database_.roles()};
  const Rejections::Counts& counts = database_.rejections().logged();
  for (const ObjectPtr& object : objects) {
    if (object->info->is_system) {
      catalog.system_grants[object->info->name] = object->grants();
      continue;
    }
    catalog.definitions.push_back(object->definition);
    if (const auto count = counts.find(object->definition.planned_at); count != counts.end())
      catalog.rejection_counts.insert(*count);
  }
  return catalog;
}

std::shared_ptr<const Checkpoint> Durability::save_new_query(const ObjectPtr& object, Position at) {
  WEIR_ASSERT(!saving_);
  saving_ = std::make_shared<Checkpoint>(database_, FileName{FileKind::Created, at}, at);
  saving_is_new_ = true;
  saving_->start(std::nullopt, {object});
  return saving_;
}

void Durability::let_go_of(const Object& object) {
  if (saving_ && saving_->needs(object)) saving_->abandon();
}

void Durability::conclude(const Checkpoint& checkpoint) {
  database_.progress().notify();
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
  alarm_.set(not_before_ = database_.now() + kRetryMicros);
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
