#include "engine/access/privileges.h"

#include <set>

#include "common/strings.h"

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

void check_owners(const Catalog& catalog, const ObjectInfo& view, std::set<ObjectId>& checked) {
  if (view.dependencies.empty() || !checked.insert(view.id).second) return;
  const Privileges owner(catalog, {view.grants.owner});
  if (owner.is_superuser()) return;
  for (const Dependency& dependency : view.dependencies) {
    const InfoPtr input = catalog.find(dependency.object);
    if (!dependency.is_read || !input || input->kind == ObjectKind::Function) continue;
    if (!owner.has(Privilege::Select, *input) && !(input->is_system && !input->is_stream)) {
      throw denied(*input)
          .with_detail(fmt::format(R"("{}" reads it, and its owner, "{}", no longer may.)", view.name,
                                   view.grants.owner))
          .with_hint("GRANT SELECT on it to that role.");
    }
    check_owners(catalog, *input, checked);
  }
}

}  // namespace

const RoleInfo* role_named(const Catalog& catalog, std::string_view name) {
  const InfoPtr role = catalog.find(Catalog::kRoles, name);
  return role ? role->as<RoleInfo>() : nullptr;
}

bool is_guarded(const Catalog& catalog) { return !role_named(catalog, kFirstRole)->verifier.empty(); }

Privileges::Privileges(const Catalog& catalog, Principal principal)
    : catalog_(catalog), principal_(std::move(principal)) {
  if (const InfoPtr role = catalog.find(Catalog::kRoles, principal_.name)) role_id_ = role->id;
}

InfoPtr Privileges::role() const { return role_id_ ? catalog_.find(*role_id_) : nullptr; }

std::string Privileges::name() const { return role() ? role()->own_name : principal_.name; }

std::string Privileges::owner_name() const { return role() ? role()->own_name : std::string(kFirstRole); }

bool Privileges::is_superuser() const {
  return principal_.is_trusted || (role() && role()->as<RoleInfo>()->is_superuser);
}

std::optional<SqlError> Privileges::expiry() const {
  if (!principal_.names_no_role || !is_guarded(catalog_)) return std::nullopt;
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

bool Privileges::has(Privilege privilege, const ObjectInfo& object) const {
  const Grants& grants = object.grants;
  const auto is_granted_to = [&](std::string_view role) {
    const auto found = grants.by_role.find(role);
    return found != grants.by_role.end() && (found->second & static_cast<uint8_t>(privilege)) != 0;
  };
  if (is_superuser()) return true;
  return role() && (grants.owner == name() || is_granted_to(name()) || is_granted_to(kEveryRole));
}

void Privileges::require_superuser(std::string_view action) const {
  if (is_superuser()) return;
  throw SqlError(sqlstate::kInsufficientPrivilege, "permission denied: {} needs a superuser", action)
      .with_hint(fmt::format("Connect as one, such as \"{}\".", kFirstRole));
}

void Privileges::require_owner(const ObjectInfo& object) const {
  if (is_superuser() || (role() && object.grants.owner == name())) return;
  throw denied(object).with_hint(
      fmt::format("Only its owner, \"{}\", or a superuser may do that.", object.grants.owner));
}

bool Privileges::may_use(const ObjectInfo& schema) const { return has(Privilege::Usage, schema); }

void Privileges::require_create_in(const ObjectInfo& schema) const {
  if (has(Privilege::Create, schema)) return;
  throw denied(schema).with_hint(
      fmt::format("Its owner can allow it: GRANT CREATE ON SCHEMA {} TO {}.", schema.name, name()));
}

void Privileges::require(Privilege privilege, const ObjectInfo& object) const {
  // A system table shows each role the rows that are its business, and functions are everybody's.
  if (is_superuser() || (object.is_system && !object.is_stream) || object.kind == ObjectKind::Function)
    return;
  if (!has(privilege, object)) {
    throw denied(object).with_hint(fmt::format("Its owner can allow it: GRANT {} ON {} TO {}.",
                                               name_of(privilege), object.name, name()));
  }
  std::set<ObjectId> checked;
  if (privilege == Privilege::Select) check_owners(catalog_, object, checked);
}

}  // namespace weir
