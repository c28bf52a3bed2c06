#include "sqlshell/statement_help.h"

#include <fmt/core.h>

#include "common/strings.h"
#include "sqlshell/input/system.h"

namespace weir::shell {
namespace {

struct Topic {
  std::string_view name;
  std::string_view purpose;
  std::string_view syntax;
};

constexpr Topic kTopics[] = {
    {"ADVANCE", "Promises that no earlier row will come, and so closes windows.",
     "ADVANCE STREAM name TO time"},
    {"ALTER", "Changes an object while it runs.",
     "ALTER { STREAM | TABLE } name action, ...\n"
     "  ADD COLUMN [IF NOT EXISTS] column type [NOT NULL] [DEFAULT value]\n"
     "  DROP COLUMN [IF EXISTS] column [CASCADE]\n"
     "  ALTER COLUMN column TYPE type\n"
     "ALTER STREAM name SET WATERMARK FOR column AS column - INTERVAL '5' SECOND\n"
     "ALTER kind name { RENAME TO name | RENAME COLUMN column TO name | SET SCHEMA schema }\n"
     "ALTER { STREAM | TABLE | MATERIALIZED VIEW | SINK } name { SET (option = value, ...) | PAUSE | RESUME "
     "}"},
    {"ALTER SYSTEM", "Changes a setting of the server, at once and for good.",
     "ALTER SYSTEM { SET name = value | RESET name | RESET ALL }"},
    {"BACKUP", "Writes a copy of the data folder while the server runs.", "BACKUP TO 'folder'"},
    {"BEGIN", "Starts a transaction, whose writes and definitions apply together.",
     "BEGIN; ...; [SAVEPOINT name; ...; ROLLBACK TO name;] { COMMIT | ROLLBACK }"},
    {"CHECKPOINT", "Saves all state now.", "CHECKPOINT"},
    {"COMMENT", "Describes an object, for people and tools.",
     "COMMENT ON { kind name | COLUMN name.column } IS { 'text' | NULL }"},
    {"COPY", "Moves rows in bulk.",
     "COPY name [(column, ...)] FROM { STDIN | 'file' } [WITH (FORMAT csv, HEADER, ...)]\n"
     "COPY { name | (query) | (SUBSCRIBE ...) } TO STDOUT [WITH (...)]"},
    {"CREATE FUNCTION", "Names an expression.",
     "CREATE [OR REPLACE] FUNCTION name(parameter type, ...) RETURNS type RETURN expression"},
    {"CREATE INDEX", "Lists an index for tools that expect one. No query uses it.",
     "CREATE INDEX [[IF NOT EXISTS] name] ON table (column [DESC], ...)"},
    {"CREATE MATERIALIZED VIEW", "Starts a continuous query, and keeps its result.",
     "CREATE [OR REPLACE] MATERIALIZED VIEW [IF NOT EXISTS] name [WITH (option = value, ...)]\n"
     "  AS { query | PLAN 'json' }"},
    {"CREATE ROLE", "Adds a user.", "{ CREATE | ALTER } ROLE name [SUPERUSER] [LOGIN] [PASSWORD 'text']"},
    {"CREATE SCHEMA", "Makes a place for objects, whose names are then schema.name.",
     "CREATE SCHEMA [IF NOT EXISTS] name [AUTHORIZATION role]"},
    {"CREATE SINK", "Writes a continuous query's result to the outside.",
     "CREATE [OR REPLACE] SINK name WITH (connector = 'kafka', ...) AS query"},
    {"CREATE STREAM", "Makes a stream: rows that only ever come.",
     "CREATE STREAM [IF NOT EXISTS] name (\n"
     "  column type [NOT NULL] [DEFAULT value | AS (expression) | METADATA FROM 'part'], ...\n"
     "  [, WATERMARK FOR column AS column - INTERVAL '5' SECOND]) [WITH (option = value, ...)]\n"
     "CREATE [OR REPLACE] STREAM name AS query\n"
     "\n"
     "type: BOOLEAN, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE PRECISION, NUMERIC(p, s), TEXT,\n"
     "      VARCHAR, BYTEA, DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, JSONB, or an array such as TEXT[]"},
    {"CREATE TABLE", "Makes a table: rows that can change.",
     "CREATE TABLE [IF NOT EXISTS] name (column type [PRIMARY KEY] [NOT NULL], ...) [WITH (connector = "
     "...)]\n"
     "CREATE [TEMPORARY] TABLE name { (LIKE other [INCLUDING ALL]) | AS query [WITH NO DATA] }"},
    {"CREATE VIEW", "Names a query, and runs nothing.", "CREATE [OR REPLACE] [TEMPORARY] VIEW name AS query"},
    {"DECLARE", "Opens a cursor, to be read a little at a time.",
     "DECLARE name CURSOR FOR { query | SUBSCRIBE ... }\n"
     "FETCH [count | ALL] FROM name\n"
     "CLOSE name"},
    {"DELETE", "Removes rows of a table.",
     "DELETE FROM table [WHERE condition] [RETURNING ...]\n"
     "TRUNCATE table"},
    {"DESCRIBE", "Lists an object's columns.", "DESCRIBE name"},
    {"DROP", "Removes an object.",
     "DROP { STREAM | TABLE | [MATERIALIZED] VIEW | SINK | FUNCTION | INDEX | SCHEMA | ROLE } [IF EXISTS] "
     "name "
     "[CASCADE]"},
    {"EXPLAIN", "Shows operators, queues and synopses.",
     "EXPLAIN [ANALYZE] [(FORMAT { json | dot })] { query | name }"},
    {"GRANT", "Lets a role read or write.",
     "GRANT { SELECT | INSERT | ALL } ON name TO role\n"
     "REVOKE { SELECT | INSERT | ALL } ON name FROM role\n"
     "GRANT { USAGE | CREATE | ALL } ON SCHEMA name TO role"},
    {"INSERT", "Adds rows to a stream or table.",
     "INSERT INTO name [(column, ...)] { VALUES (...), ... | query }\n"
     "  [ON CONFLICT [(column, ...)] DO { NOTHING | UPDATE SET ... }] [RETURNING ...]"},
    {"PAUSE", "Stops a continuous query for a while. Its input waits.", "{ PAUSE | RESUME } name"},
    {"SELECT", "Asks a question once, or inside CREATE or SUBSCRIBE for ever.",
     "[WITH name AS (query), ...]\n"
     "SELECT [DISTINCT | ISTREAM | DSTREAM | RSTREAM] expression [AS name], ...\n"
     "FROM name [window] [[LEFT | RIGHT | FULL] JOIN name [window] ON condition]\n"
     "[WHERE condition] [GROUP BY ...] [HAVING condition] [QUALIFY condition]\n"
     "[{ UNION [ALL] | EXCEPT | INTERSECT } query] [ORDER BY ... [DESC]] [LIMIT count]\n"
     "\n"
     "window, with its brackets:\n"
     "  [ROWS 10]  [RANGE 5 MINUTES]  [PARTITION BY key ROWS 1]  [NOW]\n"
     "  [TUMBLE 1 MINUTE]  [SESSION 30 SECONDS]"},
    {"SET", "Changes a setting of this session.",
     "SET name = value\n"
     "RESET name"},
    {"SHOW", "Lists objects or settings.",
     "SHOW { STREAMS | TABLES | VIEWS | SINKS | CREATE name | setting | ALL }"},
    {"SUBSCRIBE", "Follows changes as they happen.",
     "SUBSCRIBE { name | (query) } [FROM START | AFTER position] [UNTIL NOW]"},
    {"UPDATE", "Changes rows of a table.",
     "UPDATE table SET column = value, ... [WHERE condition] [RETURNING ...]"},
};

bool mentions(const Topic& topic, const std::string& words) {
  return topic.syntax.find(words + ' ') != std::string_view::npos;
}

}  // namespace

std::string statement_help(std::string_view words) {
  const std::string wanted = ascii_upper(words);
  std::string text;
  std::string related;
  for (const Topic& topic : kTopics) {
    const std::string whole = fmt::format("{}: {}\n\n{}\n\n", topic.name, topic.purpose, topic.syntax);
    if (wanted.empty()) {
      text += fmt::format("  {:26}{}\n", topic.name, topic.purpose);
    } else if (topic.name.starts_with(wanted)) {
      text += whole;
    } else if (mentions(topic, wanted)) {
      related += whole;
    }
  }
  if (text.empty() && related.empty())
    throw CommandError(fmt::format("there is no help for \"{}\"; \\h lists the statements", words));
  return text.empty() ? related : text;
}

std::set<std::string> keywords() {
  constexpr const char* kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::set<std::string> words{"AND",    "BETWEEN", "CASE", "ELSE", "END",
                              "FILTER", "LIKE",    "OVER", "THEN", "WHEN"};
  for (const Topic& topic : kTopics) {
    for (size_t start = topic.syntax.find_first_of(kCapitals); start != std::string_view::npos;) {
      const size_t end = topic.syntax.find_first_not_of(kCapitals, start);
      words.emplace(topic.syntax.substr(start, end - start));
      start = topic.syntax.find_first_of(kCapitals, end);
    }
  }
  return words;
}

}  // namespace weir::shell
