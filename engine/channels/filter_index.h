#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "common/columns/batch.h"
#include "executor/state/key_table.h"

namespace weir {

// The constants that a stream's queries compare its columns with. Each row is looked up once for each such
// column, however many queries there are.
class FilterIndex {
 public:
  struct Ticket {
    size_t ordinal;
    Slot constant;
  };

  // A round, with its rows sorted by the constant that they match.
  struct SortedRound {
    Batch batch;
    size_t bytes;
    Selection rows;
  };

  // The rows of one round that match one constant.
  struct Matches {
    std::shared_ptr<const SortedRound> round;
    std::span<const RowIndex> rows;
  };

  Ticket add(size_t ordinal, const Value& constant);
  void remove(Ticket ticket);

  // The next two are about this round, until `finish_round`.
  void start_round(const Batch& round);
  bool has_matches(Ticket ticket) const;
  Matches matches(Ticket ticket) const;
  void finish_round();

 private:
  struct ColumnIndex {
    KeyTable constants;
    std::vector<size_t> users;  // of each constant
    std::shared_ptr<const SortedRound> round;
    std::vector<uint32_t> starts;  // of each constant's rows in it, and then their end
  };

  std::map<size_t, ColumnIndex> columns_;  // by ordinal
};

// Several rounds as one that has only the matching rows. Of the other steps it has the very last and, for a
// query that acts as time passes, each round's first and last.
Batch thinned_round(std::span<const FilterIndex::Matches> rounds, std::span<const size_t> columns,
                    bool shows_time);

}  // namespace weir
