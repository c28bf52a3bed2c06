#include <algorithm>

#include "engine/machine/object_options.h"
#include "engine/machine/state_machine.h"
#include "engine/queries/query.h"
#include "engine/queries/query_graph.h"

// The part of StateMachine that adds, alters, replaces and drops objects.
namespace weir {
namespace {

using Start = entry::Define::Start;

bool changes_plan(const Object& running, const ObjectInfo& next) {
  return running.info->as<QueryInfo>()->plan != next.as<QueryInfo>()->plan;
}

std::optional<Position> pause_of(const ObjectInfo& info) {
  return info.as<QueryInfo>() ? info.as<QueryInfo>()->paused_at : std::nullopt;
}

}  // namespace

void StateMachine::add_draft(const ObjectPtr& draft) {
  drafts_.push_back(draft);
  if (draft->query) by_query_[draft->query->id()] = draft;
  follow_info(*draft);
}

void StateMachine::discard_draft(const ObjectPtr& draft) {
  if (std::erase(drafts_, draft) > 0) retire(*draft, "dropped");
}

void StateMachine::apply(const entry::Prepare& /*prepare*/) { is_prepared_ = true; }

void StateMachine::apply(const entry::Abandon& /*abandon*/) { is_prepared_ = false; }

std::vector<ObjectPtr> StateMachine::exchanged_by(const entry::Define& define) const {
  std::vector<ObjectPtr> exchanged;
  std::map<ObjectId, ObjectPtr> latest;  // a transaction may replace one object twice
  for (const Start& start : define.starts) {
    const ObjectPtr draft = find_query(start.query);
    const ObjectPtr earlier = std::exchange(latest[draft->info->id], draft);
    if (start.kind == Start::Kind::New) continue;
    exchanged.insert(exchanged.end(), {draft, earlier ? earlier : find(draft->info->id)});
  }
  for (const ObjectInfo& info : define.put) {
    const ObjectPtr running = info.as<QueryInfo>() ? find_query(info.as<QueryInfo>()->id) : nullptr;
    if (running && changes_plan(*running, info)) exchanged.push_back(running);
  }
  return exchanged;
}

void StateMachine::apply(const entry::Define& define, Position round, int64_t /*time*/) {
  Catalog::Changes changes;
  for (const ObjectId id : define.dropped) changes[id] = nullptr;
  for (const ObjectInfo& info : define.put) {
    if (const InfoPtr listed = as_listed(info)) changes[listed->id] = listed;
  }
  std::set<ObjectId> indexed;
  for (const auto& [id, info] : changes) {
    const InfoPtr index = info ? info : catalog_.find(id);
    if (index && index->kind == ObjectKind::Index) indexed.insert(index->dependencies.at(0).object);
  }
  catalog_.apply(changes);

  for (const auto& [id, info] : changes) {
    if (!info || !holds_rows(*info)) continue;
    if (const auto* query = info->as<QueryInfo>()) {
      if (Object& running = *by_query_.at(query->id); changes_plan(running, *info))
        change_plan(running, info);
    } else if (!objects_.contains(id)) {
      const auto draft =
          std::ranges::find(drafts_, id, [](const ObjectPtr& other) { return other->info->id; });
      add(draft == drafts_.end() ? std::make_shared<Object>(runtime_, info) : ObjectPtr(*draft));
    }
  }
  for (const Start& start : define.starts) start_query(start, round);
  is_prepared_ &= define.starts.empty();

  // Their queries go first, so that each one's subscribers hear of that object and not of one that it reads.
  std::vector<ObjectPtr> dropped;
  for (const ObjectId id : define.dropped) {
    if (auto node = objects_.extract(id)) stop(*dropped.emplace_back(std::move(node.mapped())));
  }
  for (const ObjectPtr& object : dropped) retire(*object, "dropped");
  for (const auto& [id, info] : changes) {
    if (const ObjectPtr object = find(id)) redefine(*object, info);
  }
  for (const ObjectId id : indexed) {
    if (const ObjectPtr object = find(id)) follow_indexes(*object);
  }
  runtime_.catalog_changes.notify();
}

// A built-in table has this build's columns, whichever build wrote the entry.
InfoPtr StateMachine::as_listed(const ObjectInfo& info) {
  note_id(info.id);
  if (const auto* query = info.as<QueryInfo>()) note_id(query->id);
  if (!info.is_system) return std::make_shared<const ObjectInfo>(info);
  const InfoPtr built_in = catalog_.find(info.schema_id, info.own_name);
  if (!built_in) return nullptr;
  ObjectInfo listed = *built_in;
  listed.version = info.version;
  listed.grants = info.grants;
  listed.comment = info.comment;
  return std::make_shared<const ObjectInfo>(std::move(listed));
}

void StateMachine::add(const ObjectPtr& object) {
  std::erase(drafts_, object);
  object->life = Object::Life::Committed;
  object->continues_history = false;
  objects_[object->info->id] = object;
  if (object->query) by_query_[object->query->id()] = object;
}

void StateMachine::start_query(const Start& start, Position round) {
  note_id(start.query);
  const ObjectPtr draft = by_query_.at(start.query);
  const ObjectPtr old = find(draft->info->id);
  if (start.kind != Start::Kind::New)
    return swap_query(old, draft, start.kind == Start::Kind::CatchUp, round);
  if (old) {
    draft->notes.losses = std::move(old->notes.losses);
    retire(*old, "replaced");
  }
  if (draft->channel) draft->channel->number_from(start.first_position);
  add(draft);
}

void StateMachine::swap_query(const ObjectPtr& old, const ObjectPtr& draft, bool catches_up, Position round) {
  stop(*old);
  old->info = draft->info;
  old->query = std::move(draft->query);
  by_query_[old->query->id()] = old;
  old->channel->redefine(old->info);
  apply_options(runtime_, *old);
  old->channel->take_over_from(*draft->channel, round);
  if (catches_up && old->info->is_stream) old->channel->catch_up_with(*draft->channel, round);
  old->query->redirect(*old->channel);
  // Later drafts of its transaction have the new contents already, so they miss that step.
  for (const Follower* follower : std::vector(draft->channel->followers())) {
    if (Query* reader = follower->query(); reader && reader->id() != 0) reader->move_input(*draft, old);
  }
  std::erase(drafts_, draft);
  retire(*draft, "replaced");
}

// The new plan has the old one's operators, so the query goes on as it would after a restart.
void StateMachine::change_plan(Object& object, InfoPtr info) {
  runtime_.storage->before_change(info->id);
  const std::vector<ObjectPtr> inputs = object.query->inputs();
  NamedFiles files;
  ByteWriter operators;
  object.query->hold(runtime_.last_position - 1, false);
  const saved::Query saved = object.query->save(files);
  if (!saved.failure) object.query->save_operators(operators);
  object.query.reset();

  object.info = std::move(info);
  if (object.channel) object.channel->redefine(object.info);
  object.query = std::make_unique<Query>(runtime_, object, inputs, saved, files);
  if (saved.failure) return;
  object.query->restore_operators([&](const auto& get) {
    ByteReader in(operators.bytes());
    get(in);
  });
}

void StateMachine::redefine(Object& object, InfoPtr info) {
  const InfoPtr before = std::exchange(object.info, std::move(info));
  const bool keeps_layout = have_same_layout(*before, *object.info);
  if (!keeps_layout || pause_of(*before) != pause_of(*object.info))
    runtime_.storage->before_change(before->id);
  if (!keeps_layout) object.source.reset();
  if (object.channel) object.channel->redefine(object.info);
  follow_info(object);
  follow_indexes(object);
}

void StateMachine::follow_indexes(Object& object) {
  if (!object.channel || object.info->is_stream) return;
  std::vector<KeyLayout> layouts;
  for (const InfoPtr& dependant : catalog_.dependants_of(object.info->id)) {
    const auto* index = dependant->as<IndexInfo>();
    if (!index) continue;
    KeyLayout& layout = layouts.emplace_back();
    // NULL sorts as the greatest value.
    for (size_t i = 0; i < dependant->columns.size(); ++i) {
      layout.push_back({.index = object.info->find_column(dependant->columns[i].number).value(),
                        .descending = index->descending[i],
                        .nulls_first = index->descending[i]});
    }
  }
  object.channel->contents().set_indexes(layouts);
  if (object.query && !object.query->failure()) object.query->update_charge();
  count_table(object);
}

void StateMachine::follow_info(Object& object) {
  if (object.time) object.time->set_delay(object.info->watermark_delay);
  apply_options(runtime_, object);
  if (object.query) {
    object.query->follow(*object.info);
  } else if (object.channel) {
    refresh_downstream_of(*object.channel);
  }
}

void StateMachine::stop(Object& object) {
  runtime_.storage->before_change(object.info->id);
  if (!object.query) return;
  by_query_.erase(object.query->id());
  object.query.reset();
}

void StateMachine::retire(Object& object, std::string_view how) {
  stop(object);
  object.life = Object::Life::Dropped;
  count_table(object);
  if (!object.channel) return;
  object.channel->fail({sqlstate::kUndefinedTable, "{} \"{}\" has been {}", kind_name(object.info->kind),
                        object.info->name, how});
}

}  // namespace weir
