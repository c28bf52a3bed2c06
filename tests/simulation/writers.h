#pragma once

#include "tests/simulation/server.h"

namespace weir::simulation {

// What a writer knows of one of its transactions.
struct TransactionRecord {
  enum class Outcome : uint8_t { Absent, InDoubt, Committed };

  Outcome outcome = Outcome::Absent;
  // What it has made and not rolled back. A row of `ledger` or `events` is "that name,its part"; an object is
  // "made,its part", and is called made_<the transaction's number>_<its part>.
  Lines parts;
};

// A session that runs random transactions, a script at a time. Each adds 1 to an account for each row that it
// puts in the ledger, and may have random writes and definitions too.
class RandomWriter {
 public:
  // A transaction's number is its place in `records`.
  RandomWriter(Server& server, Dice& dice, std::vector<TransactionRecord>& records, Counts& counts)
      : server_(server), dice_(dice), records_(records), counts_(counts), client_(server.connect()) {}

  bool is_idle() const { return !sent_ && unsent_.empty(); }
  void begin_transaction();
  // Sends its next script if the last one has been answered, and returns whether that was so.
  bool go_on();
  // Drops its connection wherever it is, and makes another.
  void reconnect();

 private:
  struct Script {
    std::string sql;
    Lines parts;
    bool commits = false;
    bool is_random = false;      // so any error but an internal one is in order
    bool has_savepoint = false;  // so the transaction outlives its error
    bool is_undone = false;
  };

  Script ledger_entry(size_t part);
  Script new_object(size_t part);
  Script part_of_block(size_t part);
  void conclude(const Script& script);

  Server& server_;
  Dice& dice_;
  std::vector<TransactionRecord>& records_;
  Counts& counts_;
  std::shared_ptr<Client> client_;
  size_t number_ = 0;
  std::deque<Script> unsent_;
  std::optional<Script> sent_;
};

}  // namespace weir::simulation
