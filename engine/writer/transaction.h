#pragma once

#include <deque>

#include "engine/writer/table_changes.h"
#include "engine/writer/writer.h"

namespace weir {

// Rows and definitions that wait for COMMIT. Until then they are in no log, and move no watermark.
//
// Of two that change the same row, the later to commit fails. But a statement outside a block has nobody to
// run it again, so it claims its rows until its commit: others of its kind wait, and a block's commit fails.
// Definitions are always claimed, so one that collides with another transaction's waits until that has ended.
class Transaction {
 public:
  // All that a savepoint needs.
  struct Mark {
    size_t writes;
    size_t drafts;
    Catalog catalog;
  };

  explicit Transaction(Writer& writer);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { roll_back(); }

  // The committed catalog, with its own changes.
  const Catalog& catalog() const { return catalog_; }
  // Its own latest draft of that id, or else the committed object. Throws if it has been dropped.
  ObjectPtr object_of(const RelationInfo& known) const;
  std::vector<ObjectPtr> inputs_of(const plan::Plan& plan) const;
  const std::vector<ObjectPtr>& drafts() const { return drafts_; }
  // The object or earlier draft that a draft is to replace, or null.
  ObjectPtr predecessor_of(const Object& draft) const;
  bool has_writes() const { return !writes_.empty(); }
  bool has_written_to(ObjectId id) const;

  // For rows of a table that it is about to write, or definitions that it is about to make. If one returns
  // false, the caller waits for progress while `is_waiting`, and then starts again. Both throw if that would
  // be for ever.
  bool try_claim(const Object& table, const std::optional<Rows>& removed, const std::optional<Rows>& added);
  bool try_claim(const Catalog::Changes& changes);
  bool is_waiting() const { return awaited_ != nullptr; }
  void release_row_claims();

  // If one of these throws, the transaction must be rolled back. `define` takes changes that it has claimed.
  void define(const Catalog::Changes& changes);
  void add_draft(const ObjectPtr& draft);
  // Throws 23502 if it has added a column that may not be NULL, with no default, to something that has rows.
  void check_added_columns();
  // The rows have the visible columns of `known`. `removed` is none for a stream.
  void write(const ObjectPtr& target, const InfoPtr& known, const std::optional<Rows>& removed,
             const std::optional<Rows>& added);
  // For rows that have been put straight into `table(target)`, which no limit on a transaction's size counts.
  void note_loaded(const ObjectPtr& target);
  void advance(const ObjectPtr& stream, Time watermark) {
    writes_.push_back({.target = stream, .watermark = watermark});
  }

  // It lasts until the next call, since another session's ALTER or commit may have it made again.
  TableChanges& table(const ObjectPtr& table);
  // As in StatementView.
  Rows contents_of(const ObjectPtr& table, const RelationInfo& known, const RowPicker& pick);
  void add_own_steps(const Object& stream, const RelationInfo& known, std::deque<Batch>& steps);

  Mark mark() const { return {writes_.size(), drafts_.size(), catalog_}; }
  // Throws if another transaction has changed the rows of the writes that stay.
  void roll_back_to(const Mark& mark);
  void roll_back();

  // Its changes to the catalog, with no starts.
  entry::Define definitions() const;
  // Logs its definitions, its changes to tables as one step, and then the streams' rows in order; or throws
  // and logs nothing. Either way it is empty afterwards. If it has queries to start or exchange, the machine
  // is ready.
  void commit(std::vector<entry::Define::Start> starts = {});

 private:
  struct Write {
    size_t bytes() const { return (removed ? removed->bytes() : 0) + (added ? added->bytes() : 0); }

    ObjectPtr target;
    InfoPtr known;
    std::optional<Rows> removed;
    std::optional<Rows> added;
    std::optional<Time> watermark;  // of ADVANCE, which writes no rows
    bool is_loaded = false;
  };

  // A table as the transaction sees it.
  struct Table {
    Table(ObjectPtr table, InfoPtr known);
    bool is_stale(const Catalog& catalog) const;

    ObjectPtr object;
    InfoPtr info;
    std::unique_ptr<TableRows>
        altered;  // the committed rows, if the transaction has given them other columns
    StepNumber altered_at;
    TableChanges changes;
  };

  // These are in claims.cpp.
  const Transaction* claimant_of(const Object& table, const std::optional<Rows>& removed,
                                 const std::optional<Rows>& added) const;
  bool wait_for(const Transaction* claimant, const std::function<SqlError()>& deadlock);
  void update_listing();
  void wake_waiters();

  void apply(const Write& write);
  void undo(const Write& write);
  Table& table_of(const ObjectPtr& table);
  bool has_stale_table() const;
  void catch_up_with_alters();
  void discard_drafts_after(size_t count);
  std::vector<entry::TableRows::Change> checked_table_changes();
  bool has_current_target(const Write& write) const;
  void log_stream_rows(const std::vector<Write>& writes);

  Writer& writer_;
  Catalog catalog_;
  std::vector<ObjectPtr> drafts_;  // in the order of their CREATEs
  std::vector<Write> writes_;
  std::map<ObjectId, Table> tables_;
  Position first_write_at_ = 0;
  bool are_tables_whole_ = true;  // they show all its writes, and nothing else
  bool has_row_claims_ = false;
  bool is_listed_ = false;  // among the writer's claimants
  const Transaction* awaited_ = nullptr;
  size_t bytes_ = 0;
  size_t loaded_bytes_ = 0;
  MemoryCharge charge_;
};

// Throws past the limit.
void check_transaction_size(size_t bytes);

}  // namespace weir
