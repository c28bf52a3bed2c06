#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/time/time_zone.h"
#include "common/types/types.h"
#include "parser/statement.h"

namespace weir {

using ast::ObjectKind;

// "stream", "materialized view" and so on.
std::string_view kind_name(ObjectKind kind);

// Where the times of an object's steps come from.
struct TimeDomain {
  enum class Origin : uint8_t { Commits, Arrival, Event };
  bool operator==(const TimeDomain&) const = default;

  Origin origin = Origin::Commits;
  Type type = TypeId::TimestampTz;
};

// From `least` to `most` ticks, both included.
struct TickRange {
  bool is_exact() const { return least == most; }
  bool operator==(const TickRange&) const = default;

  int64_t least = 0;
  int64_t most = 0;
};

struct ColumnInfo {
  std::string name;
  Type type;
  bool hidden = false;  // not in *
  bool not_null = false;
  ast::ExprPtr default_value;
  ast::ExprPtr computed;
  std::optional<TickRange> time_offset;  // its value less its row's time, if that is known
  uint64_t added_at = 0;   // the log's position; a query that was defined before does not see it
  std::string metadata;    // the part of a message, other than its value, that it comes from
  std::string value_text;  // its default or its formula, as written
};

// What the planner knows of a stream, table, view, sink, function or index. It never changes.
struct ObjectInfo {
  // The columns that are not hidden, which come first.
  Schema schema() const;
  // Throws if there is no such visible column.
  size_t ordinal_of(const ast::Name& column) const;
  // Whether clients' rows go straight into it.
  bool is_base() const { return !query; }

  uint64_t id = 0;  // tells it from any other that has had its name
  std::string name;
  ObjectKind kind = ObjectKind::Table;
  bool is_system = false;
  bool has_connector = false;  // its rows come from one, and from nowhere else
  std::vector<ColumnInfo> columns;
  std::vector<size_t> primary_key;

  bool is_stream = false;  // reading it gives a stream; for a plain view, its query says
  TimeDomain time;
  bool follows_server_clock = false;  // its watermark is the clock: a table, or a stream on arrival time
  std::optional<size_t> time_column;
  int64_t watermark_delay = 0;

  ast::QueryPtr query;
  std::string query_text;
  TimeZone zone;            // in which it was defined
  std::string definition;   // its CREATE statement
  uint64_t defined_at = 0;  // the log's position

  // Of a function, whose parameters are its columns.
  ast::ExprPtr body;
  Type result;

  std::vector<bool> descending;  // of an index: for each of its columns
};

// Those of all its columns, hidden ones too.
std::vector<Type> all_types(const ObjectInfo& object);

class Catalog {
 public:
  virtual ~Catalog() = default;

  // `name` is as in ObjectInfo: "calls", or "weir.streams".
  virtual std::shared_ptr<const ObjectInfo> find(const std::string& name) const = 0;
  virtual std::vector<std::string> names() const = 0;

  // Throws, with the nearest name as a hint.
  std::shared_ptr<const ObjectInfo> get(const ast::ObjectName& name) const;
};

// Throws for a schema other than `public` and `weir`.
std::string catalog_name(const ast::ObjectName& name);
// "f()", which no table or stream is likely to be called.
inline std::string function_name(const std::string& name) { return name + "()"; }

}  // namespace weir
