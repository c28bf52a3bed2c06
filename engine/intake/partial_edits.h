#pragma once

#include <string>
#include <vector>

#include "connectors/formats/format.h"
#include "planner/planner.h"

namespace weir {

// Looks up primary keys in a table, as the table's writer sees it.
class TakenKeys {
 public:
  struct Found {
    Rows rows;
    Selection which;  // for each found row, the given row that has its key
  };

  virtual ~TakenKeys() = default;
  // Those of `rows` whose primary key is in the table already, or in an earlier one of `rows`.
  virtual Selection find_duplicates(const Rows& rows) const = 0;
  // The table's rows that have the primary keys of `rows`. Only the table of a change feed implements it.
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

  // Fills in the values that `rows` leave out, each from the table as it stands after the edits before it.
  // `whole` are the same rows with all the table's columns, of which only the key is read. Returns the rows
  // that cannot be applied.
  RowErrors complete(Rows& rows, std::span<const TableEdit> edits, const Rows& whole, const ObjectInfo& info,
                     const TakenKeys& table);

 private:
  std::vector<std::string> given_;  // by name
  Rows deleted_;
  std::string deleted_by_;  // a TableEdit::change
};

}  // namespace weir
