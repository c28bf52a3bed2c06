#include "planner/catalog/catalog.h"

#include <algorithm>
#include <functional>

namespace weir {
namespace {

std::vector<InfoPtr> sorted_by_name(std::vector<InfoPtr> objects) {
  std::ranges::sort(objects, {}, [](const InfoPtr& info) { return std::tie(info->name, info->id); });
  return objects;
}

// The roots and all that `next` leads to, each after those that it leads to. A chain of views can be too
// long for recursion.
std::vector<InfoPtr> in_postorder(const std::vector<InfoPtr>& roots,
                                  const std::function<std::vector<InfoPtr>(const ObjectInfo&)>& next) {
  std::vector<InfoPtr> ordered;
  std::set<ObjectId> seen;
  std::vector<std::pair<InfoPtr, bool>> pending;  // with whether it has been expanded
  const auto push = [&](const std::vector<InfoPtr>& objects) {
    for (auto object = objects.rbegin(); object != objects.rend(); ++object)
      pending.emplace_back(*object, false);
  };
  push(roots);
  while (!pending.empty()) {
    const auto [object, is_expanded] = std::move(pending.back());
    pending.pop_back();
    if (is_expanded) {
      ordered.push_back(object);
    } else if (seen.insert(object->id).second) {
      pending.emplace_back(object, true);
      push(next(*object));
    }
  }
  return ordered;
}

ObjectInfo built_in_schema(ObjectId id, std::string_view name, std::initializer_list<Privilege> of_everyone) {
  ObjectInfo schema{{.id = id, .kind = ObjectKind::Schema, .is_system = id == Catalog::kWeirSchema}};
  schema.own_name = name;
  for (const Privilege privilege : of_everyone)
    schema.grants.by_role[std::string(kEveryRole)] |= static_cast<uint8_t>(privilege);
  return schema;
}

}  // namespace

Catalog::Catalog() {
  put(built_in_schema(kPublicSchema, kPublicSchemaName, {Privilege::Usage, Privilege::Create}));
  put(built_in_schema(kWeirSchema, "weir", {Privilege::Usage}));
  ObjectInfo role{{.id = kFirstRoleId, .kind = ObjectKind::Role}};
  role.schema_id = kRoles;
  role.own_name = kFirstRole;
  role.details = RoleInfo{.is_superuser = true, .can_log_in = true};
  put(std::move(role));
}

Catalog Catalog::over(const Catalog& base) { return Catalog(&base); }

InfoPtr Catalog::find(ObjectId id) const {
  if (const auto own = objects_.find(id); own != objects_.end()) return own->second;
  return base_ ? base_->find(id) : nullptr;
}

InfoPtr Catalog::find(ObjectId schema, std::string_view own_name) const {
  if (const auto own = names_.find({schema, std::string(own_name)}); own != names_.end())
    return objects_.at(own->second);
  const InfoPtr below = base_ ? base_->find(schema, own_name) : nullptr;
  return below && !objects_.contains(below->id) ? below : nullptr;
}

InfoPtr Catalog::current(const RelationInfo& known) const {
  if (InfoPtr info = find(known.id)) return info;
  throw SqlError(sqlstate::kUndefinedTable, "{} \"{}\" has been dropped", kind_name(known.kind), known.name);
}

std::vector<InfoPtr> Catalog::unchanged(std::vector<InfoPtr> of_base) const {
  std::erase_if(of_base, [&](const InfoPtr& info) { return objects_.contains(info->id); });
  return of_base;
}

std::vector<InfoPtr> Catalog::everything() const {
  std::vector<InfoPtr> all = base_ ? unchanged(base_->everything()) : std::vector<InfoPtr>();
  for (const auto& [id, info] : objects_) {
    if (info) all.push_back(info);
  }
  return all;
}

std::vector<InfoPtr> Catalog::members_of(ObjectId schema) const {
  std::vector<InfoPtr> members = base_ ? unchanged(base_->members_of(schema)) : std::vector<InfoPtr>();
  for (auto own = names_.lower_bound({schema, ""}); own != names_.end() && own->first.first == schema; ++own)
    members.push_back(objects_.at(own->second));
  return sorted_by_name(std::move(members));
}

std::vector<InfoPtr> Catalog::objects() const {
  std::vector<InfoPtr> all = everything();
  std::erase_if(all,
                [](const InfoPtr& info) { return info->schema_id == kSchemas || info->schema_id == kRoles; });
  return sorted_by_name(std::move(all));
}

std::vector<InfoPtr> Catalog::in_order() const {
  std::vector<InfoPtr> all = everything();
  std::ranges::sort(all, {}, [](const InfoPtr& info) { return info->id; });
  return in_postorder(all, [&](const ObjectInfo& info) {
    std::vector<InfoPtr> needed = {find(info.schema_id)};
    for (const Dependency& dependency : info.dependencies) needed.push_back(find(dependency.object));
    std::erase(needed, nullptr);
    return needed;
  });
}

std::vector<InfoPtr> Catalog::dependants_of(ObjectId id) const {
  std::vector<InfoPtr> found = base_ ? unchanged(base_->dependants_of(id)) : std::vector<InfoPtr>();
  for (auto own = dependants_.lower_bound({id, 0}); own != dependants_.end() && own->first == id; ++own)
    found.push_back(objects_.at(own->second));
  return sorted_by_name(std::move(found));
}

std::vector<InfoPtr> Catalog::all_dependants_of(ObjectId id) const {
  const auto last_first = [&](ObjectId needed) {
    std::vector<InfoPtr> direct = dependants_of(needed);
    std::ranges::reverse(direct);
    return direct;
  };
  std::vector<InfoPtr> all =
      in_postorder(last_first(id), [&](const ObjectInfo& info) { return last_first(info.id); });
  std::ranges::reverse(all);
  return all;
}

std::string Catalog::shown_name(ObjectId schema_id, const std::string& own_name) const {
  const InfoPtr schema = find(schema_id);
  const bool is_bare = !schema || schema->is_temporary || schema->own_name == kPublicSchemaName;
  return is_bare ? own_name : schema->own_name + "." + own_name;
}

InfoPtr Catalog::put(ObjectInfo info) {
  const InfoPtr old = find(info.id);
  info.version = old ? old->version + 1 : 1;
  info.name = shown_name(info.schema_id, info.own_name);
  const InfoPtr stored = std::make_shared<const ObjectInfo>(std::move(info));
  apply({{stored->id, stored}});
  return stored;
}

void Catalog::erase(ObjectId id) { apply({{id, nullptr}}); }

void Catalog::apply(const Changes& changes) {
  for (const auto& [id, info] : changes) forget(id);
  for (const auto& [id, info] : changes) {
    if (info || (base_ && base_->find(id))) objects_[id] = info;
    if (!info) continue;
    names_[{info->schema_id, info->own_name}] = id;
    for (const Dependency& dependency : info->dependencies) dependants_.emplace(dependency.object, id);
  }
}

void Catalog::forget(ObjectId id) {
  const auto own = objects_.find(id);
  if (own == objects_.end()) return;
  if (const InfoPtr& info = own->second) {
    const auto named = names_.find({info->schema_id, info->own_name});
    if (named != names_.end() && named->second == id) names_.erase(named);
    for (const Dependency& dependency : info->dependencies) dependants_.erase({dependency.object, id});
  }
  objects_.erase(own);
}

const Catalog::Changes& Catalog::changes() const { return objects_; }

}  // namespace weir
