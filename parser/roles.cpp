// CREATE ROLE, ALTER ROLE, GRANT and REVOKE.

#include "parser/syntax_error.h"
#include "parser/tree.h"

namespace weir::parsing {
namespace {

void set_option(ast::DefineRole& role, Grammar::RoleOptionContext* context) {
  const ast::Name word = build_name(context->identifier());
  const bool has_value = context->STRING() || context->NULL_();
  if (word.text == "password" && has_value) {
    role.password = context->STRING() ? build_string(context->STRING()->getSymbol()) : "";
  } else if ((word.text == "superuser" || word.text == "nosuperuser") && !has_value) {
    role.is_superuser = word.text == "superuser";
  } else if ((word.text == "login" || word.text == "nologin") && !has_value) {
    role.can_log_in = word.text == "login";
  } else if (word.text != "encrypted" || has_value) {
    throw misshapen(fmt::format("invalid role option \"{}\"", word.text), word.offset,
                    "The options are [NO]SUPERUSER, [NO]LOGIN and PASSWORD '...'.");
  }
}

}  // namespace

ast::DefineRole build_define_role(Grammar::DefineRoleContext* context) {
  ast::DefineRole role{.name = build_name(context->name),
                       .is_new = context->CREATE() != nullptr,
                       .renamed_to = build_name(context->target)};
  if (role.is_new && context->USER()) role.can_log_in = true;
  for (auto* option : context->roleOption()) set_option(role, option);
  return role;
}

ast::Grant build_grant(Grammar::GrantContext* context) {
  ast::Grant grant{.revokes = context->REVOKE() != nullptr, .is_on_schemas = context->SCHEMA() != nullptr};
  for (auto* name : context->objectName())
    grant.objects.push_back(
        build_name_of(grant.is_on_schemas ? ast::ObjectKind::Schema : ast::ObjectKind::Table, name));
  if (auto* wrong = grant.revokes ? context->TO() : context->FROM())
    throw misshapen("wrong word before the role", offset_of(wrong),
                    "Write GRANT ... TO, or REVOKE ... FROM.");
  for (auto* privilege : context->label()) grant.privileges.push_back(build_name(privilege));
  for (auto* role : context->identifier()) grant.roles.push_back(build_name(role));
  return grant;
}

}  // namespace weir::parsing
