#pragma once

#include "engine/access/roles.h"
#include "engine/queries/object.h"

namespace weir {

class Database;

// What one user may do, as things stand at each call. Each `require` throws 42501.
class Privileges {
 public:
  Privileges(const Database& database, Principal principal);

  const Principal& principal() const { return principal_; }
  // Who owns what it creates.
  std::string owner_name() const;

  bool is_superuser() const;
  // With Privilege::Any: whether it may know of the object.
  bool has(Privilege privilege, const Object& object) const;

  // Why its session must end, if it came in under an unknown name and a password has been set since.
  std::optional<SqlError> expiry() const;
  // Throws 28000 instead: for that, or if its role has been dropped.
  void require_role() const;
  void require_superuser(std::string_view action) const;
  void require_owner(const Object& object) const;
  // To read a view, its owner must still be allowed to read what it reads.
  void require(Privilege privilege, const Object& object) const;

 private:
  const Role* role() const;

  const Database& database_;
  Principal principal_;
  uint64_t role_serial_ = 0;
};

}  // namespace weir
