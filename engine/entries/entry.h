#pragma once

#include <variant>

#include "common/encoding/bytes.h"
#include "executor/operators/concessions.h"
#include "planner/catalog/catalog.h"

// What the log holds: everything that comes from outside. StateMachine::apply gives each kind its meaning.
namespace weir::entry {

// An error, as it is stored.
struct Error {
  static void fields(auto& self, auto&& field) {
    field(1, self.code), field(2, self.message), field(3, self.hint), field(4, self.context);
  }
  static Error of(const SqlError& error);
  SqlError error() const;

  std::string code;
  std::string message;
  std::string hint;
  std::string context;
};

// Each row takes a position. They have the stream's visible columns, as it is at that point of the log.
struct StreamRows {
  static void fields(auto& self, auto&& field) {
    field(1, self.stream), field(2, self.rows), field(3, self.reached);
  }

  ObjectId stream = 0;
  Rows rows;
  // One column that says how far time has come with each row, where that is not the row's own time: its feed
  // has several partitions, or it is ahead of the clock.
  std::optional<Rows> reached;
};

// One transaction's changes to tables, which are one step.
struct TableRows {
  struct Change {
    static void fields(auto& self, auto&& field) {
      field(1, self.table), field(2, self.removed), field(3, self.added);
    }

    ObjectId table = 0;
    std::optional<Rows> removed;  // none stands for all, so that TRUNCATE works on a full disk
    Rows added;
  };
  static void fields(auto& self, auto&& field) { field(1, self.changes); }

  std::vector<Change> changes;
};

// A step with no rows.
struct Heartbeat {
  enum class Kind : uint8_t { Watermark, Clock, End };
  static void fields(auto& self, auto&& field) {
    field(1, self.object), field(2, self.kind), field(3, self.time);
  }

  ObjectId object = 0;
  Kind kind = Kind::Watermark;
  Time time = 0;
};

// A transaction is about to commit queries that have caught up as drafts. Their state as of this entry is
// saved in a file that is named by its position, and a replay makes them from that file.
struct Prepare {};

// The transaction of the last Prepare has been rolled back.
struct Abandon {};

// One transaction's changes to the catalog.
struct Define {
  // How a draft's query joins the catalog.
  struct Start {
    enum class Kind : uint8_t {
      New,      // with its own steps, and any object of its id ends
      Swap,     // the object of its id keeps its steps and its readers, and goes on with this query
      CatchUp,  // the same, for a sink whose query has failed: it also gets the steps that it has missed
    };
    static void fields(auto& self, auto&& field) {
      field(1, self.query), field(2, self.kind), field(3, self.first_position);
    }

    QueryId query = 0;
    Kind kind = Kind::New;
    int64_t first_position =
        0;  // of a new one's steps, so that none is taken for a step of the one that ends
  };
  static void fields(auto& self, auto&& field) {
    field(1, self.put), field(2, self.dropped), field(3, self.starts);
  }

  std::vector<ObjectInfo> put;  // the new versions
  std::vector<ObjectId> dropped;
  std::vector<Start> starts;  // in the order of their CREATEs; with any, this ends the last Prepare
};

// A replay might not fail in the same way.
struct Failure {
  static void fields(auto& self, auto&& field) { field(1, self.query), field(2, self.error); }

  QueryId query = 0;
  Error error;
};

// What a query that sheds load leaves out, from one of its rounds on.
struct Shedding {
  static void fields(auto& self, auto&& field) {
    field(1, self.number), field(2, self.round), field(3, self.level), field(4, self.concessions.window_rows);
    field(5, self.concessions.halvings), field(6, self.limit);
  }
  bool is_degraded() const { return level > 0 || concessions != Concessions(); }

  uint64_t number = 0;  // among its query's decisions
  Position round = 0;
  int level = 0;  // every four halve the share of its streams' rows that it takes
  Concessions concessions;
  uint64_t limit = 0;  // on memory, for which they were made
};

// A query that may shed load takes no round until one of these allows it, so no decision comes too late.
struct Permit {
  static void fields(auto& self, auto&& field) {
    field(1, self.query), field(2, self.through), field(3, self.decision);
  }

  QueryId query = 0;
  Position through = 0;
  std::optional<Shedding> decision;
};

// How far a source has been read, or a sink's steps have been delivered.
struct ConnectorState {
  static void fields(auto& self, auto&& field) {
    field(1, self.object), field(2, self.state), field(3, self.delivered);
  }

  ObjectId object = 0;
  std::string state;      // only its connector reads it
  int64_t delivered = 0;  // a sink need not keep its steps up to this one
};

// How many of each query's rejected rows are in weir.rejected.
struct RejectionCounts {
  static void fields(auto& self, auto&& field) { field(1, self.counts); }

  std::map<QueryId, uint64_t> counts;
};

// How many bad rows an object has been given so far, or how many its destination has refused.
struct ErrorRows {
  static void fields(auto& self, auto&& field) { field(1, self.object), field(2, self.count); }

  ObjectId object = 0;
  int64_t count = 0;
};

// A note that a connector has lost data.
struct Loss {
  static void fields(auto& self, auto&& field) {
    field(1, self.object), field(2, self.id), field(3, self.noted_at), field(4, self.detail);
  }

  ObjectId object = 0;
  uint64_t id = 0;
  int64_t noted_at = 0;
  std::string detail;
};

struct ClearLosses {
  static void fields(auto& self, auto&& field) { field(1, self.ids); }

  std::vector<uint64_t> ids;
};

// ALTER SYSTEM.
struct Setting {
  static void fields(auto& self, auto&& field) {
    field(1, self.name), field(2, self.value), field(3, self.flag);
  }

  std::string name;
  std::optional<std::string> value;
  std::optional<std::string> flag;  // what --set gave it then
};

// The place in this list is what is stored, so a new kind goes at its end.
using Body = std::variant<StreamRows, TableRows, Heartbeat, Prepare, Abandon, Define, Failure, Permit,
                          ConnectorState, RejectionCounts, ErrorRows, Loss, ClearLosses, Setting>;

struct Entry {
  static void fields(auto& self, auto&& field) {
    field(1, self.position), field(2, self.time), field(3, self.body);
  }
  // Positions never go back from one entry to the next, but may be left out.
  Position last_position() const;
  // About the memory that it holds.
  size_t bytes() const;

  Position position = 0;  // its first
  int64_t time = 0;       // the server's clock
  Body body;
};

}  // namespace weir::entry
