#include "engine/access/privileges.h"

#include <set>

#include "common/strings.h"
#include "engine/sessions/database.h"

namespace weir {
namespace {

std::string name_of(Privilege privilege) {
  for (const auto& [name, named] : kPrivilegeNames) {
    if (named == privilege) return ascii_upper(name);
  }
  return "SELECT";
}

SqlError denied(const ObjectInfo& object) {
  return {sqlstate::kInsufficientPrivilege, "permission denied for {} \"{}\"", kind_name(object.kind),
          object.name};
}

void check_owners(const Database& database, const Object& view, std::set<const Object*>& checked) {
  const Privileges owner(database, {view.grants().owner});
  if (view.reads.empty() || !checked.insert(&view).second || owner.is_superuser()) return;
  for (const std::string& name : view.reads) {
    const Object& input = *database.objects().at(name);
    if (!owner.has(Privilege::Select, input) && !(input.info->is_system && !input.info->is_stream)) {
      throw denied(*input.info)
          .with_detail(fmt::format(R"("{}" reads it, and its owner, "{}", no longer may.)", view.info->name,
                                   view.grants().owner))
          .with_hint("GRANT SELECT on it to that role.");
    }
    check_owners(database, input, checked);
  }
}

}  // namespace

Privileges::Privileges(const Database& database, Principal principal)
    : database_(database), principal_(std::move(principal)) {
  const auto found = database.roles().find(principal_.name);
  if (found != database.roles().end()) role_serial_ = found->second.serial;
}

const Role* Privileges::role() const {
  const auto found = database_.roles().find(principal_.name);
  return found != database_.roles().end() && found->second.serial == role_serial_ ? &found->second : nullptr;
}

std::string Privileges::owner_name() const { return role() ? principal_.name : std::string(kFirstRole); }

bool Privileges::is_superuser() const { return principal_.is_trusted || (role() && role()->is_superuser); }

std::optional<SqlError> Privileges::expiry() const {
  if (!principal_.names_no_role || !is_guarded(database_.roles())) return std::nullopt;
  return SqlError(
             sqlstate::kInvalidAuthorization,
             "terminating connection: a password has been set, and \"{}\" was not a role when it connected",
             principal_.name)
      .with_hint(fmt::format("Connect again as \"{}\", or as another role, with its password.", kFirstRole));
}

void Privileges::require_role() const {
  if (const std::optional<SqlError> error = expiry()) throw SqlError(*error);
  if (principal_.is_trusted || role()) return;
  throw SqlError(sqlstate::kInvalidAuthorization, "role \"{}\" has been dropped", principal_.name)
      .with_hint("Connect again.");
}

bool Privileges::has(Privilege privilege, const Object& object) const {
  const Grants& grants = object.grants();
  const auto is_granted_to = [&](std::string_view role) {
    const auto found = grants.by_role.find(role);
    return found != grants.by_role.end() && (found->second & static_cast<uint8_t>(privilege)) != 0;
  };
  if (is_superuser()) return true;
  return role() &&
         (grants.owner == principal_.name || is_granted_to(principal_.name) || is_granted_to(kEveryRole));
}

void Privileges::require_superuser(std::string_view action) const {
  if (is_superuser()) return;
  throw SqlError(sqlstate::kInsufficientPrivilege, "permission denied: {} needs a superuser", action)
      .with_hint(fmt::format("Connect as one, such as \"{}\".", kFirstRole));
}

void Privileges::require_owner(const Object& object) const {
  if (is_superuser() || (role() && object.grants().owner == principal_.name)) return;
  throw denied(*object.info)
      .with_hint(fmt::format("Only its owner, \"{}\", or a superuser may do that.", object.grants().owner));
}

void Privileges::require(Privilege privilege, const Object& object) const {
  const ObjectInfo& info = *object.info;
  // A system table shows each role the rows that are its business, and functions are everybody's.
  if (is_superuser() || (info.is_system && !info.is_stream) || info.kind == ObjectKind::Function) return;
  if (!has(privilege, object)) {
    throw denied(info).with_hint(fmt::format("Its owner can allow it: GRANT {} ON {} TO {}.",
                                             name_of(privilege), info.name, principal_.name));
  }
  std::set<const Object*> checked;
  if (privilege == Privilege::Select) check_owners(database_, object, checked);
}

}  // namespace weir
