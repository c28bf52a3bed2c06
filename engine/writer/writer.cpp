#include "engine/writer/writer.h"

#include <algorithm>

#include "engine/queries/query.h"

namespace weir {
namespace {

using Kind = entry::Heartbeat::Kind;

bool takes_steps(const Object& object) {
  return object.life == Object::Life::Committed && !object.channel->is_finished();
}

// Moves the elements that pass the test out of the list.
template <class T>
std::vector<T> take_if(std::vector<T>& list, const auto& test) {
  const auto taken = std::ranges::stable_partition(list, std::not_fn(test));
  std::vector<T> result(std::make_move_iterator(taken.begin()), std::make_move_iterator(taken.end()));
  list.erase(taken.begin(), taken.end());
  return result;
}

}  // namespace

bool favours_writers(const Runtime& runtime) {
  return std::ranges::any_of(runtime.queries, &Query::may_shed);
}

Writer::Writer(Runtime& shared, StateMachine& state)
    : runtime(shared), machine(state), started_at_(shared.last_position) {
  runtime.writer = this;
  // A crash has ended that transaction.
  if (machine.is_prepared()) write(entry::Abandon{});
}

Position Writer::write(entry::Body body, bool is_stored, int64_t time) {
  const entry::Entry entry{runtime.last_position + 1, time, std::move(body)};
  if (is_stored) runtime.storage->append(entry);
  machine.apply(entry);
  return entry.position;
}

void Writer::write_about(const Object& object, entry::Body body) {
  write(std::move(body), !object.info->is_temporary, runtime.now());
}

void Writer::append_rows(Object& stream, const Rows& rows, const ColumnPtr& reached) {
  const std::optional<size_t> time_column = stream.info->time_column;
  // Whether a row is late must not depend on whether some query had the idle stream's clock logged.
  if (time_column) tick(stream);
  const int64_t arrival = runtime.now();
  ColumnPtr progress = reached;
  if (time_column && !reached) {
    progress = stream.time->credible_times(rows.columns[*time_column], arrival);
    if (progress == rows.columns[*time_column]) progress = nullptr;
  }
  for (size_t first = 0; first < rows.count; first += runtime.batch_rows()) {
    const size_t count = std::min(runtime.batch_rows(), rows.count - first);
    entry::StreamRows part{stream.info->id, rows.slice(first, count)};
    if (progress) part.reached = Rows{{progress}, rows.count}.slice(first, count);
    write(std::move(part), !stream.info->is_temporary, arrival);
  }
}

void Writer::commit_tables(std::vector<entry::TableRows::Change> changes) {
  auto temporary =
      take_if(changes, [&](const auto& change) { return machine.find(change.table)->info->is_temporary; });
  if (!changes.empty()) write(entry::TableRows{std::move(changes)});
  if (!temporary.empty()) write(entry::TableRows{std::move(temporary)}, false, runtime.now());
}

void Writer::define(entry::Define define) {
  std::vector<std::pair<ObjectPtr, saved::Notes>> drafts;
  for (const ObjectPtr& draft : machine.drafts()) {
    if (std::ranges::count(define.put, draft->info->id, &ObjectInfo::id) > 0)
      drafts.emplace_back(draft, std::exchange(draft->notes, {}));
  }
  entry::Define temporary{take_if(define.put, [](const ObjectInfo& info) { return info.is_temporary; }),
                          take_if(define.dropped, [&](ObjectId id) {
                            const InfoPtr info = machine.catalog().find(id);
                            return !info || info->is_temporary;
                          })};
  // Its session may have ended since another altered it.
  std::erase_if(temporary.put, [&](const ObjectInfo& info) {
    return info.kind != ObjectKind::Schema && !machine.catalog().find(info.schema_id) &&
           std::ranges::count(temporary.put, info.schema_id, &ObjectInfo::id) == 0;
  });
  if (!define.put.empty() || !define.dropped.empty()) write(std::move(define));
  if (!temporary.put.empty() || !temporary.dropped.empty()) write(std::move(temporary), false, runtime.now());

  for (auto& [object, notes] : drafts) {
    if (object->life != Object::Life::Committed) continue;
    note_connector_state(*object, std::move(notes.connector_state));
    if (notes.error_rows > 0) set_error_rows(*object, notes.error_rows);
    for (const entry::Loss& loss : notes.losses) write_about(*object, loss);
  }
}

void Writer::advance(Object& stream, Time watermark) {
  tick(stream);
  raise_watermark(stream, watermark);
  stream.time->break_silence(runtime.now());
}

void Writer::raise_watermark(Object& stream, Time watermark) {
  if (watermark > stream.time->watermark()) write_heartbeat(stream, Kind::Watermark, watermark);
}

void Writer::end_stream(Object& stream) { write_heartbeat(stream, Kind::End, 0); }

void Writer::tick(Object& object) {
  const Time watermark = object.time ? object.time->watermark_by_clock(runtime.now()) : runtime.now();
  if (!object.time || watermark > object.time->watermark())
    write_heartbeat(object, Kind::Watermark, watermark);
}

void Writer::log_clock(Object& stream) { write_heartbeat(stream, Kind::Clock, runtime.now()); }

void Writer::log_empty_round(Object& base) {
  write_heartbeat(base, Kind::Watermark, base.time ? base.time->watermark() : runtime.now());
}

void Writer::write_heartbeat(Object& object, Kind kind, Time time) {
  if (takes_steps(object)) write_about(object, entry::Heartbeat{object.info->id, kind, time});
}

void Writer::note_connector_state(Object& object, std::string state, StepNumber delivered) {
  if (state == object.notes.connector_state) return;
  if (object.life == Object::Life::Committed) {
    write_about(object, entry::ConnectorState{object.info->id, std::move(state), delivered});
  } else {
    object.notes.connector_state = std::move(state);
  }
}

void Writer::note_loss(Object& object, std::string detail) {
  runtime.rejections.add_note(object.info->name, detail);
  entry::Loss loss{object.info->id, machine.new_id(), runtime.now(), std::move(detail)};
  if (object.life == Object::Life::Committed) {
    write_about(object, std::move(loss));
  } else {
    object.notes.losses.push_back(std::move(loss));
  }
}

void Writer::set_error_rows(Object& object, int64_t count) {
  if (object.life == Object::Life::Committed) {
    write_about(object, entry::ErrorRows{object.info->id, count});
  } else {
    object.notes.error_rows = count;
  }
}

Position Writer::catch_up() {
  runtime.alarms.ring_until(runtime.now());
  log_rejections();
  return runtime.last_position;
}

void Writer::log_rejections() {
  if (runtime.rejections.empty()) return;
  auto [rows, counts] = runtime.rejections.take();
  if (runtime.storage->admits_rejected_rows(rows.bytes()))
    append_rows(*machine.find(Catalog::kRejectedStream), rows);
  if (!counts.empty()) write(entry::RejectionCounts{std::move(counts)});
  count_error_rows();
}

void Writer::count_error_rows() {
  for (const auto& [id, count] : std::exchange(runtime.rejections.error_counts(), {})) {
    ObjectPtr object = machine.find(id);
    for (const ObjectPtr& draft : machine.drafts()) {
      if (!object && draft->info->id == id) object = draft;
    }
    // Each query that reads a finite file meets its bad rows again.
    if (object && !object->is_read_on_demand()) set_error_rows(*object, object->notes.error_rows + count);
  }
}

void Writer::log_failures() {
  if (!std::exchange(runtime.has_failed_queries, false)) return;
  for (Query* query : runtime.queries) {
    if (query->state() != Query::State::Failed) continue;
    const ObjectPtr object = machine.find_query(query->id());
    if (object && object->life == Object::Life::Committed) {
      write(entry::Failure{query->id(), entry::Error::of(*query->failure())});
      continue;
    }
    if (object) runtime.storage->before_change(object->info->id);
    query->release();
  }
}

}  // namespace weir
