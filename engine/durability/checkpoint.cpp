#include "engine/durability/checkpoint.h"

#include <algorithm>

#include "common/encoding/fields.h"
#include "common/limits.h"
#include "engine/durability/durability.h"
#include "engine/queries/query.h"
#include "engine/sessions/database.h"

namespace weir {
namespace {

// State of less than this is copied at once, so that its query need not wait behind large ones.
constexpr size_t kSmallStateBytes = 256 * limits::kKiB;
// One long sync at the end would hold up those of the log.
constexpr uint64_t kSyncBytes = 4 * limits::kMiB;
constexpr size_t kMostUnwrittenParts = 8;

}  // namespace

// The worker's side.
struct Checkpoint::Output {
  Output(DataFolder& data, FileName file) : folder(data), name(file), salt(data.new_salt()) {}

  RecordWriter& writer() {
    stop_if_abandoned();
    if (opened) return *opened;
    folder.spare_room_for_log();
    opened.emplace(folder.files().create(unfinished_name(name.text())), name.kind, salt);
    opened->on_write = [this] {
      stop_if_abandoned();
      if (opened->end() < synced + kSyncBytes) return;
      opened->file().sync();
      synced = opened->end();
      folder.spare_room_for_log();
    };
    return *opened;
  }

  void stop_if_abandoned() const {
    if (is_abandoned) throw SqlError(sqlstate::kCanceled, "the checkpoint has been abandoned");
  }

  void publish() {
    writer().add_mark(FrameKind::End);
    writer().flush();
    writer().file().sync();
    bool has_new_files = false;
    for (const auto& [number, need] : named) {
      const auto& [file, size] = need;
      if (file->synced_size >= size) continue;
      folder.files().open(file->name().text())->sync();
      has_new_files = true;
    }
    if (has_new_files) folder.files().sync();
    for (const auto& [number, need] : named)
      need.first->synced_size = std::max(need.first->synced_size, need.second);
    folder.files().rename(unfinished_name(name.text()), name.text());
    folder.files().sync();
    opened.reset();
  }

  DataFolder& folder;
  const FileName name;
  const uint64_t salt;
  std::mutex at_work;
  std::atomic<bool> is_abandoned = false;
  std::optional<RecordWriter> opened;
  uint64_t synced = 0;
  NamedFiles named;
};

Checkpoint::Checkpoint(Database& database, FileName name, Position at)
    : database_(database),
      name_(name),
      at_(at),
      output_(std::make_shared<Output>(database.durability()->folder(), name)) {}

const NamedFiles& Checkpoint::files() const { return output_->named; }

void Checkpoint::start(std::optional<SavedCatalog> catalog, const std::vector<ObjectPtr>& objects) {
  holds_queries_ = catalog.has_value();
  if (catalog) write([saved = std::move(*catalog)](ByteWriter& out, NamedFiles&) { put_fields(out, saved); });
  for (const ObjectPtr& object : objects) {
    if (object->error_rows > 0 || !object->losses.empty())
      write_copy(SavedPart::Errors, *object, to_bytes(SavedErrors{object->error_rows, object->losses}));
    if (!object->query) {
      capture_channel(object);
      continue;
    }
    if (holds_queries_) object->query->hold(at_, Query::HoldFor::Checkpoint);
    uncaptured_.push_back(object);
    held_.insert(object);
  }
}

void Checkpoint::write(SaveState save, std::function<void()> then) {
  ++unwritten_parts_;
  output_->folder.run(
      DataFolder::Duty::Checkpoint,
      [output = output_, save = std::move(save)] {
        const std::scoped_lock lock(output->at_work);
        try {
          output->writer().add([&](ByteWriter& out) { save(out, output->named); });
        } catch (...) {
          output->is_abandoned = true;
          throw;
        }
      },
      [this, self = shared_from_this(), then = std::move(then)](const DataFolder::Outcome& error) {
        --unwritten_parts_;
        if (is_over()) return;
        failure_ = error;
        if (error) return end(Status::Failed);
        if (then) then();
      });
}

void Checkpoint::write_part(SavedPart part, const Object& object, SaveState save,
                            std::function<void()> then) {
  write(
      [part, name = object.info->name, save = std::move(save)](ByteWriter& out, NamedFiles& named) {
        out.put(part);
        out.put_string(name);
        save(out, named);
      },
      std::move(then));
}

void Checkpoint::write_copy(SavedPart part, const Object& object, std::string bytes) {
  write_part(part, object,
             [bytes = std::move(bytes)](ByteWriter& out, NamedFiles&) { out.put_bytes(bytes); });
}

void Checkpoint::capture_channel(const ObjectPtr& object) {
  if (!object->channel) return;
  SavedTime time{.clock_logged_at = object->clock_logged_at, .source_offset = object->source_offset};
  if (object->time)
    std::tie(time.watermark, time.newest) = std::pair(object->time->watermark(), object->time->newest());
  write_part(SavedPart::Steps, *object,
             [time, save = object->channel->capture()](ByteWriter& out, NamedFiles& named) {
               put_fields(out, time);
               save(out, named);
             });
  write_copy(SavedPart::Past, *object,
             to_bytes(SavedPast{object->channel->history().trimmed(), object->channel->changed_at(),
                                object->time ? object->time->credible() : CredibleTimes()}));
  if (!object->connector_state.empty()) {
    write_part(SavedPart::Connector, *object,
               [state = object->connector_state](ByteWriter& out, NamedFiles&) { out.put_string(state); });
  }
  if (object->info->is_stream || object->channel->contents().empty()) return;
  object->channel->contents().start_scan();
  scanned_.push_back(object);
}

void Checkpoint::capture_query(const ObjectPtr& object) {
  capture_channel(object);
  const Query& query = *object->query;
  if (ByteWriter failing; query.save_failing_rows(failing))
    write_copy(SavedPart::FailingRows, *object, failing.bytes());
  // One that has not come all the way must not pass more to a reader whose waiting rounds are yet to be
  // saved.
  const auto release = [this, object, has_come = query.has_reached(at_ - 1)] {
    if (has_come) let_go(object);
  };
  if (query.dataflow() && query.dataflow()->state_bytes() + query.waiting_input().bytes >= kSmallStateBytes)
    return write_part(SavedPart::Query, *object, query.capture(), release);

  ByteWriter copy;
  NamedFiles files;
  query.capture()(copy, files);
  WEIR_ASSERT(files.empty());
  write_copy(SavedPart::Query, *object, copy.bytes());
  release();
}

void Checkpoint::let_go(const ObjectPtr& object) {
  if (held_.erase(object) > 0 && holds_queries_) object->query->let_go();
}

void Checkpoint::advance() {
  if (status_ != Status::Capturing) return;
  std::set<ObjectPtr> waiting;
  std::erase_if(uncaptured_, [&](const ObjectPtr& object) {
    const auto is_waiting = [&](const ObjectPtr& input) { return waiting.contains(input); };
    if (!object->query->is_at_rest() || std::ranges::any_of(object->query->inputs(), is_waiting)) {
      waiting.insert(object);
      return false;
    }
    capture_query(object);
    return true;
  });
  scan_contents();
  if (!uncaptured_.empty() || !scanned_.empty() || unwritten_parts_ > 0) return;
  while (!held_.empty()) let_go(ObjectPtr(*held_.begin()));

  // The queries count rows that they have rejected on their way here, which only the log holds.
  if (!awaited_ && !database_.rejections().empty()) return;
  if (!awaited_) awaited_ = database_.logged_through();
  if (database_.durable_through() >= *awaited_) finish();
}

void Checkpoint::scan_contents() {
  while (!scanned_.empty() && unwritten_parts_ < kMostUnwrittenParts) {
    std::vector<TableRows::Part> parts = scanned_.front()->channel->contents().scan_on();
    if (parts.empty()) {
      scanned_.pop_front();
      continue;
    }
    const bool is_large = parts.back().rows.bytes() >= kSmallStateBytes;
    write_part(SavedPart::Contents, *scanned_.front(),
               [parts = std::move(parts)](ByteWriter& out, NamedFiles&) { put_fields(out, parts); });
    if (is_large) return;  // clients get a turn
  }
}

void Checkpoint::finish() {
  status_ = Status::Finishing;
  log_bytes_ = database_.durability()->log().synced_size();
  output_->folder.run(
      DataFolder::Duty::Checkpoint, [output = output_] { output->publish(); },
      [this, self = shared_from_this()](const DataFolder::Outcome& error) {
        failure_ = error;
        end(error ? Status::Failed : Status::Done);
      });
}

bool Checkpoint::needs(const Object& object) const {
  const auto is_it = [&](const ObjectPtr& other) { return other.get() == &object; };
  return std::ranges::any_of(held_, is_it) || std::ranges::any_of(scanned_, is_it);
}

void Checkpoint::abandon() {
  if (status_ == Status::Capturing) end(Status::Abandoned);
}

void Checkpoint::end(Status status) {
  status_ = status;
  if (status == Status::Done) return;
  output_->is_abandoned = true;
  {
    const std::scoped_lock wait(output_->at_work);
  }
  uncaptured_.clear();
  while (!held_.empty()) let_go(ObjectPtr(*held_.begin()));
  for (const ObjectPtr& object : std::exchange(scanned_, {})) object->channel->contents().stop_scan();
  output_->folder.run(
      DataFolder::Duty::Checkpoint,
      [output = output_] {
        output->opened.reset();
        output->folder.files().remove(unfinished_name(output->name.text()));
      },
      [](const DataFolder::Outcome&) {});
}

}  // namespace weir
