#include "engine/statements/read_access.h"

namespace weir {

ReadAccess::ReadAccess(SessionState& session, std::vector<InfoPtr> objects)
    : session_(session), objects_(std::move(objects)), on_change_(make_waker([this] {
        session_.database.runtime.catalog_changes.add(on_change_);
        (*session_.waker)();
      })) {
  session.database.runtime.catalog_changes.add(on_change_);
}

void ReadAccess::check() const {
  session_.privileges.require_role();
  for (const InfoPtr& known : objects_) {
    // What a dropped view read may be gone, so only its own grants are left to go by.
    const InfoPtr current = session_.transaction.catalog().find(known->id);
    if (current || !session_.privileges.has(Privilege::Select, *known))
      session_.privileges.require(Privilege::Select, current ? *current : *known);
  }
}

void ReadAccess::check_views() const {
  for (const InfoPtr& known : objects_) {
    if (known->kind != ObjectKind::View) continue;
    const InfoPtr current = session_.transaction.catalog().find(known->id);
    if (!current || current->definition != known->definition || current->created_at != known->created_at)
      throw SqlError(sqlstate::kUndefinedTable, "view \"{}\" has been dropped or replaced", known->name);
  }
}

}  // namespace weir
