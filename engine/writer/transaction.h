#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include "common/memory.h"
#include "engine/writer/table_changes.h"

namespace weir {

class Database;

// Writes that wait for COMMIT. Until then they are in no log, and move no watermark.
//
// Of two that change the same row, the later to commit fails. But a statement outside a block has nobody to
// run it again, so it claims its rows until its commit: others of its kind wait, and a block's commit fails.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { release_claims(); }

  // For rows of a table that it is about to write. If it returns false, the caller waits for the database's
  // progress while `is_waiting`, and then looks at the table again. Throws 40001 if that would be for ever.
  bool try_claim(const Object& table, const std::optional<Rows>& removed, const std::optional<Rows>& added);
  bool is_waiting() const { return awaited_ != nullptr; }
  void release_claims();

  // `removed` is none for a stream. If it throws, the transaction must be rolled back.
  void write(const ObjectPtr& target, const std::optional<Rows>& removed, const std::optional<Rows>& added);
  void advance(const ObjectPtr& stream, Time watermark) {
    writes_.push_back({.target = stream, .watermark = watermark});
  }
  // The session itself is dropping the object, so that its writes to it no longer matter.
  void forget(const Object& object) { forgotten_.insert(object.info->id); }

  // Null if it has not written to the table.
  TableChanges* changes_to(const Object& table);
  TableChanges& table(const ObjectPtr& table);
  // Its rows for a stream, as the steps that they would be if it committed now.
  void stamp_own_rows(const Object& stream, std::deque<Batch>& steps);

  // For savepoints. The writes that stay are made again, which throws if another transaction has taken a key.
  size_t write_count() const { return writes_.size(); }
  void roll_back_to(size_t write_count);

  // Logs the changes to tables as one step, and then the streams' rows in order; or throws and logs nothing.
  // Either way the transaction is empty afterwards.
  void commit();

 private:
  struct Write {
    ObjectPtr target;
    std::optional<Rows> removed;
    std::optional<Rows> added;
    std::optional<Time> watermark;  // of ADVANCE, which writes no rows
  };

  struct Table {
    explicit Table(ObjectPtr table) : object(std::move(table)), changes(*object) {}

    ObjectPtr object;
    std::shared_ptr<const ObjectInfo> info = object->info;  // as `changes` knows it
    TableChanges changes;
  };

  const Transaction* claimant_of(const Object& table, const std::optional<Rows>& removed,
                                 const std::optional<Rows>& added) const;
  void write_again(size_t write_count);
  void catch_up_with_alters();
  void log_stream_rows(const std::vector<Write>& writes);

  Database& database_;
  std::vector<Write> writes_;
  std::map<uint64_t, Table> tables_;  // by id
  std::set<uint64_t> forgotten_;
  bool has_claims_ = false;
  const Transaction* awaited_ = nullptr;
  size_t bytes_ = 0;
  MemoryCharge charge_;
};

// Throws past the limit.
void check_transaction_size(size_t bytes);

}  // namespace weir
