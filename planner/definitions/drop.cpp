#include <algorithm>

#include "common/strings.h"
#include "planner/definitions/columns.h"
#include "planner/definitions/lookup.h"

// DROP.
namespace weir {
namespace {

// What a drop reaches: what the object holds, if it is a schema, and what depends on any of that.
struct Reach {
  std::vector<InfoPtr> dropped;
  std::map<ObjectId, InfoPtr> callers;  // streams and tables, which lose only their calls of a function
};

Reach reach_of(const Catalog& catalog, ObjectId id) {
  Reach reach{catalog.members_of(id)};
  std::set<ObjectId> seen = {id};
  for (const InfoPtr& member : reach.dropped) seen.insert(member->id);
  const auto add_dependants_of = [&](ObjectId needed) {
    for (InfoPtr& dependant : catalog.dependants_of(needed)) {
      if (!seen.insert(dependant->id).second) continue;
      if (dependant->kind <= ObjectKind::Table && dependant->is_base()) {
        reach.callers[dependant->id] = dependant;
      } else {
        reach.dropped.push_back(std::move(dependant));
      }
    }
  };
  add_dependants_of(id);
  for (size_t next = 0; next < reach.dropped.size(); ++next) add_dependants_of(reach.dropped[next]->id);
  return reach;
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
  std::set<ObjectId> callers;
  for (const auto& [object, offset] : named) {
    std::vector<std::string> others;
    const Reach reach = reach_of(definer.catalog, object->id);
    for (const InfoPtr& other : reach.dropped) {
      if (known.insert(other->id).second && other->kind != ObjectKind::Index)
        others.push_back(describe(*other));
    }
    for (const auto& [id, caller] : reach.callers) {
      if (!known.contains(id) && callers.insert(id).second)
        std::ranges::move(describe_calls(*caller, known), std::back_inserter(others));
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
  for (const ObjectId id : callers) {
    if (!known.contains(id)) drop_calls(definer, id, known);
  }
  for (const ObjectId id : known) {
    if (definer.catalog.find(id)) definer.catalog.erase(id);
  }
}

void drop_with_dependants(Catalog& catalog, ObjectId id) {
  const Reach reach = reach_of(catalog, id);
  for (const InfoPtr& other : reach.dropped) catalog.erase(other->id);
  for (const auto& [caller, info] : reach.callers) drop_with_dependants(catalog, caller);
  catalog.erase(id);
}

}  // namespace weir
