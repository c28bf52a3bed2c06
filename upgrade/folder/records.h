#pragma once

#include <map>
#include <variant>

#include "common/columns/timeline.h"
#include "upgrade/fields.h"

// The records of a format 1 folder, as Weir 0.1 laid them out. Fields go by position, and an object goes by
// the name that it had then. None of this may ever change.
namespace weir::format1 {

struct Role {
  static auto fields(auto& self) { return std::tie(self.is_superuser, self.can_log_in, self.verifier); }

  bool is_superuser = false;
  bool can_log_in = false;
  std::string verifier;
};

struct Grants {
  static auto fields(auto& self) { return std::tie(self.owner, self.by_role); }

  std::string owner;
  std::map<std::string, uint8_t, std::less<>> by_role;
};

struct AddedColumn {
  static auto fields(auto& self) { return std::tie(self.name, self.type, self.added_at); }

  std::string name;
  Type type;
  Position added_at = 0;  // a definition that was planned before does not see the column
};

// All that ALTER, GRANT and PAUSE have made of an object so far.
struct Amendments {
  static auto fields(auto& self) { return std::tie(self.columns, self.options, self.grants, self.paused_at); }

  std::vector<AddedColumn> columns;
  std::map<std::string, std::string> options;  // env('NAME') is a zero byte and then NAME
  Grants grants;
  std::optional<Position> paused_at;
};

struct Definition {
  static auto fields(auto& self) {
    return std::tie(self.text, self.id, self.planned_at, self.created_at, self.lanes, self.zone, self.now,
                    self.session_id, self.settings, self.amendments);
  }

  std::string text;
  uint64_t id = 0;
  Position planned_at = 0;  // no other definition has it, so it also names the query
  int64_t created_at = 0;
  uint64_t lanes = 1;
  std::string zone;
  int64_t now = 0;
  int32_t session_id = 0;
  std::map<std::string, std::string> settings;
  Amendments amendments;
};

// The entries of the log.

struct StreamRows {
  static auto fields(auto& self) { return std::tie(self.stream, self.rows); }

  std::string stream;
  Rows rows;  // they lack the columns that were added while their transaction was open
};

// The last column of its rows says how far the time of all partitions has come.
struct PartitionedRows : StreamRows {};

struct Commit {
  struct Change {
    static auto fields(auto& self) { return std::tie(self.table, self.removed, self.added); }

    std::string table;
    Rows removed;
    Rows added;
  };
  static auto fields(auto& self) { return std::tie(self.changes); }

  std::vector<Change> changes;
};

struct Signal {
  enum class Kind : uint8_t { Watermark, Clock, End };
  static auto fields(auto& self) { return std::tie(self.object, self.kind, self.time); }

  std::string object;
  Kind kind = Kind::Watermark;
  Time time = 0;
};

// How far a generator has been read.
struct SourceProgress {
  static auto fields(auto& self) { return std::tie(self.stream, self.offset); }

  std::string stream;
  int64_t offset = 0;
};

struct RejectionCounts {
  static auto fields(auto& self) { return std::tie(self.counts); }

  std::map<Position, uint64_t> counts;  // by Definition::planned_at
};

// An object that runs no query.
struct Define {
  static auto fields(auto& self) { return std::tie(self.definition); }

  Definition definition;
};

// A query whose state as of this entry is in the `created` file that is named by its position.
struct BeginQuery {
  static auto fields(auto& self) { return std::tie(self.definition); }

  Definition definition;
};

struct FinishQuery {
  // A swap leaves the old object, its steps and its readers in place, and gives it the new query.
  enum class Outcome : uint8_t { Abandoned, Added, Swapped };
  static auto fields(auto& self) { return std::tie(self.outcome); }

  Outcome outcome = Outcome::Abandoned;
};

struct Amend {
  static auto fields(auto& self) { return std::tie(self.object, self.amendments); }

  std::string object;
  Amendments amendments;
};

// All that depends on the object goes with it.
struct Drop {
  static auto fields(auto& self) { return std::tie(self.object); }

  std::string object;
};

struct Failure {
  static auto fields(auto& self) { return std::tie(self.object, self.code, self.message, self.hint); }

  std::string object;
  std::string code;
  std::string message;
  std::string hint;
};

struct Setting {
  static auto fields(auto& self) { return std::tie(self.name, self.value, self.flag); }

  std::string name;
  std::optional<std::string> value;
  std::optional<std::string> flag;
};

struct RoleChange {
  static auto fields(auto& self) { return std::tie(self.name, self.role); }

  std::string name;
  std::optional<Role> role;  // none if it is dropped, and its grants with it
};

// A decision to shed load. It stands in the log after the round that it is for.
struct Shed {
  static auto fields(auto& self) {
    return std::tie(self.planned_at, self.number, self.round, self.level, self.window_rows, self.halvings,
                    self.limit);
  }

  Position planned_at = 0;
  uint64_t number = 0;
  Position round = 0;
  int32_t level = 0;
  int64_t window_rows = INT64_MAX;
  int32_t halvings = 0;
  uint64_t limit = 0;
};

// Its state is a FeedState or a DeliveryState.
struct ConnectorState {
  static auto fields(auto& self) { return std::tie(self.object, self.state); }

  std::string object;
  std::string state;
};

struct FeedState {
  static auto fields(auto& self) { return std::tie(self.position, self.newest, self.is_reset); }

  std::string position;
  std::vector<Time> newest;
  bool is_reset = false;
};

struct DeliveryState {
  static auto fields(auto& self) { return std::tie(self.identity, self.step, self.mark); }

  std::string identity;
  int64_t step = 0;
  std::string mark;
};

// Stored as its position, its time, one byte for its body's place in the variant, and its body.
struct Entry {
  Position position = 0;
  int64_t time = 0;
  std::variant<StreamRows, Commit, Signal, SourceProgress, RejectionCounts, Define, BeginQuery, FinishQuery,
               Amend, Drop, Failure, Setting, RoleChange, Shed, PartitionedRows, ConnectorState>
      body;
};

// A checkpoint is a record of SavedCatalog, and then records that each hold a Part, an object's name, and
// that part of the object. A `created` file has only the latter.

struct SavedCatalog {
  static auto fields(auto& self) {
    return std::tie(self.position, self.time, self.next_history_file, self.settings, self.roles,
                    self.rejection_counts, self.system_grants, self.definitions);
  }

  Position position = 0;
  int64_t time = 0;
  uint64_t next_history_file = 0;
  std::vector<Setting> settings;
  std::map<std::string, Role> roles;
  std::map<Position, uint64_t> rejection_counts;
  std::map<std::string, Grants> system_grants;
  std::vector<Definition> definitions;  // each after those that it needs
};

enum class Part : uint8_t { Steps, Contents, Query, Connector };

// The start of Part::Steps. Its segments follow, each a SavedSegment and a block.
struct SavedSteps {
  static auto fields(auto& self) {
    return std::tie(self.stream_watermark, self.newest, self.clock_logged_at, self.source_offset, self.steps,
                    self.first_position, self.rows, self.late_rows, self.watermark, self.least_watermark,
                    self.time_has_stopped, self.is_finished, self.trimmed_steps, self.sealed_segments,
                    self.segments);
  }

  Time stream_watermark = kNoTime;  // this and the next three are of a stream that is not derived
  Time newest = kNoTime;
  Time clock_logged_at = kNoTime;
  int64_t source_offset = 0;
  int64_t steps = 0;
  int64_t first_position = 0;
  int64_t rows = 0;
  int64_t late_rows = 0;
  Time watermark = kNoTime;
  Time least_watermark = kNoTime;
  bool time_has_stopped = false;
  bool is_finished = false;
  int64_t trimmed_steps = 0;
  uint64_t sealed_segments = 0;
  uint64_t segments = 0;
};

struct SavedSegment {
  static auto fields(auto& self) {
    return std::tie(self.steps_before, self.last_step, self.first_arrival, self.last_arrival, self.rows,
                    self.bytes, self.earliest, self.latest);
  }

  int64_t steps_before = 0;
  int64_t last_step = 0;
  int64_t first_arrival = 0;
  int64_t last_arrival = 0;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  Time earliest = kNoTime;
  Time latest = kEndOfTime;
};

// Part::Contents is a sequence of these.
struct SavedContents {
  static auto fields(auto& self) { return std::tie(self.rows, self.copies); }

  Rows rows;
  std::vector<int64_t> copies;
};

// The start of Part::Query. Unless the query has failed, its waiting rounds and the image of its operators
// follow. If it has ever been allowed to shed load, a SavedShedding ends the record.
struct SavedQuery {
  static auto fields(auto& self) {
    return std::tie(self.start, self.rows_in, self.rows_out, self.late_rows, self.rejected_rows,
                    self.is_finished, self.failure, self.fingerprints);
  }

  Position start = 0;
  int64_t rows_in = 0;
  int64_t rows_out = 0;
  int64_t late_rows = 0;
  uint64_t rejected_rows = 0;
  bool is_finished = false;
  std::optional<Failure> failure;
  std::vector<std::string> fingerprints;
};

struct SavedShedding {
  static auto fields(auto& self) { return std::tie(self.decision, self.shed_rows); }

  Shed decision;
  int64_t shed_rows = 0;
};

}  // namespace weir::format1
