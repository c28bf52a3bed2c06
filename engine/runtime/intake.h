#pragma once

#include <string>
#include <vector>

#include "connectors/formats/format.h"
#include "engine/runtime/object.h"
#include "engine/runtime/rejections.h"
#include "engine/runtime/table_changes.h"
#include "executor/expressions/evaluator.h"

namespace weir {

// A row that a stream or table does not take.
struct Refusal {
  RejectReason reason;
  SqlError error;
  std::string raw;
  size_t rows_before;  // of those taken with it
};

struct Screened {
  // Throws for the first refusal, if there is one.
  Rows all_or_nothing() &&;
  // Sends the refusals to weir.rejected.
  void report(const std::string& object, Rejections& rejections) const;
  Rows divert(const std::string& object, Rejections& rejections) && {
    report(object, rejections);
    return std::move(rows);
  }

  Rows rows;
  std::vector<Refusal> refusals;  // in order
  // As in Decoded.
  std::vector<TableEdit> edits;
  std::vector<size_t> origin_of_row;
};

// The one check of rows on their way into a stream or table, whether from INSERT, COPY or a connector.
// It fills in defaults, and refuses a NULL where none may be, a time too far ahead and a key that is taken.
class Intake {
 public:
  // `completion` makes the target's columns at `ordinals` from the columns that are given.
  Intake(const Object& target, const RowExpressions& completion, std::vector<size_t> ordinals,
         FunctionContext functions);

  // `table` is the target as the writer sees it, if that is a table.
  Screened screen(Decoded decoded, int64_t now, const TableChanges* table = nullptr);
  // For rows that are whole already, and have no lines.
  static void check(const Object& target, const Rows& rows, int64_t now);
  static void check_time(const Object& stream, const Value& time, int64_t now);

 private:
  const Object& target_;
  std::vector<size_t> ordinals_;
  std::vector<Evaluator> columns_;
  TimeZone zone_;
};

// What a decoder is to read for `completion`.
std::vector<InputColumn> input_columns(const RowExpressions& completion);

}  // namespace weir
