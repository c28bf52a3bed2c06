#pragma once

#include "connectors/source.h"

namespace weir {

// Whole steps of a sink's query. Steps are numbered from 1, and a replay gives the same rows in the same
// order.
struct SinkSteps {
  int64_t last() const { return before + std::ssize(ends); }

  int64_t before = 0;
  std::vector<size_t> ends;  // of each step's rows
  Rows rows;
  // The next three members are for a sink that has a key, and have an entry for each row.
  std::vector<bool> deletes;
  std::vector<bool> is_overwritten;  // by a later row here
  // The key columns of the row that each replaces in its step, or else its own. They equal its key, but may
  // be spelled otherwise, as 1.50 is for 1.5.
  Rows former_keys;
  // False if no earlier connection, before or since a restart, can have been given any of these steps.
  bool may_be_repeated = true;
};

// One connection to a sink's destination. See Supervisor.
class SinkWriter {
 public:
  struct Start {
    Supervisor& supervisor;
    std::string identity;  // no other sink has it, and it lasts across restarts
    // As far as the log says that it has written. It may have got further before a crash.
    int64_t step = 0;
    std::string mark;
    // It will not write, and the sink that it is to replace may still be writing there.
    bool is_trial = false;
  };

  virtual ~SinkWriter() = default;

  // The last step that the destination itself says it has, if it can.
  virtual std::optional<int64_t> stored_step() const { return std::nullopt; }
  // Whether it wants the steps that the destination has and the log does not know of. It does not write
  // them, but returns the rows that were refused, whose notes a crash has lost.
  virtual bool rechecks_stored_steps() const { return false; }
  // What a new connection needs to know. It is on the disk before more is written.
  virtual std::string mark() const { return ""; }
  // Returns once the steps are safely there, with the rows that the destination will never take.
  virtual std::vector<BadRow> write(const SinkSteps& steps) = 0;
};

// The `connector` of a sink that lies outside the server.
class Sink {
 public:
  virtual ~Sink() = default;

  // The sink must outlive the writer.
  virtual std::unique_ptr<SinkWriter> connect(const SinkWriter::Start& start) const = 0;
  // Whether it wants the steps that its query makes from history.
  virtual bool sends_history() const { return true; }
  // About how many rows to give one `write`.
  virtual size_t rows_at_once() const { return size_t{1} << 16; }
};

struct SinkContext {
  // Of the rows that it is given: with `weir_diff` in front if they are a relation's and there is no key.
  Schema schema;
  std::vector<size_t> key;
  FileAccess files;
  TimeZone zone;
  bool is_restored = false;
  bool is_relation = false;
};

// The columns that the option `key` names.
std::vector<size_t> read_key_option(OptionReader& options, const Schema& schema);
// The columns of the option `key`, or none if that connector has no such option.
std::vector<size_t> read_sink_key(std::string_view connector, OptionReader& options, const Schema& schema,
                                  const Secrets& secrets);
// Takes that connector's options. It reaches nothing outside yet. No error or bad row shows one of `secrets`.
std::unique_ptr<Sink> make_sink(std::string_view connector, OptionReader& options, const SinkContext& context,
                                const Secrets& secrets);
std::vector<std::string> sink_connectors();

}  // namespace weir
