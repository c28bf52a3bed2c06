#include <algorithm>

#include "engine/access/password_hasher.h"
#include "engine/statements/commit.h"

// CREATE ROLE, ALTER ROLE, DROP ROLE, GRANT and REVOKE.
namespace weir {
namespace {

InfoPtr find_role(const Catalog& catalog, const ast::Name& name) {
  if (InfoPtr role = catalog.find(Catalog::kRoles, name.text)) return role;
  throw SqlError(sqlstate::kUndefinedObject, "role \"{}\" does not exist", name.text)
      .at(name.offset)
      .with_hint("weir.roles lists them, and CREATE ROLE makes one.");
}

SqlError first_role_stays(const ast::Name& name) {
  return SqlError(sqlstate::kInsufficientPrivilege, "role \"{}\" must stay as it is, but for a new password",
                  name.text)
      .at(name.offset)
      .with_hint("It is the way in for whoever runs the server.");
}

// A client may send a verifier, so that the server never sees the password.
Job<std::string> verifier_for(Execution& execution, const std::string& password) {
  if (password == "***") {
    throw SqlError(sqlstate::kInvalidParameter,
                   "'***' stands for a password that has been hidden, as in the shell's history")
        .with_hint("Write the password itself.");
  }
  const std::optional<scram::Verifier> given = scram::Verifier::parse(password);
  if (given && given->iterations > scram::kMostIterations) {
    throw SqlError(sqlstate::kInvalidParameter, "the verifier has {} iterations, and the limit is {}",
                   given->iterations, scram::kMostIterations)
        .with_hint("Lower the client's scram_iterations, or send the password itself.");
  }
  if (given || password.empty()) co_return password;
  const auto hashing = execution.session.password_hasher.make_verifier(password, execution.session.waker);
  while (!hashing->is_done()) co_await execution.pause();
  if (!hashing->result()) throw std::bad_alloc();
  co_return hashing->result()->text();
}

void check_role_name(const Catalog& catalog, const ast::Name& name) {
  if (name.text == kEveryRole) {
    throw SqlError(sqlstate::kReservedName, "role name \"{}\" is reserved", name.text)
        .at(name.offset)
        .with_hint("In a GRANT it stands for every role.");
  }
  if (!catalog.find(Catalog::kRoles, name.text)) return;
  throw SqlError(sqlstate::kDuplicateObject, "role \"{}\" already exists", name.text)
      .at(name.offset)
      .with_hint("ALTER ROLE changes one.");
}

// Grants go by a role's name. With no new name, they go.
void move_grants(Catalog& catalog, const std::string& from, const std::optional<std::string>& to) {
  for (const InfoPtr& object : catalog.in_order()) {
    if (object->grants.owner != from && !object->grants.by_role.contains(from)) continue;
    ObjectInfo info = *object;
    if (info.grants.owner == from) info.grants.owner = to.value();
    if (const auto held = info.grants.by_role.extract(from); held && to)
      info.grants.by_role[*to] = held.mapped();
    catalog.put(std::move(info));
  }
}

void edit_role(const Privileges& privileges, Definer& definer, const ast::DefineRole& given,
               const std::string& verifier) {
  const bool renames = !given.renamed_to.text.empty();
  privileges.require_role();
  if (given.is_new || given.name.text != privileges.name() || given.is_superuser || given.can_log_in ||
      renames)
    privileges.require_superuser(given.is_new ? "CREATE ROLE" : "ALTER ROLE");
  if (given.is_new || renames) check_role_name(definer.catalog, renames ? given.renamed_to : given.name);

  ObjectInfo info{{.kind = ObjectKind::Role}};
  if (given.is_new) {
    info.id = definer.new_id();
    info.schema_id = Catalog::kRoles;
    info.details = RoleInfo();
  } else {
    info = *find_role(definer.catalog, given.name);
  }
  info.own_name = renames ? given.renamed_to.text : given.name.text;
  RoleInfo& role = *info.as<RoleInfo>();
  role.is_superuser = given.is_superuser.value_or(role.is_superuser);
  role.can_log_in = given.can_log_in.value_or(role.can_log_in);
  if (given.password) role.verifier = verifier;
  // The server may be listening where anybody can reach it.
  if (given.name.text == kFirstRole &&
      (!role.is_superuser || !role.can_log_in || given.password == "" || renames))
    throw first_role_stays(given.name);
  definer.catalog.put(std::move(info));
  if (renames) move_grants(definer.catalog, given.name.text, given.renamed_to.text);
  if (given.is_new && !is_guarded(definer.catalog)) {
    definer.notify(
        Notice(sqlstate::kNotice,
               "root and the server's own system user can still connect as \"{}\", which has no password",
               kFirstRole)
            .with_hint("Give it one with WEIR_PASSWORD, or with ALTER ROLE."));
  }
}

Job<std::string> define_role(Execution& execution, const ast::DefineRole& given) {
  const std::string tag = given.is_new ? "CREATE ROLE" : "ALTER ROLE";
  execution.session.check_writable(tag);
  std::string verifier;
  if (given.password) {
    Job<std::string> hashing = verifier_for(execution, *given.password);
    verifier = co_await hashing;
  }
  // Roles may have changed during that wait, so every check comes after it.
  const EditCatalog edit = [&](Definer& definer) {
    edit_role(execution.session.privileges, definer, given, verifier);
  };
  co_await change_catalog(execution, edit);
  co_return tag;
}

void drop_role(const Privileges& privileges, Definer& definer, const ast::DropRole& drop) {
  privileges.require_superuser("DROP ROLE");
  const std::string& name = drop.name.text;
  if (drop.if_exists && !role_named(definer.catalog, name))
    return definer.notify(Notice(sqlstate::kNotice, "role \"{}\" does not exist, skipping", name));
  const InfoPtr role = find_role(definer.catalog, drop.name);
  if (name == kFirstRole) throw first_role_stays(drop.name);
  for (const InfoPtr& object : definer.catalog.in_order()) {
    if (object->grants.owner != name) continue;
    throw SqlError(sqlstate::kDependentObjects, R"(cannot drop role "{}", because it owns "{}")", name,
                   object->name)
        .at(drop.name.offset)
        .with_hint("Drop what it owns first. ALTER ROLE ... NOLOGIN only shuts it out.");
  }
  if (name == privileges.name()) {
    throw SqlError(sqlstate::kObjectInUse, "current user cannot be dropped")
        .at(drop.name.offset)
        .with_hint("Connect as another superuser.");
  }
  move_grants(definer.catalog, name, std::nullopt);
  definer.catalog.erase(role->id);
}

uint8_t bits_of(const ast::Grant& grant) {
  constexpr auto kOfSchemas =
      static_cast<uint8_t>(static_cast<uint8_t>(Privilege::Usage) | static_cast<uint8_t>(Privilege::Create));
  const uint8_t all = grant.is_on_schemas ? kOfSchemas : static_cast<uint8_t>(Privilege::Any) - kOfSchemas;
  uint8_t bits = grant.privileges.empty() ? all : 0;
  for (const ast::Name& name : grant.privileges) {
    const auto* found =
        std::ranges::find(kPrivilegeNames, name.text, [](const auto& pair) { return pair.first; });
    if (found == std::end(kPrivilegeNames) || (static_cast<uint8_t>(found->second) & all) == 0) {
      throw SqlError(sqlstate::kSyntaxError, "unrecognized privilege \"{}\"", name.text)
          .at(name.offset)
          .with_hint(grant.is_on_schemas ? "A schema's are USAGE, CREATE and ALL."
                                         : "They are SELECT, INSERT, UPDATE, DELETE, TRUNCATE and ALL.");
    }
    bits |= static_cast<uint8_t>(found->second);
  }
  return bits;
}

void change_grants(Definer& definer, const ast::Grant& grant) {
  const Names& names = definer.context.catalog;
  const uint8_t bits = bits_of(grant);
  for (const ast::ObjectName& name : grant.objects) {
    ObjectInfo info = grant.is_on_schemas ? *names.get_schema({name.name, name.offset}) : *names.get(name);
    definer.check_owner(info);
    for (const ast::Name& role : grant.roles) {
      if (role.text != kEveryRole) find_role(definer.catalog, role);
      uint8_t& held = info.grants.by_role[role.text];
      held = grant.revokes ? held & ~bits : held | bits;
      if (held == 0) info.grants.by_role.erase(role.text);
    }
    definer.catalog.put(std::move(info));
  }
}

}  // namespace

Command plan_command(Execution& execution, const ast::DefineRole& role) {
  return {std::nullopt, define_role(execution, role)};
}

Command plan_command(Execution& execution, const ast::DropRole& drop) {
  return definition_command(execution, "DROP ROLE", [&](Definer& definer) {
    drop_role(execution.session.privileges, definer, drop);
  });
}

Command plan_command(Execution& execution, const ast::Grant& grant) {
  return definition_command(execution, grant.revokes ? "REVOKE" : "GRANT",
                            [&](Definer& definer) { change_grants(definer, grant); });
}

}  // namespace weir
