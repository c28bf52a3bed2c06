#include "planner/pg_catalog/relations.h"

#include <algorithm>
#include <sstream>

#include "common/encoding/text_form.h"

namespace weir::pg {
namespace {

// A name that ends in () is read in FROM as a function.
constexpr Relation kRelations[] = {
    {1259, "pg_class",
     "oid oid, relname text, relnamespace oid, reltype oid 0, reloftype oid 0, relowner oid 10, relam "
     "oid 0, relfilenode oid 0, reltablespace oid 0, relpages int4 0, reltuples float4 -1, relallvisible "
     "int4 0, reltoastrelid oid 0, relhasindex bool f, relisshared bool f, relpersistence text p, "
     "relkind text, relnatts int2, relchecks int2 0, relhasrules bool f, relhastriggers bool f, "
     "relhassubclass bool f, relrowsecurity bool f, relforcerowsecurity bool f, relispopulated bool t, "
     "relreplident text d, relispartition bool f, relacl text[], reloptions text[], relpartbound text"},
    {1249, "pg_attribute",
     "attrelid oid, attname text, atttypid oid, attstattarget int4 -1, attlen int2, attnum int2, "
     "attndims int4 0, atttypmod int4, attstorage text p, attcompression text '', attnotnull bool f, "
     "atthasdef bool f, atthasmissing bool f, attidentity text '', attgenerated text '', attisdropped "
     "bool f, attislocal bool t, attinhcount int4 0, attcollation oid 0, attacl text[], attoptions "
     "text[], attfdwoptions text[]"},
    {2604, "pg_attrdef", "oid oid 0, adrelid oid, adnum int2, adbin text"},
    {2610, "pg_index",
     "indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool f, "
     "indnullsnotdistinct bool f, indisprimary bool f, indisexclusion bool f, indimmediate bool t, "
     "indisclustered bool f, indisvalid bool t, indisready bool t, indislive bool t, indisreplident bool "
     "f, indkey int2vector, indcollation oidvector, indclass oidvector, indoption int2vector, indexprs "
     "text, indpred text"},
    {2606, "pg_constraint",
     "oid oid, conname text, connamespace oid, contype text, condeferrable bool f, condeferred bool f, "
     "convalidated bool t, conrelid oid, contypid oid 0, conindid oid, conparentid oid 0, confrelid oid "
     "0, confupdtype text '', confdeltype text '', confmatchtype text '', conislocal bool t, coninhcount "
     "int4 0, connoinherit bool t, conkey int2[], confkey int2[], conbin text"},
    {2615, "pg_namespace", "oid oid, nspname text, nspowner oid 10, nspacl text[]"},
    {1247, "pg_type",
     "oid oid, typname text, typnamespace oid 11, typowner oid 10, typlen int2 -1, typtype text b, "
     "typcategory text, typisdefined bool t, typdelim text, typrelid oid 0, typelem oid 0, typarray oid "
     "0, typinput regproc 0, typnotnull bool f, typbasetype oid 0, typtypmod int4 -1, typndims int4 0, "
     "typcollation oid 0, typdefault text"},
    {1255, "pg_proc",
     "oid oid, proname text, pronamespace oid, proowner oid, prokind text f, proretset bool f, pronargs "
     "int2, prorettype oid, proargtypes oidvector, proallargtypes oid[], proargmodes text[], proargnames "
     "text[], prosrc text"},
    {1262, "pg_database",
     "oid oid 5, datname text weir, datdba oid 10, encoding int4 6, datlocprovider text c, datistemplate "
     "bool f, datallowconn bool t, datconnlimit int4 -1, dattablespace oid 1663, datcollate text C, "
     "datctype text C, daticulocale text, datacl text[]"},
    {1260, "pg_roles",
     "rolname text, rolsuper bool, rolinherit bool t, rolcreaterole bool f, rolcreatedb bool f, "
     "rolcanlogin bool, rolreplication bool f, rolconnlimit int4 -1, rolvaliduntil timestamptz, "
     "rolbypassrls bool f, rolconfig text[], oid oid"},
    {2609, "pg_description", "objoid oid, classoid oid, objsubid int4, description text"},
    {2601, "pg_am", "oid oid, amname text, amtype text"},
    {1213, "pg_tablespace",
     "oid oid 1663, spcname text pg_default, spcowner oid 10, spcacl text[], spcoptions text[]"},
    {12001, "pg_settings", "name text, setting text, unit text, short_desc text"},
    {12002, "pg_get_keywords()", "word text, catcode text R, catdesc text reserved"},

    // Weir has none of these things.
    {1261, "pg_auth_members", "roleid oid, member oid, grantor oid, admin_option bool"},
    {12003, "pg_available_extensions()", "name text, default_version text, comment text"},
    {3456, "pg_collation", "oid oid, collname text, collnamespace oid"},
    {2608, "pg_depend",
     "classid oid, objid oid, objsubid int4, refclassid oid, refobjid oid, refobjsubid int4, deptype "
     "text"},
    {3501, "pg_enum", "oid oid, enumtypid oid, enumsortorder float4, enumlabel text"},
    {3079, "pg_extension", "oid oid, extname text, extowner oid, extnamespace oid, extversion text"},
    {2611, "pg_inherits", "inhrelid oid, inhparent oid, inhseqno int4, inhdetachpending bool"},
    {2616, "pg_opclass", "oid oid, opcname text, opcmethod oid, opcnamespace oid, opcdefault bool"},
    {3256, "pg_policy",
     "oid oid, polname text, polrelid oid, polcmd text, polpermissive bool, polroles oid[], polqual "
     "text, polwithcheck text"},
    {6104, "pg_publication", "oid oid, pubname text, pubowner oid, puballtables bool"},
    {6237, "pg_publication_namespace", "oid oid, pnpubid oid, pnnspid oid"},
    {6106, "pg_publication_rel", "oid oid, prpubid oid, prrelid oid, prqual text, prattrs int2vector"},
    {3541, "pg_range", "rngtypid oid, rngsubtype oid, rngmultitypid oid"},
    {2618, "pg_rewrite", "oid oid, rulename text, ev_class oid, ev_type text, ev_enabled text"},
    {2224, "pg_sequence",
     "seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8, seqcache "
     "int8, seqcycle bool"},
    {2396, "pg_shdescription", "objoid oid, classoid oid, description text"},
    {3381, "pg_statistic_ext",
     "oid oid, stxrelid oid, stxname text, stxnamespace oid, stxstattarget int4, stxkeys int2vector, "
     "stxkind text[]"},
    {2620, "pg_trigger", "oid oid, tgrelid oid, tgname text, tgenabled text, tgisinternal bool"},

    {12010, "pg_tables", "schemaname text, tablename text, tableowner text, tablespace text, hasindexes bool",
     "SELECT nspname, relname, pg_get_userbyid(relowner), NULL, relhasindex FROM pg_catalog.pg_class c "
     "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind = 'r'"},
    {12011, "pg_views", "schemaname text, viewname text, viewowner text, definition text",
     "SELECT nspname, relname, pg_get_userbyid(relowner), pg_get_viewdef(c.oid) FROM pg_catalog.pg_class "
     "c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind = 'v'"},
    {12012, "pg_matviews",
     "schemaname text, matviewname text, matviewowner text, ispopulated bool, definition text",
     "SELECT nspname, relname, pg_get_userbyid(relowner), true, pg_get_viewdef(c.oid) FROM "
     "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind = 'm'"},
    {12013, "pg_indexes", "schemaname text, tablename text, indexname text, tablespace text, indexdef text",
     "SELECT nspname, t.relname, i.relname, NULL, pg_get_indexdef(i.oid) FROM pg_catalog.pg_index JOIN "
     "pg_catalog.pg_class t ON t.oid = indrelid JOIN pg_catalog.pg_class i ON i.oid = indexrelid JOIN "
     "pg_catalog.pg_namespace n ON n.oid = t.relnamespace"},
    {12014, "pg_user", "usename text, usesysid oid, usecreatedb bool, usesuper bool",
     "SELECT rolname, oid, rolcreatedb, rolsuper FROM pg_catalog.pg_roles WHERE rolcanlogin"},
    {12020, "schemata", "catalog_name text, schema_name text, schema_owner text",
     "SELECT 'weir', nspname, pg_get_userbyid(nspowner) FROM pg_catalog.pg_namespace", "information_schema"},
    {12021, "tables",
     "table_catalog text, table_schema text, table_name text, table_type text, is_insertable_into text",
     "SELECT 'weir', nspname, relname, CASE WHEN relkind = 'r' AND relpersistence = 't' THEN 'LOCAL "
     "TEMPORARY' WHEN relkind = 'r' THEN 'BASE TABLE' ELSE 'VIEW' END, CASE "
     "WHEN relkind = 'r' AND nspname NOT IN ('pg_catalog', 'information_schema') THEN 'YES' ELSE 'NO' END "
     "FROM pg_catalog.pg_class c JOIN "
     "pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind <> 'i'",
     "information_schema"},
    {12022, "views", "table_catalog text, table_schema text, table_name text, view_definition text",
     "SELECT 'weir', nspname, relname, pg_get_viewdef(c.oid) FROM pg_catalog.pg_class c JOIN "
     "pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('v', 'm')",
     "information_schema"},
    {12023, "columns",
     "table_catalog text, table_schema text, table_name text, column_name text, ordinal_position int4, "
     "column_default text, is_nullable text, data_type text, character_maximum_length int4, "
     "numeric_precision int4, numeric_scale int4, datetime_precision int4, collation_name text, "
     "udt_catalog text, udt_schema text, udt_name text, is_identity text, is_generated text, "
     "generation_expression text",
     "SELECT 'weir', nspname, relname, attname, attnum, CASE attgenerated WHEN '' THEN adbin END, CASE "
     "WHEN attnotnull THEN 'NO' ELSE 'YES' END, CASE typcategory WHEN 'A' THEN 'ARRAY' ELSE "
     "format_type(atttypid, NULL) END, CASE typname WHEN 'varchar' THEN nullif(atttypmod, -1) - 4 END, "
     "CASE typname WHEN 'int2' THEN 16 WHEN 'int4' THEN 32 WHEN 'int8' THEN 64 WHEN 'float4' THEN 24 "
     "WHEN 'float8' THEN 53 WHEN 'numeric' THEN (nullif(atttypmod, -1) - 4) / 65536 END, CASE WHEN "
     "typname IN ('int2', 'int4', 'int8') THEN 0 WHEN typname = 'numeric' THEN (nullif(atttypmod, -1) - "
     "4) % 65536 END, CASE WHEN typname = 'date' THEN 0 WHEN typcategory IN ('D', 'T') THEN 6 END, NULL, "
     "'weir', 'pg_catalog', typname, 'NO', CASE attgenerated WHEN '' THEN 'NEVER' ELSE 'ALWAYS' END, "
     "CASE WHEN attgenerated <> '' THEN adbin END FROM pg_catalog.pg_class c JOIN "
     "pg_catalog.pg_namespace n ON n.oid = relnamespace JOIN pg_catalog.pg_attribute ON attrelid = c.oid "
     "JOIN pg_catalog.pg_type t ON t.oid = atttypid LEFT JOIN pg_catalog.pg_attrdef ON adrelid = "
     "attrelid AND adnum = attnum WHERE relkind <> 'i'",
     "information_schema"},
    {12024, "table_constraints",
     "constraint_catalog text, constraint_schema text, constraint_name text, table_catalog text, "
     "table_schema text, table_name text, constraint_type text",
     "SELECT 'weir', nspname, conname, 'weir', nspname, relname, 'PRIMARY KEY' FROM "
     "pg_catalog.pg_constraint k JOIN pg_catalog.pg_class c ON c.oid = conrelid JOIN pg_catalog.pg_namespace "
     "n ON n.oid = relnamespace",
     "information_schema"},
    {12026, "routines",
     "routine_catalog text, routine_schema text, routine_name text, routine_type text, data_type text",
     "SELECT 'weir', nspname, proname, 'FUNCTION', format_type(prorettype, NULL) FROM pg_catalog.pg_proc "
     "JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace",
     "information_schema"},
    {12027, "referential_constraints",
     "constraint_catalog text, constraint_schema text, constraint_name text, unique_constraint_catalog text, "
     "unique_constraint_schema text, unique_constraint_name text, update_rule text, delete_rule text",
     "", "information_schema"},
    {12028, "sequences", "sequence_catalog text, sequence_schema text, sequence_name text", "",
     "information_schema"},
    {12029, "constraint_column_usage",
     "table_catalog text, table_schema text, table_name text, column_name text, constraint_catalog text, "
     "constraint_schema text, constraint_name text",
     "SELECT table_catalog, table_schema, table_name, column_name, constraint_catalog, constraint_schema, "
     "constraint_name FROM information_schema.key_column_usage",
     "information_schema"},
    {12025, "key_column_usage",
     "constraint_catalog text, constraint_schema text, constraint_name text, table_catalog text, "
     "table_schema text, table_name text, column_name text, ordinal_position int4",
     "SELECT 'weir', nspname, conname, 'weir', nspname, relname, attname, array_position(conkey, "
     "attnum) FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class c ON c.oid = conrelid JOIN "
     "pg_catalog.pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey) JOIN pg_catalog.pg_namespace "
     "n ON n.oid = relnamespace",
     "information_schema"},
};

struct ColumnSpec {
  Field field;
  std::optional<std::string> usual;
};

std::vector<ColumnSpec> read_specs(std::string_view list) {
  std::vector<ColumnSpec> specs;
  std::istringstream items{std::string(list)};
  for (std::string item; std::getline(items, item, ',');) {
    std::string name;
    std::string type;
    std::string usual;
    std::istringstream(item) >> name >> type >> usual;
    specs.push_back({{name, type_named(type).value()}});
    if (!usual.empty()) specs.back().usual = usual == "''" ? "" : usual;
  }
  return specs;
}

}  // namespace

Schema Relation::schema() const {
  Schema fields;
  for (ColumnSpec& spec : read_specs(columns)) fields.push_back(std::move(spec.field));
  return fields;
}

Rows Relation::rows(const Contents& contents) const {
  const auto found = contents.relations.find(name);
  const auto records = found == contents.relations.end() ? std::span<const Record>() : found->second;
  const TimeZone utc;
  Rows result{.count = records.size()};
  for (const auto& [field, usual] : read_specs(columns)) {
    Column column(field.type, records.size());
    for (size_t row = 0; row < records.size(); ++row) {
      const auto given = std::ranges::find(records[row], field.name, &Record::value_type::first);
      if (given != records[row].end()) {
        parse_into(given->second, utc, column, row);
      } else if (usual) {
        parse_into(*usual, utc, column, row);
      } else {
        column.set_null(row);
      }
    }
    result.columns.push_back(share(std::move(column)));
  }
  return result;
}

std::span<const Relation> relations() { return kRelations; }

const Relation* find_relation(std::string_view schema, std::string_view name) {
  const auto* found = std::ranges::find_if(kRelations, [&](const Relation& relation) {
    return relation.name == name && relation.schema_name == (schema.empty() ? "pg_catalog" : schema);
  });
  return found == std::end(kRelations) ? nullptr : found;
}

}  // namespace weir::pg
