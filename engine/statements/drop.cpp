#include <algorithm>

#include "common/strings.h"
#include "engine/statements/execution.h"

// DROP. It takes effect at once, whatever becomes of the transaction.
namespace weir {
namespace {

std::vector<ObjectPtr> find_objects(Execution& execution, const ast::Drop& drop) {
  std::vector<ObjectPtr> objects;
  for (const ast::ObjectName& name : drop.names) {
    if (drop.if_exists && !execution.database.find(catalog_name(name))) {
      execution.session.notify(
          Notice(sqlstate::kNotice, "{} \"{}\" does not exist, skipping", kind_name(drop.kind), name.name));
      continue;
    }
    const auto info = execution.database.get(name);
    if (info->is_system) {
      throw SqlError(sqlstate::kInsufficientPrivilege, "cannot drop {}", info->name)
          .at(name.offset)
          .with_hint("The server keeps it.");
    }
    if (info->kind != drop.kind) {
      throw SqlError(sqlstate::kWrongObjectType, "\"{}\" is not a {}", info->name, kind_name(drop.kind))
          .at(name.offset)
          .with_hint(fmt::format("Use DROP {}.", ascii_upper(kind_name(info->kind))));
    }
    objects.push_back(execution.database.object_of(*info));
  }
  return objects;
}

std::string run_drop(Execution& execution, const ast::Drop& drop) {
  const std::string tag = "DROP " + ascii_upper(kind_name(drop.kind));
  execution.session.check_writable(tag);
  execution.session.commit_implicit_writes();
  const std::vector<ObjectPtr> objects = find_objects(execution, drop);
  for (const ObjectPtr& object : objects) {
    std::vector<std::string> readers;
    for (const ObjectPtr& dependant : execution.database.dependants_of(object->info->name)) {
      if (std::ranges::count(objects, dependant) > 0) continue;
      readers.push_back(fmt::format("{} \"{}\"", kind_name(dependant->info->kind), dependant->info->name));
    }
    if (readers.empty()) continue;
    if (!drop.cascade) {
      throw SqlError(sqlstate::kDependentObjects, "cannot drop {} \"{}\" because other objects depend on it",
                     kind_name(drop.kind), object->info->name)
          .at(drop.names[0].offset)
          .with_detail(fmt::format("It is read by {}.", join(readers, ", ")))
          .with_hint("Use DROP ... CASCADE to drop them too.");
    }
    execution.session.notify(Notice(sqlstate::kNotice, "drop cascades to {}", join(readers, ", ")));
  }
  for (const ObjectPtr& object : objects) {
    execution.session.transaction.forget(*object);
    execution.database.drop(object);
  }
  return tag;
}

}  // namespace

Command plan_command(Execution& execution, const ast::Drop& drop) {
  return at_once([&] { return run_drop(execution, drop); });
}

}  // namespace weir
