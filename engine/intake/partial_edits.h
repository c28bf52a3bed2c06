#pragma once

#include <string>
#include <vector>

#include "connectors/formats/format.h"
#include "planner/planner.h"

namespace weir {

// A table as its writer sees it.
class TakenKeys {
 public:
  struct Found {
    Rows rows;
    Selection which;  // for each, the given row that has its key
  };

  virtual ~TakenKeys() = default;
  // The rows whose primary key is taken, in the table or by an earlier one of them.
  virtual Selection find_duplicates(const Rows& rows) const = 0;
  // The rows that have the primary keys of the given whole rows. Only a change feed's table is asked.
  virtual Found find_by_key(const Rows& /*rows*/) const { WEIR_UNREACHABLE(); }
};

// Completes the edits of a change feed that depend on the row which they replace: see TableEdit.
//
// Keeps: the row that was last deleted, since the rest of a change of key may come in the next batch.
class PartialEdits {
 public:
  // `given` are the columns that the feed gives.
  explicit PartialEdits(const plan::Columns& given);

  static bool has_any(std::span<const TableEdit> edits);

  // Fills in the values that `rows` leave out, each from the table as the edits before it leave that. `whole`
  // are the same rows with all the table's columns, of which only the key is read. Returns the rows that
  // cannot be applied.
  RowErrors complete(Rows& rows, std::span<const TableEdit> edits, const Rows& whole, const ObjectInfo& info,
                     const TakenKeys& table);

 private:
  std::vector<std::string> given_;  // by name
  Rows deleted_;
  std::string deleted_by_;  // a TableEdit::change
};

}  // namespace weir
