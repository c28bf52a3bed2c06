#include <algorithm>

#include "common/strings.h"
#include "planner/definitions/lookup.h"

// DROP.
namespace weir {
namespace {

// All that must go with it: what it holds, if it is a schema, and what depends on any of that.
std::vector<InfoPtr> dropped_with(const Catalog& catalog, ObjectId id) {
  std::vector<InfoPtr> all = catalog.all_dependants_of(id);
  std::set<ObjectId> seen;
  for (const InfoPtr& member : catalog.members_of(id)) {
    if (!seen.insert(member->id).second) continue;
    all.push_back(member);
    for (InfoPtr& dependant : catalog.all_dependants_of(member->id)) {
      if (seen.insert(dependant->id).second) all.push_back(std::move(dependant));
    }
  }
  return all;
}

}  // namespace

void drop(Definer& definer, const ast::Drop& drop) {
  using namespace definitions;
  std::vector<std::pair<InfoPtr, SourceOffset>> named;
  std::set<ObjectId> known;
  for (const ast::ObjectName& name : drop.names) {
    const InfoPtr object = find_named(definer, drop.kind, name, drop.if_exists);
    if (!object) continue;
    if (object->is_system || (object->kind == ObjectKind::Schema && object->is_temporary)) {
      throw SqlError(sqlstate::kInsufficientPrivilege, "cannot drop {}", object->name)
          .at(name.offset)
          .with_hint("The server keeps it.");
    }
    check_kind(*object, drop.kind, "DROP", name.offset);
    definer.check_owner(*object);
    named.emplace_back(object, name.offset);
    known.insert(object->id);
  }
  for (const auto& [object, offset] : named) {
    std::vector<std::string> others;
    for (const InfoPtr& other : dropped_with(definer.catalog, object->id)) {
      if (known.insert(other->id).second && other->kind != ObjectKind::Index)
        others.push_back(describe(*other));
    }
    if (others.empty()) continue;
    if (!drop.cascade) {
      throw SqlError(sqlstate::kDependentObjects, "cannot drop {} because other objects depend on it",
                     describe(*object))
          .at(offset)
          .with_detail(fmt::format("It is {} by {}.", drop.kind == ObjectKind::Schema ? "needed" : "read",
                                   join(others, ", ")))
          .with_hint("Use DROP ... CASCADE to drop them too.");
    }
    definer.notify(Notice(sqlstate::kNotice, "drop cascades to {}", join(others, ", ")));
  }
  for (const ObjectId id : known) definer.catalog.erase(id);
}

void drop_with_dependants(Catalog& catalog, ObjectId id) {
  for (const InfoPtr& other : dropped_with(catalog, id)) catalog.erase(other->id);
  catalog.erase(id);
}

}  // namespace weir
