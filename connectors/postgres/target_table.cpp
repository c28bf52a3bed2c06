#include "connectors/postgres/target_table.h"

#include "common/types/json_object.h"

namespace weir::postgres {
namespace {

// A trigger, a rule, a policy or a foreign key's action could tell a reinserted row from an updated one, and
// a row of a child table would move to its parent.
constexpr const char* kTableQuery = R"(
SELECT format('%s.%I', relnamespace::regnamespace, relname), relnamespace::regnamespace,
       (relkind = 'p' OR relkind = 'r' AND NOT relhassubclass) AND NOT relhasrules AND NOT relrowsecurity
       AND has_table_privilege(c.oid, 'SELECT') AND has_table_privilege(c.oid, 'INSERT')
       AND NOT EXISTS (
         SELECT FROM pg_catalog.pg_trigger g JOIN pg_catalog.pg_proc p ON p.oid = tgfoid
         WHERE (tgrelid = c.oid OR tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))
           AND NOT (tgisinternal AND proname ~ '^(RI_FKey_(check|noaction)_|unique_key_recheck)'))
FROM pg_catalog.pg_class c WHERE oid = $1::text::regclass)";

// The cast to `name` cuts a long name as the parser does.
constexpr const char* kColumnsQuery = R"(
WITH RECURSIVE types AS (
  SELECT attrelid, attnum, atttypid AS id FROM pg_catalog.pg_attribute
  WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attrelid, attnum, typbasetype FROM types JOIN pg_catalog.pg_type ON oid = id WHERE typtype = 'd')
SELECT quote_ident(attname), format_type(atttypid, atttypmod), typname, typcategory,
       EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = attrelid AND (indisunique OR indisexclusion)
               AND (attnum = ANY (indkey) OR EXISTS (
                 SELECT FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_class'::regclass
                 AND objid = indexrelid AND refobjid = attrelid AND refobjsubid = attnum))),
       NOT attnotnull AND atttypid = id AND NOT EXISTS (
         SELECT FROM pg_catalog.pg_constraint WHERE confrelid = attrelid AND attnum = ANY (confkey)),
       attgenerated = '',
       (SELECT min(place) - 1 FROM json_array_elements_text($2) WITH ORDINALITY AS g (given, place)
        WHERE given::name = attname)
FROM types JOIN pg_catalog.pg_attribute USING (attrelid, attnum) JOIN pg_catalog.pg_type t ON t.oid = id
WHERE typtype <> 'd' ORDER BY attnum)";

}  // namespace

TargetTable TargetTable::describe(Connection& connection, const std::string& table, const Schema& schema) {
  const std::vector<std::string> facts = connection.run(kTableQuery, {table});
  TargetTable target{.name = facts.at(0), .schema_name = facts.at(1), .can_reinsert = facts.at(2) == "t"};
  for (const Field& field : schema) target.written.push_back({quote_name(field.name)});
  const std::string names = json_array(schema, [](const Field& field) { return json_string(field.name); });
  for (const std::vector<std::string>& row : connection.query(kColumnsQuery, {target.name, names})) {
    const Column column{row.at(0), row.at(1), row.at(2), row.at(3), row.at(4) == "t", row.at(5) == "t"};
    if (row.at(6) == "t") target.storable.push_back(column.name);
    if (!row.at(7).empty()) target.written.at(std::stoul(row[7])) = column;
  }
  return target;
}

}  // namespace weir::postgres
