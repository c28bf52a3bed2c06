#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/options/options.h"
#include "parser/ast.h"

namespace weir::ast {

enum class ObjectKind : uint8_t {
  Stream,
  Table,
  View,
  MaterializedView,
  Sink,
  Function,
  Index,
  Schema,
  Role
};

struct ColumnDefinition {
  Name name;
  Type type;
  bool not_null = false;
  ExprPtr default_value;
  ExprPtr computed;        // name type AS (expr)
  std::string metadata;    // name type METADATA FROM 'this'
  std::string value_text;  // the default or the formula, as written
};

// WATERMARK FOR column AS expr
struct Watermark {
  Name column;
  ExprPtr expr;
};

// Where a query given AS PLAN came from. The offsets in it are kFirstNode plus the places of the plan's
// nodes.
struct PlanSource {
  static constexpr SourceOffset kFirstNode = SourceOffset{1} << 31;

  // Makes an error at one of them name the node, and point at the plan.
  void locate(SqlError& error) const;

  SourceOffset offset = 0;
  std::vector<std::string> node_ids;
};

// LIKE source, among the columns of a stream or table.
struct Like {
  ObjectName source;
  size_t place = 0;  // how many declared columns come before it
  bool with_defaults = false;
  bool with_formulas = false;
  bool with_key = false;
  bool with_comments = false;
  bool with_watermark = true;
};

// A stream or table has columns; a derived stream, view or sink has a query.
struct Create {
  ObjectKind kind = ObjectKind::Stream;
  ObjectName name;
  bool or_replace = false;
  bool if_not_exists = false;
  bool is_temporary = false;
  std::vector<ColumnDefinition> columns;
  std::vector<Name> primary_key;  // from a column's constraint or the table's
  std::optional<Watermark> watermark;
  std::vector<Name> column_aliases;  // CREATE VIEW v (a, b) AS ...
  std::vector<Option> options;
  QueryPtr query;
  std::string query_text;  // what follows AS
  bool with_data = true;   // of CREATE TABLE AS
  PlanSource plan;
  std::vector<Like> likes;
};

struct CreateSchema {
  Name name;
  bool if_not_exists = false;
  Name owner;  // AUTHORIZATION
};

// COMMENT ON an object, or on one of its columns. A function goes by its `function_name` here and in Alter.
struct Comment {
  ObjectKind kind = ObjectKind::Table;
  ObjectName name;
  std::optional<Name> column;
  std::string text;  // empty for NULL
};

struct CreateIndex {
  ObjectName name;
  bool if_not_exists = false;
  bool is_named = true;  // or else `name` is made up from its table's and its columns'
  ObjectName target;
  std::vector<Name> columns;
  std::vector<bool> descending;
};

// A function goes by its `function_name`, and an argument list after that is ignored.
struct Drop {
  ObjectKind kind = ObjectKind::Stream;
  std::vector<ObjectName> names;
  bool if_exists = false;
  bool cascade = false;
};

// ALTER STREAM and its kin, and PAUSE and RESUME.
struct Alter {
  struct SetOptions {
    std::vector<Option> options;
  };
  struct Pause {
    bool resumes = false;
  };
  struct Rename {
    Name to;
  };
  struct SetSchema {
    Name schema;
  };
  struct RenameColumn {
    Name column;
    Name to;
  };
  struct AddColumn {
    ColumnDefinition column;
    bool if_not_exists = false;
  };
  struct DropColumn {
    Name column;
    bool if_exists = false;
    bool cascade = false;
  };
  struct SetColumnType {
    Name column;
    Type type;
  };
  using Action = std::variant<SetOptions, Pause, Rename, SetSchema, RenameColumn, AddColumn, DropColumn,
                              SetColumnType, Watermark>;

  std::optional<ObjectKind> kind;  // none for PAUSE and RESUME
  ObjectName name;
  bool if_exists = false;
  std::vector<Action> actions;
};

struct CreateFunction {
  ObjectName name;
  bool or_replace = false;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> parameters;
  Type result;
  ExprPtr body;
};

struct Assignment {
  Name column;
  ExprPtr value;
};

struct OnConflict {
  std::vector<Name> columns;
  std::vector<Assignment> assignments;  // none for DO NOTHING
  ExprPtr where;
  SourceOffset offset = 0;
};

struct Insert {
  ObjectName target;
  Name alias;
  std::vector<Name> columns;
  QueryPtr source;  // DEFAULT VALUES is a Values with one empty row
  std::optional<OnConflict> on_conflict;
  std::vector<SelectItem> returning;
};

struct Update {
  ObjectName target;
  Name alias;
  std::vector<Assignment> assignments;
  ExprPtr where;
  std::vector<SelectItem> returning;
};

struct Delete {
  ObjectName target;
  Name alias;
  ExprPtr where;
  std::vector<SelectItem> returning;
};

struct Truncate {
  std::vector<ObjectName> targets;
};

// ADVANCE STREAM s TO time
struct Advance {
  ObjectName stream;
  ExprPtr time;
};

struct Subscribe {
  std::variant<ObjectName, QueryPtr> source;
  bool from_start = false;
  ExprPtr after;
  bool until_now = false;
};

// In both directions the old option syntax (CSV HEADER, DELIMITER AS ...) becomes the new.
struct CopyFrom {
  ObjectName target;
  std::vector<Name> columns;
  std::optional<Name> path;  // or else STDIN
  std::vector<Option> options;
};

// Always to STDOUT. COPY name (columns) TO becomes the query that selects them.
struct CopyTo {
  std::variant<QueryPtr, Subscribe> source;
  std::vector<Option> options;
};

struct Explain {
  std::variant<ObjectName, QueryPtr> subject;
  bool analyzes = false;
  std::vector<Option> options;
};

// SHOW STREAMS | TABLES | VIEWS | SINKS; View also stands for materialized views.
struct ShowObjects {
  ObjectKind kind = ObjectKind::Stream;
};

struct ShowCreate {
  ObjectName name;
  std::optional<ObjectKind> kind;  // only if it is Function or Schema, whose names are apart from the others
};

struct Describe {
  ObjectName name;
};

// Settings are named in lower case: TIME ZONE is "timezone", TRANSACTION ISOLATION LEVEL is
// "transaction_isolation", and ALL is "all".
struct ShowSetting {
  Name name;
};

// SET and RESET. A list of values is joined by ", ".
struct Set {
  Name name;
  std::optional<std::string> value;  // none for RESET and DEFAULT
  bool local = false;
};

struct AlterSystem {
  Set setting;
};

// CHECKPOINT, or BACKUP TO a folder.
struct Checkpoint {
  std::optional<Name> backup;
};

// CREATE ROLE and ALTER ROLE.
struct DefineRole {
  Name name;
  bool is_new = false;
  std::optional<bool> is_superuser;
  std::optional<bool> can_log_in;
  std::optional<std::string> password;  // empty for NULL
  Name renamed_to;
};

struct DropRole {
  Name name;
  bool if_exists = false;
};

// GRANT and REVOKE.
struct Grant {
  bool revokes = false;
  std::vector<Name> privileges;  // none for ALL
  bool is_on_schemas = false;
  std::vector<ObjectName> objects;
  std::vector<Name> roles;
};

struct Transaction {
  // SetMode is SET TRANSACTION, and SetDefaultMode is SET SESSION CHARACTERISTICS AS TRANSACTION.
  enum class Kind : uint8_t {
    Begin,
    Commit,
    Rollback,
    Savepoint,
    Release,
    RollbackTo,
    SetMode,
    SetDefaultMode
  };

  Kind kind = Kind::Begin;
  Name savepoint;
  std::optional<bool> read_only;
  Name isolation;  // such as "read committed"
};

struct Declare {
  Name cursor;
  bool with_hold = false;
  std::variant<QueryPtr, Subscribe> source;
};

struct Fetch {
  Name cursor;
  std::optional<int64_t> count;  // none for ALL
  bool discard = false;          // MOVE
  std::vector<Option> options;
};

// CLOSE, DEALLOCATE, DISCARD and UNLISTEN: a session lets go of something.
struct Release {
  // Nothing is what Weir never holds: DISCARD PLANS | SEQUENCES, and UNLISTEN.
  enum class Kind : uint8_t { Cursor, PreparedStatement, TemporaryObjects, Everything, Nothing };

  Kind kind = Kind::Nothing;
  Name name;        // empty for ALL
  std::string tag;  // PostgreSQL's command tag, such as "CLOSE CURSOR ALL"
};

struct Statement {
  std::variant<QueryPtr, Create, Drop, Insert, Update, Delete, Truncate, Advance, Subscribe, CopyFrom, CopyTo,
               Explain, ShowObjects, ShowCreate, Describe, ShowSetting, Set, Transaction, Declare, Fetch,
               Release, CreateFunction, AlterSystem, Alter, Checkpoint, DefineRole, DropRole, Grant,
               CreateIndex, CreateSchema, Comment>
      body;
  std::string text;  // of a CREATE only: as written, without the semicolon
  SourceOffset offset = 0;
};

}  // namespace weir::ast

namespace weir {

// "f()", which no table or stream is likely to be called.
inline std::string function_name(const std::string& name) { return name + "()"; }

}  // namespace weir
