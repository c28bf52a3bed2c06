#include <algorithm>
#include <set>

#include "common/limits.h"
#include "engine/connectors/delivery.h"
#include "engine/connectors/feed_pump.h"
#include "engine/durability/durability.h"
#include "engine/runtime/amendments.h"
#include "engine/runtime/database.h"
#include "engine/runtime/query.h"
#include "engine/runtime/system_tables.h"

// The part of Database that finds, adds, replaces and drops objects.
namespace weir {
namespace {

using Outcome = entry::FinishQuery::Outcome;

SqlError gone(const RelationInfo& info, std::string_view how = "dropped") {
  return {sqlstate::kUndefinedTable, "{} \"{}\" has been {}", kind_name(info.kind), info.name, how};
}

}  // namespace

Object::Object(std::shared_ptr<const ObjectInfo> description) : IntakeTarget{std::move(description)} {}
Object::~Object() = default;

void Object::stop_reading() {
  pump.reset();
  feed.reset();
}

void Object::stop() {
  stop_reading();
  delivery.reset();
  query.reset();
}

bool Object::has_reached(Position position) const { return !query || query->has_reached(position); }

bool Object::is_readable_at(Position position) const {
  return !query || query->has_reached(std::min(position, query->stalled_at()));
}

void Database::add_system_objects() {
  for (ObjectInfo& info : system_tables()) {
    const ObjectPtr table = make_object(std::move(info), {.id = new_id()}, false);
    objects_[table->info->name] = table;
  }
  const ObjectPtr rejected = make_object(Rejections::stream_info(), {.id = new_id()}, true);
  rejected->channel->set_retention({.rows = limits::kRejectedRows});
  objects_[rejected->info->name] = rejected;
}

std::shared_ptr<const ObjectInfo> Database::find(const std::string& name) const {
  const auto found = objects_.find(name);
  return found == objects_.end() ? nullptr : found->second->info;
}

std::vector<std::string> Database::names() const {
  std::vector<std::string> names;
  names.reserve(objects_.size());
  for (const auto& [name, object] : objects_) names.push_back(name);
  return names;
}

ObjectPtr Database::object_of(const RelationInfo& info) const {
  const auto found = objects_.find(info.name);
  if (found == objects_.end() || found->second->info->id != info.id) throw gone(info);
  return found->second;
}

std::vector<ObjectPtr> Database::objects_in_order() const {
  std::vector<ObjectPtr> ordered;
  std::set<const Object*> seen;
  const std::function<void(const ObjectPtr&)> visit = [&](const ObjectPtr& object) {
    if (object->is_provisional || !seen.insert(object.get()).second) return;
    for (const std::string& name : object->dependencies) visit(objects_.at(name));
    ordered.push_back(object);
  };
  for (const auto& [name, object] : objects_) visit(object);
  return ordered;
}

std::vector<ObjectPtr> Database::dependants_of(const std::string& name) const {
  std::vector<ObjectPtr> dependants;
  for (const auto& [_, object] : objects_) {
    if (std::ranges::count(object->dependencies, name) > 0) dependants.push_back(object);
  }
  return dependants;
}

ObjectPtr Database::make_object(ObjectInfo info, Definition definition, bool has_steps) {
  info.id = definition.id;
  info.definition = definition.text;
  info.defined_at = definition.planned_at;
  next_id_ = std::max(next_id_, definition.id + 1);
  auto object = std::make_shared<Object>(std::make_shared<const ObjectInfo>(std::move(info)));
  object->definition = std::move(definition);
  if (!has_steps) return object;
  object->channel = std::make_unique<Channel>(object->info, blocks(), [this] { return now(); });
  if (object->info->is_stream && object->info->is_base()) object->time.emplace(*object->info);
  return object;
}

void Database::add(const ObjectPtr& object) {
  if (!object->is_provisional) log(entry::Define{object->definition});
  if (const ObjectPtr old = std::exchange(objects_[object->info->name], object))
    retire(*old, gone(*old->info, "replaced"));
  if (object->is_provisional) return;
  // Its connector has been at work since before it was added.
  for (const entry::Loss& loss : object->losses) log(loss);
  count_error_rows();
}

void Database::amend(Object& object, const Amendments& amendments) {
  const Amendments& before = object.definition.amendments;
  if (durability_ &&
      (amendments.columns.size() != before.columns.size() || amendments.paused_at != before.paused_at))
    durability_->let_go_of(object);
  const Position position = log(entry::Amend{object.info->name, amendments});
  // The steps that RESUME releases stand at earlier positions.
  if (durability_ && !is_recovering_ && before.paused_at) barrier_ = position;
  apply_amendments(*this, object, amendments);
  if (object.channel) count_table(object);
  access_changes_.notify();
}

void Database::drop(const ObjectPtr& object) {
  if (object->is_dropped) return;
  if (!object->is_provisional) log(entry::Drop{object->info->name});
  drop_unlogged(object);
}

void Database::drop_unlogged(const ObjectPtr& object) {
  if (object->is_dropped) return;
  if (activation_ && (activation_->fresh == object || activation_->old == object))
    finish_query(Outcome::Abandoned);
  const std::string name = object->info->name;
  // One that was to replace another is not in the catalog.
  const auto listed = objects_.find(name);
  if (listed != objects_.end() && listed->second == object) {
    for (const ObjectPtr& dependant : dependants_of(name)) drop_unlogged(dependant);
    objects_.erase(name);
  }
  retire(*object, gone(*object->info));
}

void Database::retire(Object& object, const SqlError& reason) {
  if (durability_) durability_->let_go_of(object);
  object.is_dropped = true;
  object.stop();
  count_table(object);
  if (object.channel) object.channel->fail(reason);
  access_changes_.notify();
}

bool Database::can_begin_query() const { return !activation_ && !(durability_ && durability_->is_saving()); }

void Database::begin_query(const ObjectPtr& fresh) {
  WEIR_ASSERT(!activation_);
  const auto listed = objects_.find(fresh->info->name);
  const ObjectPtr old = listed == objects_.end() || listed->second == fresh ? nullptr : listed->second;
  activation_ = {fresh, old, log(entry::BeginQuery{fresh->definition})};
  for (const ObjectPtr& object : {fresh, old}) {
    if (object)
      object->query->hold(activation_->at, old ? Query::HoldFor::Replacement : Query::HoldFor::Creation);
  }
}

void Database::finish_query(Outcome outcome) {
  const Activation activation = *std::exchange(activation_, std::nullopt);
  const auto& [fresh, old, at] = activation;
  if (durability_) durability_->let_go_of(*fresh);
  const Position position = log(entry::FinishQuery{outcome});
  if (old && outcome != Outcome::Abandoned) {
    fresh->definition.amendments.grants = old->grants();
    // The step that a swap makes stands at the earlier position.
    if (durability_ && !is_recovering_) barrier_ = position;
  }
  if (outcome == Outcome::Swapped) {
    swap_query(activation);
  } else if (outcome == Outcome::Added) {
    if (old) {
      fresh->losses = std::move(old->losses);
      retire(*old, gone(*old->info, "replaced"));
    }
    fresh->is_provisional = false;
    objects_[fresh->info->name] = fresh;
  }
  for (const ObjectPtr& object : {fresh, old}) {
    if (object && object->query) object->query->let_go();
  }
}

void Database::swap_query(const Activation& activation) {
  const auto& [fresh, old, at] = activation;
  for (const auto& [dependant, info] : replan_dependants(*this, *fresh->info))
    dependant->info = std::make_shared<const ObjectInfo>(info);
  ObjectInfo info = *fresh->info;
  info.id = fresh->definition.id = old->info->id;
  old->info = std::make_shared<const ObjectInfo>(std::move(info));
  old->definition = fresh->definition;
  old->options = fresh->options;
  old->dependencies = fresh->dependencies;
  old->reads = fresh->reads;
  old->zone = fresh->zone;
  old->query = std::move(fresh->query);
  old->channel->redefine(old->info);
  apply_options(*this, *old);
  old->channel->take_over_from(*fresh->channel, at);
  old->query->redirect(*old->channel);
  fresh->delivery.reset();
  fresh->is_dropped = true;
}

}  // namespace weir
