#pragma once

#include <map>
#include <memory>
#include <variant>

#include "common/columns/timeline.h"
#include "common/options/options.h"
#include "common/time/time_zone.h"
#include "planner/catalog/bindings.h"
#include "planner/catalog/grants.h"
#include "planner/catalog/relation_info.h"

namespace weir {

// The id of one running query. A replacement keeps its object's id, and gets a new one of these.
using QueryId = uint64_t;

// Something that an object's definition needs.
struct Dependency {
  static void fields(auto& self, auto&& field) {
    field(1, self.object), field(2, self.is_read), field(3, self.columns);
  }

  ObjectId object = 0;
  bool is_read = false;               // the definition itself names it to read, and not a view that it names
  std::vector<ColumnNumber> columns;  // those that it uses
};

// The session in which a definition was planned, as far as planning asked.
struct DefiningSession {
  static void fields(auto& self, auto&& field) {
    field(1, self.now), field(2, self.id), field(3, self.settings);
  }

  int64_t now = 0;
  int32_t id = 0;
  std::map<std::string, std::string> settings;
};

// Of a stream or table whose rows come from a connector.
struct SourceInfo {
  static void fields(auto& self, auto&& field) {
    field(1, self.is_live), field(2, self.completion), field(3, self.resets);
  }

  bool is_live = false;    // if not, it is a finite file or generator that each query reads for itself
  std::string completion;  // the stored expressions that make whole rows from the source's columns
  uint64_t resets = 0;     // how often ALTER has told it where to start again
};

// Of a derived stream, materialized view or sink.
struct QueryInfo {
  static void fields(auto& self, auto&& field) {
    field(1, self.id), field(2, self.plan), field(3, self.inputs), field(4, self.paused_at);
    field(5, self.has_steps), field(6, self.sink_key), field(7, self.fixes_order), field(8, self.defined_at),
        field(9, self.key);
  }

  QueryId id = 0;
  std::string plan;              // as it is stored
  std::vector<ObjectId> inputs;  // the plan's, for when it cannot be loaded
  Position defined_at = 0;       // where the log stood at its CREATE
  std::vector<size_t> key;       // columns that tell the rows of its relation apart; empty if none are known
  std::optional<Position> paused_at;
  bool has_steps = true;         // false for a sink inside the process, which has nothing to queue
  std::vector<size_t> sink_key;  // no two rows of a sink's relation may share it
  bool fixes_order = false;      // a sink sorts each step, since its plan does not
};

// Its parameters are its object's columns.
struct FunctionInfo {
  static void fields(auto& self, auto&& field) { field(1, self.result); }

  Type result;
};

struct IndexInfo {
  static void fields(auto& self, auto&& field) { field(1, self.descending); }

  std::vector<bool> descending;  // for each of its columns
};

struct RoleInfo {
  static void fields(auto& self, auto&& field) {
    field(1, self.is_superuser), field(2, self.can_log_in), field(3, self.verifier);
  }

  bool is_superuser = false;
  bool can_log_in = false;
  std::string verifier;  // of its password, as scram::Verifier spells it; empty if it has none
};

// One version of an entry of the catalog. It never changes: ALTER makes another with the same id.
struct ObjectInfo : RelationInfo {
  static void fields(auto& self, auto&& field) {
    RelationInfo::fields(self, field);
    field(32, self.version), field(33, self.schema_id), field(34, self.own_name), field(35, self.grants);
    field(36, self.comment), field(37, self.definition), field(38, self.created_at), field(39, self.zone);
    field(40, self.session), field(41, self.options), field(42, self.altered_options);
    field(43, self.dependencies), field(44, self.last_column), field(45, self.details);
    field(46, self.bindings), field(47, self.expressions), field(48, self.column_comments);
    field(49, self.is_altered), field(50, self.dropped_fields);
  }

  // Its definition, parsed. Call it only once that is final.
  const ast::Statement& statement() const;
  const ast::Create& create() const { return std::get<ast::Create>(statement().body); }
  // Its default or its formula. Null if it has neither.
  const ColumnExpression* expression_of(const ColumnInfo& column) const;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&details);
  }
  template <class T>
  T* as() {
    return std::get_if<T>(&details);
  }

  uint64_t version = 0;       // Catalog::put counts them
  ObjectId schema_id = 0;     // Catalog::kSchemas for a schema, and Catalog::kRoles for a role
  std::string own_name;       // within its schema; "f()" for a function
  bool is_temporary = false;  // it lasts no longer than its session, and is never stored
  Grants grants;
  std::string comment;

  std::string definition;  // its CREATE statement, as written
  int64_t created_at = 0;
  TimeZone zone;  // in which it was defined
  DefiningSession session;
  std::vector<Option> options;          // as in its CREATE
  std::vector<Option> altered_options;  // these take their place
  std::vector<Dependency> dependencies;
  ColumnNumber last_column = 0;  // the highest number that a column has had

  std::variant<std::monostate, SourceInfo, QueryInfo, FunctionInfo, IndexInfo, RoleInfo> details;

  Bindings bindings;  // of the names in a query or in a function's body
  std::map<ColumnNumber, ColumnExpression> expressions;
  std::map<ColumnNumber, std::string> column_comments;
  bool is_altered = false;  // the columns or the watermark that `definition` gives it have been changed
  // Dropped columns that its connector read. Their fields keep their places in lines that have no header.
  std::vector<ColumnInfo> dropped_fields;
  Parsed<ast::Statement> parsed;
};

using InfoPtr = std::shared_ptr<const ObjectInfo>;

}  // namespace weir
