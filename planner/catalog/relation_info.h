#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/columns/rows.h"
#include "parser/statement.h"

namespace weir {

using ast::ObjectKind;

// Names an object for as long as it exists, through renames and replacements. None is used twice.
using ObjectId = uint64_t;
// Names a column within its object, whatever its name and place become. None is used twice.
using ColumnNumber = uint32_t;

// "stream", "materialized view" and so on.
std::string_view kind_name(ObjectKind kind);

// Where the times of an object's steps come from.
struct TimeDomain {
  enum class Origin : uint8_t { Commits, Arrival, Event };
  static void fields(auto& self, auto&& field) { field(1, self.origin), field(2, self.type); }
  bool operator==(const TimeDomain&) const = default;

  Origin origin = Origin::Commits;
  Type type = TypeId::TimestampTz;
};

// From `least` to `most` ticks, both included.
struct TickRange {
  static void fields(auto& self, auto&& field) { field(1, self.least), field(2, self.most); }
  bool is_exact() const { return least == most; }
  bool operator==(const TickRange&) const = default;

  int64_t least = 0;
  int64_t most = 0;
};

struct ColumnInfo {
  static void fields(auto& self, auto&& field) {
    field(1, self.number), field(2, self.name), field(3, self.type), field(4, self.hidden);
    field(5, self.not_null), field(6, self.time_offset), field(7, self.metadata),
        field(8, self.in_older_rows);
    field(9, self.computed), field(10, self.source_name);
  }

  std::string name;
  Type type;
  bool hidden = false;  // not in *
  bool not_null = false;
  bool computed = false;
  std::optional<TickRange> time_offset;  // its value less its row's time, if that is known
  std::string metadata;                  // the part of a message, other than its value, that it comes from
  ColumnNumber number = 0;
  std::optional<Rows> in_older_rows;  // if ALTER added it: its one value in the rows from before
  std::string
      source_name;  // the field that its connector reads, if it has been renamed since that was chosen
};

// What a plan knows of an object that it reads: its columns, and how its rows relate to time.
struct RelationInfo {
  static void fields(auto& self, auto&& field) {
    field(1, self.id), field(2, self.name), field(3, self.kind), field(4, self.is_system);
    field(5, self.has_connector), field(6, self.columns), field(7, self.primary_key),
        field(8, self.is_stream);
    field(9, self.time), field(10, self.follows_server_clock), field(11, self.time_column);
    field(12, self.watermark_delay), field(13, self.has_query);
  }

  // The columns that are not hidden, which come first.
  Schema schema() const;
  // Throws if there is no such visible column.
  size_t ordinal_of(const ast::Name& column) const;
  // Nothing if the column has been dropped.
  std::optional<size_t> find_column(ColumnNumber number) const;
  // Whether clients' rows go straight into it.
  bool is_base() const { return !has_query; }

  ObjectId id = 0;
  std::string name;  // as it is shown: "calls", "weir.streams" or "f()"
  ObjectKind kind = ObjectKind::Table;
  bool is_system = false;
  bool has_connector = false;  // its rows come from one, and from nowhere else
  bool has_query = false;
  std::vector<ColumnInfo> columns;
  std::vector<size_t> primary_key;

  bool is_stream = false;  // reading it gives a stream; for a plain view, its query says
  TimeDomain time;
  bool follows_server_clock = false;  // its watermark is the clock: a table, or a stream on arrival time
  std::optional<size_t> time_column;
  int64_t watermark_delay = 0;
};

// Those of all its columns, hidden ones too.
std::vector<Type> all_types(const RelationInfo& object);

}  // namespace weir
