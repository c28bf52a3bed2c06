#include <algorithm>

#include "engine/access/password_hasher.h"
#include "engine/statements/execution.h"

// CREATE ROLE, ALTER ROLE, DROP ROLE, GRANT and REVOKE.
namespace weir {
namespace {

const Role& find_role(const Database& database, const ast::Name& name) {
  const auto found = database.roles().find(name.text);
  if (found != database.roles().end()) return found->second;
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

Job<std::string> define_role(Execution& execution, const ast::DefineRole& given) {
  const std::string tag = given.is_new ? "CREATE ROLE" : "ALTER ROLE";
  std::string verifier;
  if (given.password) {
    Job<std::string> hashing = verifier_for(execution, *given.password);
    verifier = co_await hashing;
  }
  // Roles may have changed during that wait, so every check comes after it.
  Database& database = execution.database;
  const std::string& name = given.name.text;
  const Privileges& privileges = execution.session.privileges;
  privileges.require_role();
  if (given.is_new || name != privileges.principal().name || given.is_superuser || given.can_log_in)
    privileges.require_superuser(tag);
  execution.start_definition(tag);
  if (name == kEveryRole) {
    throw SqlError(sqlstate::kReservedName, "role name \"{}\" is reserved", name)
        .at(given.name.offset)
        .with_hint("In a GRANT it stands for every role.");
  }
  if (given.is_new && database.roles().contains(name)) {
    throw SqlError(sqlstate::kDuplicateObject, "role \"{}\" already exists", name)
        .at(given.name.offset)
        .with_hint("ALTER ROLE changes one.");
  }
  Role role = given.is_new ? Role() : find_role(database, given.name);
  role.is_superuser = given.is_superuser.value_or(role.is_superuser);
  role.can_log_in = given.can_log_in.value_or(role.can_log_in);
  if (given.password) role.verifier = verifier;
  // The server may be listening where anybody can reach it.
  if (name == kFirstRole && (!role.is_superuser || !role.can_log_in || given.password == ""))
    throw first_role_stays(given.name);
  database.set_role(name, role);
  if (given.is_new && !is_guarded(database.roles())) {
    execution.session.notify(
        Notice(sqlstate::kNotice,
               "root and the server's own system user can still connect as \"{}\", which has no password",
               kFirstRole)
            .with_hint("Give it one with WEIR_PASSWORD, or with ALTER ROLE."));
  }
  co_return tag;
}

std::string drop_role(Execution& execution, const ast::DropRole& drop) {
  constexpr const char* kTag = "DROP ROLE";
  Database& database = execution.database;
  execution.session.privileges.require_superuser(kTag);
  execution.start_definition(kTag);
  const std::string& name = drop.name.text;
  if (drop.if_exists && !database.roles().contains(name)) {
    execution.session.notify(Notice(sqlstate::kNotice, "role \"{}\" does not exist, skipping", name));
    return kTag;
  }
  find_role(database, drop.name);
  if (name == kFirstRole) throw first_role_stays(drop.name);
  for (const auto& [owned, object] : database.objects()) {
    if (object->grants().owner != name) continue;
    throw SqlError(sqlstate::kDependentObjects, R"(cannot drop role "{}", because it owns "{}")", name, owned)
        .at(drop.name.offset)
        .with_hint("Drop what it owns first. ALTER ROLE ... NOLOGIN only shuts it out.");
  }
  if (name == execution.session.privileges.principal().name) {
    throw SqlError(sqlstate::kObjectInUse, "current user cannot be dropped")
        .at(drop.name.offset)
        .with_hint("Connect as another superuser.");
  }
  database.set_role(name, std::nullopt);
  return kTag;
}

uint8_t bits_of(const std::vector<ast::Name>& privileges) {
  uint8_t bits = privileges.empty() ? static_cast<uint8_t>(Privilege::Any) : 0;
  for (const ast::Name& name : privileges) {
    const auto* found =
        std::ranges::find(kPrivilegeNames, name.text, [](const auto& pair) { return pair.first; });
    if (found == std::end(kPrivilegeNames)) {
      throw SqlError(sqlstate::kSyntaxError, "unrecognized privilege \"{}\"", name.text)
          .at(name.offset)
          .with_hint("They are SELECT, INSERT, UPDATE, DELETE, TRUNCATE and ALL.");
    }
    bits |= static_cast<uint8_t>(found->second);
  }
  return bits;
}

std::string run_grant(Execution& execution, const ast::Grant& grant) {
  const std::string tag = grant.revokes ? "REVOKE" : "GRANT";
  Database& database = execution.database;
  execution.start_definition(tag);
  const uint8_t bits = bits_of(grant.privileges);
  std::vector<ObjectPtr> objects;
  for (const ast::ObjectName& name : grant.objects) {
    const Object& object = *objects.emplace_back(database.object_of(*database.get(name)));
    execution.session.privileges.require_owner(object);
    require_finished(object);
  }
  for (const ast::Name& role : grant.roles) {
    if (role.text != kEveryRole) find_role(database, role);
  }
  for (const ObjectPtr& object : objects) {
    Amendments amendments = object->definition.amendments;
    for (const ast::Name& role : grant.roles) {
      uint8_t& held = amendments.grants.by_role[role.text];
      held = grant.revokes ? held & ~bits : held | bits;
      if (held == 0) amendments.grants.by_role.erase(role.text);
    }
    database.amend(*object, amendments);
  }
  return tag;
}

}  // namespace

Command plan_command(Execution& execution, const ast::DefineRole& role) {
  return {std::nullopt, define_role(execution, role)};
}

Command plan_command(Execution& execution, const ast::DropRole& drop) {
  return at_once([&] { return drop_role(execution, drop); });
}

Command plan_command(Execution& execution, const ast::Grant& grant) {
  return at_once([&] { return run_grant(execution, grant); });
}

}  // namespace weir
