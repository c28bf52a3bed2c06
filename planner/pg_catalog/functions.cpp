#include "planner/pg_catalog/functions.h"

#include <algorithm>
#include <utility>

#include "parser/parser.h"
#include "planner/pg_catalog/relations.h"

namespace weir::pg {
namespace {

struct Definition {
  std::string_view name;
  std::string_view parameters;
  std::string_view result;
  // "catalog entry"(topic, key) is a look-up in Contents::directories.
  std::string_view body;
};

constexpr std::string_view kDefinition = R"("catalog entry"('definition', id))";
constexpr std::string_view kQuery = R"("catalog entry"('query', id::oid))";
constexpr std::string_view kComment = R"("catalog entry"('comment', id || ' 0'))";
constexpr std::string_view kIsVisible = R"("catalog entry"('is visible', id)::bool)";
constexpr std::string_view kSize = R"("catalog entry"('size', id::oid)::int8)";

constexpr Definition kDefinitions[] = {
    {"col_description", "id oid, place int4", "text", R"("catalog entry"('comment', id || ' ' || place))"},
    {"current_schemas", "implicit bool", "text[]", R"("catalog entry"('path', implicit)::text[])"},
    {"format_type", "id oid, modifier int4", "text",
     R"(CASE WHEN id IS NOT NULL THEN coalesce("catalog entry"('regtype', id), '???') END ||
        CASE WHEN modifier >= 4 AND id = 1043 THEN concat('(', modifier - 4, ')')
             WHEN modifier >= 4 AND id = 1700 THEN concat('(', (modifier - 4) / 65536, ',', (modifier - 4) % 65536, ')')
             ELSE '' END)"},
    {"has_database_privilege", "name text, privilege text", "bool",
     "name = 'weir' AND upper(privilege) IN ('CONNECT', 'CREATE', 'TEMP', 'TEMPORARY')"},
    {"has_schema_privilege", "name text, privilege text", "bool",
     R"("catalog entry"('privilege', "catalog entry"('schema', name) || ' ' || lower(trim(privilege))) IS NOT NULL)"},
    {"has_table_privilege", "id regclass, privilege text", "bool",
     R"("catalog entry"('privilege', id::oid || ' ' || lower(trim(privilege))) IS NOT NULL)"},
    {"obj_description", "id oid", "text", kComment},
    {"obj_description", "id oid, catalog text", "text", kComment},
    {"pg_database_size", "name text", "int8", R"("catalog entry"('size', name)::int8)"},
    {"pg_encoding_to_char", "id int4", "text", "CASE id WHEN 6 THEN 'UTF8' ELSE '' END"},
    {"pg_function_is_visible", "id oid", "bool", kIsVisible},
    {"pg_get_constraintdef", "id oid", "text", kDefinition},
    {"pg_get_constraintdef", "id oid, pretty bool", "text", kDefinition},
    {"pg_get_expr", "expr text, id oid", "text", "expr"},
    {"pg_get_expr", "expr text, id oid, pretty bool", "text", "expr"},
    {"pg_get_function_arguments", "id oid", "text", R"("catalog entry"('arguments', id))"},
    {"pg_get_function_result", "id oid", "text", R"("catalog entry"('result', id))"},
    {"pg_get_functiondef", "id oid", "text", kDefinition},
    {"pg_get_indexdef", "id oid", "text", kDefinition},
    {"pg_get_indexdef", "id oid, place int4, pretty bool", "text",
     R"("catalog entry"('definition', id || CASE place WHEN 0 THEN '' ELSE ' ' || place END))"},
    {"pg_get_userbyid", "id oid", "text",
     R"(coalesce("catalog entry"('role', id), 'unknown (OID=' || id || ')'))"},
    {"pg_get_viewdef", "id regclass", "text", kQuery},
    {"pg_get_viewdef", "id regclass, pretty bool", "text", kQuery},
    {"pg_has_role", "name text, privilege text", "bool",
     "name = current_user OR current_setting('is_superuser') = 'on'"},
    {"pg_my_temp_schema", "", "oid", R"(coalesce("catalog entry"('schema', 'pg_temp'), '0')::oid)"},
    {"pg_relation_size", "id regclass", "int8", kSize},
    {"pg_table_is_visible", "id oid", "bool", kIsVisible},
    {"pg_table_size", "id regclass", "int8", kSize},
    {"pg_total_relation_size", "id regclass", "int8", kSize},
    {"to_regclass", "name text", "regclass", "TRY_CAST(name AS regclass)"},
    {"to_regnamespace", "name text", "regnamespace", "TRY_CAST(name AS regnamespace)"},
    {"to_regtype", "name text", "regtype", "TRY_CAST(name AS regtype)"},

    // All of these things are in pg_catalog.
    {"pg_collation_is_visible", "id oid", "bool", "true"},
    {"pg_type_is_visible", "id oid", "bool", "true"},

    // A session is not shown the temporary schemas of others.
    {"pg_is_other_temp_schema", "id oid", "bool", "false"},

    // Weir has no comments on roles or databases, and no sequences, rules, statistics or publications.
    {"shobj_description", "id oid, catalog text", "text", "NULL"},
    {"pg_get_serial_sequence", "relation text, name text", "text", "NULL"},
    {"pg_get_ruledef", "id oid, pretty bool", "text", "NULL"},
    {"pg_get_statisticsobjdef_columns", "id oid", "text", "NULL"},
    {"pg_relation_is_publishable", "id regclass", "bool", "false"},
};

}  // namespace

bool is_function(const std::string& name) {
  return std::ranges::count(kDefinitions, name, &Definition::name) > 0;
}

std::optional<Function> find_function(const std::string& name, size_t arguments) {
  for (const Definition& definition : kDefinitions) {
    if (definition.name != name) continue;
    Schema parameters = Relation{.columns = definition.parameters}.schema();
    if (parameters.size() == arguments)
      return Function{std::move(parameters), parse_expression(definition.body),
                      type_named(definition.result).value()};
  }
  return std::nullopt;
}

}  // namespace weir::pg
