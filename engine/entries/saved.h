#pragma once

#include "common/columns/credible_times.h"
#include "engine/entries/entry.h"
#include "storage/history.h"

// What a checkpoint holds: a record of Header, and then records that each hold a Part of one object. The file
// of a Prepare is the same, for the drafts of its transaction.
namespace weir::saved {

struct Header {
  static void fields(auto& self, auto&& field) {
    field(1, self.position), field(2, self.time), field(3, self.next_id), field(4, self.next_history_file);
    field(5, self.settings), field(6, self.rejection_counts), field(7, self.objects),
        field(8, self.continuing);
  }

  Position position = 0;
  int64_t time = 0;
  uint64_t next_id = 0;
  uint64_t next_history_file = 0;
  std::vector<entry::Setting> settings;
  std::map<QueryId, uint64_t> rejection_counts;
  // Each after those that it needs. Of a built-in one, only the grants, the comment and a role's details
  // count.
  std::vector<ObjectInfo> objects;
  // Of a Prepare: the draft streams whose readers read the stream that each is to replace.
  std::vector<QueryId> continuing;
};

// The columns that rows had from one ALTER or replacement to the next.
struct Layout {
  static void fields(auto& self, auto&& field) { field(1, self.columns); }
  bool operator==(const Layout&) const = default;

  std::vector<std::pair<ColumnNumber, Type>> columns;
};

// Rows with their numbers of copies, which may be negative.
struct CountedPart {
  static void fields(auto& self, auto&& field) { field(1, self.rows), field(2, self.copies); }

  Rows rows;
  std::vector<int64_t> copies;
};

// What any object may have.
struct Notes {
  static void fields(auto& self, auto&& field) {
    field(1, self.connector_state), field(2, self.error_rows), field(3, self.losses);
  }

  std::string connector_state;
  int64_t error_rows = 0;
  std::vector<entry::Loss> losses;
};

// Of a stream that is not derived.
struct StreamClock {
  static void fields(auto& self, auto&& field) {
    field(1, self.watermark), field(2, self.newest), field(3, self.logged_at), field(4, self.credible);
  }

  Time watermark = kNoTime;
  Time newest = kNoTime;
  Time logged_at = kNoTime;  // the last reading of the server's clock that it has had as a step
  CredibleTimes credible;
};

struct StepCounts {
  static void fields(auto& self, auto&& field) {
    field(1, self.steps), field(2, self.first_position), field(3, self.rows), field(4, self.late_rows);
    field(5, self.watermark), field(6, self.least_watermark), field(7, self.time_has_stopped);
    field(8, self.is_finished), field(9, self.changed_at), field(10, self.last_cause.file_time);
    field(11, self.last_cause.position);
  }

  StepNumber steps = 0;
  StepNumber first_position = 0;
  int64_t rows = 0;
  int64_t late_rows = 0;
  Time watermark = kNoTime;
  Time least_watermark = kNoTime;  // where an earlier query left it, since it must not go back
  bool time_has_stopped = false;
  bool is_finished = false;
  Position changed_at = 0;  // its last round that had rows
  Arrival last_cause{};     // of its last step that had rows
};

// A channel, less a relation's contents.
struct Steps {
  static void fields(auto& self, auto&& field) {
    field(1, self.counts), field(2, self.layouts), field(3, self.history), field(4, self.held_changes);
  }

  StepCounts counts;
  std::vector<Layout> layouts;  // oldest first; the history's segments name them by place
  SavedHistory history;
  std::optional<CountedPart> held_changes;  // since a table's row began to fail in its query
};

// A relation is the sum of all its records of this kind.
struct Contents {
  static void fields(auto& self, auto&& field) { field(1, self.parts); }

  std::vector<CountedPart> parts;
};

// Rounds that wait for a query, of one of its inputs.
struct WaitingRounds {
  static void fields(auto& self, auto&& field) {
    field(1, self.input), field(2, self.rows), field(3, self.bytes), field(4, self.ends),
        field(5, self.block), field(6, self.layout);
  }

  uint64_t input = 0;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  std::vector<std::pair<Position, uint64_t>> ends;  // each round, and where its steps end in the block
  SavedBlock block;
  std::optional<Layout> layout;  // of its rows, unless they are as the plan knows that input
};

// The rows of tables that fail in a query, or in the views that it reads.
struct FailingRows {
  struct News {
    static void fields(auto& self, auto&& field) {
      field(1, self.round), field(2, self.input), field(3, self.error), field(4, self.is_ignored);
    }

    Position round = 0;             // 0 for what holds already
    std::optional<uint64_t> input;  // none if it is of the option on_error
    std::optional<entry::Error> error;
    bool is_ignored = false;
  };
  static void fields(auto& self, auto&& field) { field(1, self.counts), field(2, self.news); }

  std::map<std::string, int64_t> counts;  // by SQLSTATE and message
  std::vector<News> news;
};

struct Permits {
  static void fields(auto& self, auto&& field) {
    field(1, self.through), field(2, self.current), field(3, self.pending);
  }

  Position through = UINT64_MAX;
  entry::Shedding current;
  std::vector<entry::Shedding> pending;  // for rounds that it has yet to take
};

struct QueryCounters {
  static void fields(auto& self, auto&& field) {
    field(1, self.rows_in), field(2, self.rows_out), field(3, self.late_rows), field(4, self.rejected_rows);
    field(5, self.shed_rows);
  }

  int64_t rows_in = 0;
  int64_t rows_out = 0;
  int64_t late_rows = 0;
  uint64_t rejected_rows = 0;
  int64_t shed_rows = 0;
};

// The round after which a query stands still until a table's failing row is mended.
struct MendWait {
  static void fields(auto& self, auto&& field) { field(1, self.round), field(2, self.cause); }

  Position round = 0;
  Position cause = 0;  // of that round's last step
};

// A query, less its operators.
struct Query {
  static void fields(auto& self, auto&& field) {
    field(1, self.start), field(2, self.counters), field(3, self.is_finished), field(4, self.failure);
    field(5, self.fingerprints), field(6, self.waiting), field(7, self.failing_rows), field(8, self.permits);
    field(9, self.inputs), field(10, self.mend_wait);
  }

  Position start = 0;  // no round up to this one is for it, besides those in `waiting`
  QueryCounters counters;
  bool is_finished = false;
  std::optional<entry::Error> failure;
  std::vector<std::string> fingerprints;  // for each input: of the finite source that it has read
  std::vector<WaitingRounds> waiting;
  FailingRows failing_rows;
  Permits permits;
  std::vector<RelationInfo> inputs;  // as its plan knows them, for when that cannot be loaded
  std::optional<MendWait> mend_wait;
};

// The rest of the record is what Dataflow::save writes. It follows the Query, unless that has failed.
struct Operators {};

struct Part {
  static void fields(auto& self, auto&& field) { field(1, self.object), field(2, self.body); }

  uint64_t object = 0;  // its place in the header's list
  std::variant<Notes, StreamClock, Steps, Contents, Query, Operators> body;
};

}  // namespace weir::saved
