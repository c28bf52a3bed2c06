#pragma once

#include <string>
#include <vector>

#include "connectors/formats/format.h"
#include "engine/intake/partial_edits.h"
#include "engine/intake/rejections.h"
#include "engine/intake/stream_time.h"
#include "executor/expressions/evaluator.h"
#include "planner/planner.h"

namespace weir {

// A row that a stream or table does not take.
struct Refusal {
  RejectReason reason;
  SqlError error;
  std::string raw;
  size_t rows_before;  // how many accepted rows of its batch come before it
};

// A batch after its check: the rows that were accepted, and those that were refused.
struct Screened {
  // Throws for the first refusal, if there is one.
  Rows all_or_nothing() &&;
  // Sends the refusals to weir.rejected.
  void report(const RelationInfo& object, Rejections& rejections) const;
  Rows divert(const RelationInfo& object, Rejections& rejections) && {
    report(object, rejections);
    return std::move(rows);
  }

  Rows rows;
  std::vector<Refusal> refusals;  // in order
  // The entries of Decoded's `edits` and `origin_of_row` for the accepted rows.
  std::vector<TableEdit> edits;
  std::vector<size_t> origin_of_row;
};

// A stream or table, as far as the check of its rows goes.
struct IntakeTarget {
  std::shared_ptr<const ObjectInfo> info;
  std::optional<StreamTime> time;  // of a stream that is not derived
};

// The one check of rows on their way into a stream or table, whether from INSERT, COPY or a connector.
// It fills in defaults, and refuses a NULL where none may be, a time too far ahead and a key that is taken.
class Intake {
 public:
  // `completion` makes the target's columns at `ordinals` from the columns that are given.
  Intake(const IntakeTarget& target, const RowExpressions& completion, std::vector<size_t> ordinals,
         FunctionContext functions);

  // A change feed's rows need `table`, and must be applied to it before the next call.
  Screened screen(Decoded decoded, int64_t now, const TakenKeys* table = nullptr);
  // Throws for the first bad row. It is for rows that have all their columns and no line numbers, as INSERT's
  // do.
  static void check(const IntakeTarget& target, const Rows& rows, int64_t now);
  static void check_time(const IntakeTarget& stream, const Value& time, int64_t now);

 private:
  Rows evaluate(const Rows& given, RowErrors& errors);

  const IntakeTarget& target_;
  std::vector<size_t> ordinals_;
  std::vector<Evaluator> columns_;
  TimeZone zone_;
  PartialEdits partial_edits_;
};

// The columns that a decoder must read for `completion`.
std::vector<InputColumn> input_columns(const RowExpressions& completion);
// The input columns for a connector, which also needs each column's METADATA, and to know which are in the
// primary key or required.
std::vector<InputColumn> source_columns(const ObjectInfo& info, const RowExpressions& completion);

// What it takes to make only some of an object's columns from those that its source gives.
struct PartialCompletion {
  PartialCompletion(const RowExpressions& whole, const std::vector<size_t>& ordinals);

  RowExpressions completion;
  std::vector<bool> needed;  // for each of the source's columns
};

// Reads the options `idle_timeout` and `max_future`.
StreamTime::Options read_time_options(OptionReader& options, const ObjectInfo& stream);

SqlError duplicate_key(const ObjectInfo& table, const Rows& rows, RowIndex row);

}  // namespace weir
