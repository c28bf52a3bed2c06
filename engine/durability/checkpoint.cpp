#include "engine/durability/checkpoint.h"

#include <algorithm>

#include "common/encoding/tagged.h"
#include "common/limits.h"
#include "engine/queries/query.h"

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
  NamedFiles named;  // the host's, until the file is published
};

Checkpoint::Checkpoint(Runtime& runtime, DataFolder& folder, const Log& log, FileName name, Position at)
    : runtime_(runtime), log_(log), name_(name), at_(at), output_(std::make_shared<Output>(folder, name)) {}

const NamedFiles& Checkpoint::files() const { return output_->named; }

void Checkpoint::start(saved::Header header, const std::vector<ObjectPtr>& objects) {
  write([header = std::move(header)](ByteWriter& out) { encode(out, header); });
  for (size_t place = 0; place < objects.size(); ++place) {
    const ObjectPtr& object = objects[place];
    if (!object) continue;
    places_[object.get()] = place;
    // A draft's notes follow its commit in the log, and until then only its query gives it rows.
    const bool is_committed = object->life == Object::Life::Committed;
    if (is_committed) write_part(object, object->notes);
    if (object->query) {
      uncaptured_.push_back(object);
      held_.insert(object);
    } else if (is_committed) {
      capture_channel(object);
    }
  }
}

void Checkpoint::write(PutBytes put, std::function<void()> then) {
  ++unwritten_parts_;
  output_->folder.run(
      DataFolder::Duty::Checkpoint,
      [output = output_, put = std::move(put)] {
        const std::scoped_lock lock(output->at_work);
        try {
          output->writer().add(put);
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

void Checkpoint::write_part(const ObjectPtr& object, decltype(saved::Part::body) body) {
  write([part = saved::Part{places_.at(object.get()), std::move(body)}](ByteWriter& out) {
    encode(out, part);
  });
}

void Checkpoint::capture_channel(const ObjectPtr& object) {
  if (!object->channel) return;
  if (std::optional<StreamTime>& time = object->time)
    write_part(object, saved::StreamClock{time->watermark(), time->newest(), object->clock_logged_at,
                                          time->credible()});
  write_part(object, object->channel->save(output_->named));
  if (object->info->is_stream || object->channel->contents().empty()) return;
  object->channel->contents().start_scan();
  scanned_.push_back(object);
}

void Checkpoint::capture_query(const ObjectPtr& object) {
  capture_channel(object);
  const Query& query = *object->query;
  write_part(object, query.save(output_->named));
  // It may be at rest only until the disk has a decision, such as its RESUME. No round is allowed from here
  // on.
  object->query->hold(0, false);
  // One that has not come all the way must not pass more to a reader whose waiting rounds are yet to be
  // saved.
  const auto release = [this, object, has_come = query.has_reached(at_ - 1)] {
    if (has_come) let_go(object);
  };
  if (query.failure()) return release();

  const auto put = [&query, place = places_.at(object.get())](ByteWriter& out) {
    encode(out, saved::Part{place, saved::Operators{}});
    query.save_operators(out);
  };
  if (!query.dataflow() || query.dataflow()->state_bytes() >= kSmallStateBytes) return write(put, release);
  ByteWriter copy;
  put(copy);
  write([bytes = copy.bytes()](ByteWriter& out) { out.put_bytes(bytes); });
  release();
}

void Checkpoint::let_go(const ObjectPtr& object) {
  if (held_.erase(object) > 0) object->query->let_go();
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
  if (!awaited_ && !runtime_.rejections.empty()) return;
  if (!awaited_) awaited_ = runtime_.storage->logged_through();
  if (runtime_.durable_through() >= *awaited_) finish();
}

void Checkpoint::scan_contents() {
  while (!scanned_.empty() && unwritten_parts_ < kMostUnwrittenParts) {
    std::vector<TableRows::Part> parts = scanned_.front()->channel->contents().scan_on();
    if (parts.empty()) {
      scanned_.pop_front();
      continue;
    }
    const bool is_large = parts.back().rows.bytes() >= kSmallStateBytes;
    write_part(scanned_.front(), saved::Contents{std::move(parts)});
    if (is_large) return;  // clients get a turn
  }
}

void Checkpoint::finish() {
  status_ = Status::Finishing;
  log_bytes_ = log_.synced_size();
  output_->folder.run(
      DataFolder::Duty::Checkpoint, [output = output_] { output->publish(); },
      [this, self = shared_from_this()](const DataFolder::Outcome& error) {
        failure_ = error;
        end(error ? Status::Failed : Status::Done);
      });
}

bool Checkpoint::needs(ObjectId object) const {
  const auto is_it = [&](const ObjectPtr& other) { return other->info->id == object; };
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
