#include "engine/statements/read_access.h"

namespace weir {

ReadAccess::ReadAccess(SessionState& session, std::vector<ObjectPtr> objects)
    : session_(session), objects_(std::move(objects)), on_change_(make_waker([this] {
        session_.database.access_changes().add(on_change_);
        (*session_.waker)();
      })) {
  session.database.access_changes().add(on_change_);
}

void ReadAccess::check() const {
  session_.privileges.require_role();
  for (const ObjectPtr& object : objects_) {
    // What a dropped view read may be gone, so only its own grants are left to go by.
    if (!object->is_dropped || !session_.privileges.has(Privilege::Select, *object))
      session_.privileges.require(Privilege::Select, *object);
  }
}

void ReadAccess::check_views() const {
  for (const ObjectPtr& object : objects_) {
    if (object->is_dropped && object->info->kind == ObjectKind::View)
      throw SqlError(sqlstate::kUndefinedTable, "view \"{}\" has been dropped or replaced",
                     object->info->name);
  }
}

}  // namespace weir
