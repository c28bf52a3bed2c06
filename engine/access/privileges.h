#pragma once

#include "planner/catalog/catalog.h"

namespace weir {

// Whom a session acts for.
struct Principal {
  std::string name;
  // It may do all, whatever its name: the shell's own user, or one who named no role while none was needed.
  bool is_trusted = false;
  // It is the second of those, and so lasts only until the first role gets a password.
  bool names_no_role = false;
};

// Null if there is none.
const RoleInfo* role_named(const Catalog& catalog, std::string_view name);
// Whether every connection needs a password.
bool is_guarded(const Catalog& catalog);

// What one user may do, as things stand at each call. Each `require` throws 42501.
class Privileges {
 public:
  Privileges(const Catalog& catalog, Principal principal);

  // Its role's name, which may have changed since it connected.
  std::string name() const;
  // Who owns what it creates.
  std::string owner_name() const;

  bool is_superuser() const;
  // With Privilege::Any: whether it may know of the object.
  bool has(Privilege privilege, const ObjectInfo& object) const;

  // Why its session must end, if it came in under an unknown name and a password has been set since.
  std::optional<SqlError> expiry() const;
  // Throws 28000 instead: for that, or if its role has been dropped.
  void require_role() const;
  void require_superuser(std::string_view action) const;
  void require_owner(const ObjectInfo& object) const;
  void require_create_in(const ObjectInfo& schema) const;
  // Whether it may look names up in the schema.
  bool may_use(const ObjectInfo& schema) const;
  // To read a view, its owner must still be allowed to read what it reads.
  void require(Privilege privilege, const ObjectInfo& object) const;

 private:
  InfoPtr role() const;

  const Catalog& catalog_;
  Principal principal_;
  std::optional<ObjectId> role_id_;
};

}  // namespace weir
