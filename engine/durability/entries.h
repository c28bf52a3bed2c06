#pragma once

#include <variant>

#include "common/encoding/bytes.h"
#include "engine/runtime/definition.h"
#include "executor/operators/concessions.h"

// What the log holds: everything that comes from outside. An object goes by the name that it had then.
namespace weir::entry {

struct StreamRows {
  static auto fields(auto& self) { return std::tie(self.stream, self.rows); }

  std::string stream;
  Rows rows;
};

struct TableChange {
  static auto fields(auto& self) { return std::tie(self.table, self.removed, self.added); }

  std::string table;
  Rows removed;
  Rows added;
};

struct Commit {
  static auto fields(auto& self) { return std::tie(self.changes); }

  std::vector<TableChange> changes;
};

// A step with no rows.
struct Signal {
  enum class Kind : uint8_t { Watermark, Clock, End };
  static auto fields(auto& self) { return std::tie(self.object, self.kind, self.time); }

  std::string object;
  Kind kind;
  Time time;
};

// How far a generator has been read.
struct SourceProgress {
  static auto fields(auto& self) { return std::tie(self.stream, self.offset); }

  std::string stream;
  int64_t offset;
};

// How many of each query's rejected rows are in weir.rejected, by its Definition::planned_at.
struct RejectionCounts {
  static auto fields(auto& self) { return std::tie(self.counts); }

  std::map<Position, uint64_t> counts;
};

// An object that runs no query.
struct Define {
  static auto fields(auto& self) { return std::tie(self.definition); }

  Definition definition;
};

// A query that has caught up. Its state as of this entry is then saved, in a file named by its position.
struct BeginQuery {
  static auto fields(auto& self) { return std::tie(self.definition); }

  Definition definition;
};

struct FinishQuery {
  // A swap leaves the old object, its steps and its readers in place, and gives it the new query.
  enum class Outcome : uint8_t { Abandoned, Added, Swapped };
  static auto fields(auto& self) { return std::tie(self.outcome); }

  Outcome outcome;
};

struct Amend {
  static auto fields(auto& self) { return std::tie(self.object, self.amendments); }

  std::string object;
  Amendments amendments;
};

struct Drop {
  static auto fields(auto& self) { return std::tie(self.object); }

  std::string object;
};

struct Failure {
  static auto fields(auto& self) { return std::tie(self.object, self.code, self.message, self.hint); }
  static Failure of(std::string object, const SqlError& error);
  SqlError error() const;

  std::string object;
  std::string code;
  std::string message;
  std::string hint;
};

// ALTER SYSTEM.
struct Setting {
  static auto fields(auto& self) { return std::tie(self.name, self.value, self.flag); }

  std::string name;
  std::optional<std::string> value;
  std::optional<std::string> flag;  // what --set gave it then
};

struct RoleChange {
  static auto fields(auto& self) { return std::tie(self.name, self.role); }

  std::string name;
  std::optional<Role> role;
};

// What a query that sheds load does from one of its rounds on. It is logged when the query comes to that
// round.
struct Shed {
  static auto fields(auto& self) {
    return std::tie(self.planned_at, self.number, self.round, self.level, self.concessions.window_rows,
                    self.concessions.halvings, self.limit);
  }

  Position planned_at = 0;  // of its definition
  uint64_t number = 0;      // among its decisions
  Position round = 0;
  int level = 0;  // every four halve the share of its streams' rows that it takes
  Concessions concessions;
  uint64_t limit = 0;  // on memory, for which they were made
};

// Rows whose last column says how far time has come with each: of a feed that has several partitions, or with
// some that are ahead of the clock.
struct PartitionedRows {
  static auto fields(auto& self) { return std::tie(self.stream, self.rows); }

  std::string stream;
  Rows rows;
};

// How far a feed has been read, or a sink's steps have been delivered.
struct ConnectorState {
  static auto fields(auto& self) { return std::tie(self.object, self.state); }

  std::string object;
  std::string state;
};

// A commit that leaves these tables empty. It takes no room for their rows, so that it works on a full disk.
struct Truncation {
  static auto fields(auto& self) { return std::tie(self.tables); }

  std::vector<std::string> tables;
};

// How many bad rows an object has been given so far, or how many its destination has refused.
struct ErrorRows {
  static auto fields(auto& self) { return std::tie(self.object, self.count); }

  std::string object;
  int64_t count;
};

// A note that a connector has lost data.
struct Loss {
  static auto fields(auto& self) { return std::tie(self.object, self.id, self.noted_at, self.detail); }

  std::string object;
  Position id;
  int64_t noted_at;
  std::string detail;
};

struct ClearLosses {
  static auto fields(auto& self) { return std::tie(self.ids); }

  std::vector<Position> ids;
};

// The place in this list is what is stored, so a new kind goes at its end.
using Body = std::variant<StreamRows, Commit, Signal, SourceProgress, RejectionCounts, Define, BeginQuery,
                          FinishQuery, Amend, Drop, Failure, Setting, RoleChange, Shed, PartitionedRows,
                          ConnectorState, Truncation, ErrorRows, Loss, ClearLosses>;

struct Entry {
  static Entry read(ByteReader& in);
  void write(ByteWriter& out) const;
  // About the memory that it holds.
  size_t bytes() const;

  Position position;  // its first
  int64_t time;
  Body body;
};

}  // namespace weir::entry
