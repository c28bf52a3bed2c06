#include "engine/machine/state_machine.h"

#include <algorithm>

#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"

namespace weir {
namespace {

// Names a round as the one in delivery, for as long as it lasts.
class InDelivery {
 public:
  InDelivery(Runtime& runtime, RoundId round) : runtime_(runtime) { runtime.round_in_delivery = round; }
  InDelivery(const InDelivery&) = delete;
  InDelivery& operator=(const InDelivery&) = delete;
  ~InDelivery() { runtime_.round_in_delivery.reset(); }

 private:
  Runtime& runtime_;
};

}  // namespace

bool is_congested(const Runtime& runtime, const Object& target) {
  return target.channel->is_congested() || runtime.storage->is_behind();
}

StateMachine::StateMachine(Runtime& runtime, std::vector<ObjectInfo> system_tables) : runtime_(runtime) {
  for (ObjectInfo& info : system_tables) {
    const auto table = std::make_shared<Object>(runtime, catalog_.put(std::move(info)));
    add(table);
    follow_info(*table);
  }
}

// A query holds its inputs, and leaves their channels as it goes.
StateMachine::~StateMachine() {
  for (const auto& [id, object] : by_query_) object->query.reset();
}

ObjectPtr StateMachine::find(ObjectId id) const {
  const auto found = objects_.find(id);
  return found == objects_.end() ? nullptr : found->second;
}

ObjectPtr StateMachine::find_query(QueryId id) const {
  const auto found = by_query_.find(id);
  return found == by_query_.end() ? nullptr : found->second;
}

bool StateMachine::is_ready_for(const entry::Body& body) const {
  const auto has_room = [&](ObjectId target) { return !is_congested(runtime_, object(target)); };
  if (const auto* rows = std::get_if<entry::StreamRows>(&body)) return has_room(rows->stream);
  if (const auto* heartbeat = std::get_if<entry::Heartbeat>(&body)) return has_room(heartbeat->object);
  if (const auto* commit = std::get_if<entry::TableRows>(&body))
    return std::ranges::all_of(commit->changes, has_room, &entry::TableRows::Change::table);
  // The steps that a sink made before it failed, or before its input did, are still to be delivered.
  if (const auto* failure = std::get_if<entry::Failure>(&body)) {
    const ObjectPtr failed = find_query(failure->query);
    if (!failed || !failed->channel) return !failed || failed->is_readable_at(runtime_.last_position);
    std::vector<Query*> failing = queries_downstream_of(*failed->channel);
    failing.push_back(failed->query.get());
    return std::ranges::all_of(failing, [&](const Query* query) {
      const ObjectPtr running = find_query(query->id());
      return !running || running->info->kind != ObjectKind::Sink ||
             running->is_readable_at(runtime_.last_position);
    });
  }
  const auto* define = std::get_if<entry::Define>(&body);
  if (!define) return true;
  bool is_ready = true;
  for (const ObjectPtr& exchanged : exchanged_by(*define)) is_ready &= exchanged->query->settle();
  return is_ready;
}

void StateMachine::apply(const entry::Entry& entry) {
  runtime_.move_clock_to(entry.time);
  runtime_.last_position = std::max(runtime_.last_position, entry.last_position());
  std::visit(
      [&](const auto& body) {
        if constexpr (requires { this->apply(body); }) {
          apply(body);
        } else {
          const InDelivery delivering(runtime_, entry.position);
          apply(body, entry.position, entry.time);
        }
      },
      entry.body);
}

void StateMachine::apply(const entry::StreamRows& rows, Position round, int64_t time) {
  Object& stream = object(rows.stream);
  const std::optional<size_t> time_column = stream.info->time_column;
  stream.channel->take(
      stream.time->stamp(with_arrival_time(rows.rows, time),
                         time_column ? rows.rows.columns[*time_column].get() : nullptr, round, time, false,
                         rows.reached ? rows.reached->columns[0].get() : nullptr),
      round);
}

void StateMachine::apply(const entry::TableRows& commit, Position round, int64_t time) {
  const TimelinePtr timeline =
      share(Timeline{{Arrival::logged(round), time, time, Step::kTableRow, StepKind::Other}});
  for (const auto& [id, removed, added] : commit.changes) {
    Object& table = object(id);
    Batch removal = removal_of(removed ? *removed : table.channel->contents().all(), timeline);
    removal.boundary = Boundary::None;
    if (removal.size() > 0) table.channel->take(std::move(removal), round);
    table.channel->take(Batch::in_step(added, timeline), round);
    count_table(table);
  }
}

void StateMachine::count_table(Object& table) {
  const bool counts =
      table.life == Object::Life::Committed && table.info->kind == ObjectKind::Table && table.channel;
  const size_t bytes = counts ? table.channel->bytes() : 0;
  runtime_.table_charge.set(runtime_.table_bytes += bytes - std::exchange(table.counted_bytes, bytes));
}

void StateMachine::apply(const entry::Heartbeat& heartbeat, Position round, int64_t /*time*/) {
  using Kind = entry::Heartbeat::Kind;
  const auto [id, kind, time] = heartbeat;
  Object& target = object(id);
  const Arrival cause = Arrival::logged(round);
  Step step = Step::progress(cause, time);
  if (kind == Kind::Watermark && target.time) step = target.time->advance(time, round);
  if (kind == Kind::Clock) step = Step::clock(cause, target.clock_logged_at = time, target.time->watermark());
  if (kind == Kind::End) step = target.time->end(cause);
  target.channel->take(rowless_round(*target.info, step), round);
  if (kind == Kind::End) target.channel->finish();
}

void StateMachine::apply(const entry::Failure& failure) {
  const ObjectPtr failed = find_query(failure.query);
  if (!failed) return;
  runtime_.storage->before_change(failed->info->id);
  failed->query->fail(failure.error.error());
  failed->query->release();
  if (failed->channel) failed->channel->release();
}

// It may be for a draft of which a replay knows nothing.
void StateMachine::apply(const entry::Permit& permit) {
  note_id(permit.query);
  if (const ObjectPtr shedding = find_query(permit.query)) shedding->query->permit(permit);
}

void StateMachine::apply(const entry::ConnectorState& noted) {
  Object& target = object(noted.object);
  target.notes.connector_state = noted.state;
  if (noted.delivered > 0) target.channel->forget_through(noted.delivered);
}

void StateMachine::apply(const entry::RejectionCounts& rejected) {
  for (const auto& [query, count] : rejected.counts) note_id(query);
  runtime_.rejections.note_logged(rejected.counts);
}

void StateMachine::apply(const entry::ErrorRows& errors) {
  object(errors.object).notes.error_rows = errors.count;
}

void StateMachine::apply(const entry::Loss& loss) {
  note_id(loss.id);
  object(loss.object).notes.losses.push_back(loss);
}

void StateMachine::apply(const entry::ClearLosses& cleared) {
  const std::set<uint64_t> ids(cleared.ids.begin(), cleared.ids.end());
  for (const auto& [id, noted] : objects_)
    std::erase_if(noted->notes.losses, [&](const entry::Loss& loss) { return ids.contains(loss.id); });
}

void StateMachine::apply(const entry::Setting& setting) {
  runtime_.settings.apply(setting);
  runtime_.follow_settings();
}

saved::Header StateMachine::save() const {
  saved::Header header{.position = runtime_.last_position,
                       .time = runtime_.last_reading_of_clock(),
                       .next_id = next_id_,
                       .settings = runtime_.settings.changes()};
  // A draft's count holds for its object, if that is committed.
  for (const auto& [query, count] : runtime_.rejections.logged()) {
    if (by_query_.contains(query)) header.rejection_counts.emplace(query, count);
  }
  for (const InfoPtr& info : catalog_.in_order()) {
    if (!info->is_temporary) header.objects.push_back(*info);
  }
  return header;
}

void StateMachine::restore(const saved::Header& header, const std::vector<ObjectPtr>& objects) {
  runtime_.last_position = header.position;
  next_id_ = std::max(next_id_, header.next_id);
  for (const entry::Setting& setting : header.settings) apply(setting);
  runtime_.rejections.note_logged(header.rejection_counts);

  Catalog::Changes changes{{Catalog::kPublicSchema, nullptr}};
  for (const ObjectInfo& info : header.objects) {
    if (const InfoPtr listed = as_listed(info)) changes[listed->id] = listed;
  }
  catalog_.apply(changes);
  for (const ObjectPtr& restored : objects) {
    if (!restored) continue;
    add(restored);
    redefine(*restored, catalog_.find(restored->info->id));
  }
}

}  // namespace weir
