#include "engine/intake/intake.h"

#include <algorithm>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/time/datetime.h"

namespace weir {
namespace {

struct Fault {
  RowIndex row;
  RejectReason reason;
  SqlError error;
};

void find_nulls(const ObjectInfo& target, size_t ordinal, const Column& values,
                std::span<const TableEdit> edits, std::vector<Fault>& faults) {
  const ColumnInfo& column = target.columns[ordinal];
  const bool is_key = std::ranges::count(target.primary_key, ordinal) > 0;
  for (RowIndex row = 0; column.not_null && values.nulls() && row < values.size(); ++row) {
    const TableEdit::Kind edit = edits.empty() ? TableEdit::Put : edits[row].kind;
    if (!values.is_null(row) || edit == TableEdit::Clear || (edit == TableEdit::Delete && !is_key)) continue;
    faults.push_back({row, RejectReason::Malformed,
                      SqlError(sqlstate::kNotNullViolation,
                               "null value in column \"{}\" of {} \"{}\" violates not-null constraint",
                               column.name, kind_name(target.kind), target.name)
                          .with_hint(ordinal == target.time_column
                                         ? "It is the stream's event time, which every row needs."
                                         : "Give the column a value.")});
  }
}

void find_future_times(const IntakeTarget& target, const Column& times, int64_t now,
                       std::vector<Fault>& faults) {
  // The two extremes of BIGINT stand for no time and for never.
  const Time latest = std::min(target.time->latest_plausible(now), kEndOfTime - 1);
  const std::span values(times.values<Time>(), times.size());
  for (RowIndex row = 0; row < values.size(); ++row) {
    if (values[row] <= latest && values[row] != kNoTime) continue;
    const std::string& name = target.info->columns[*target.info->time_column].name;
    const std::string value = format_value(times.get(row), TimeZone());
    faults.push_back(
        {row, RejectReason::Future,
         times.type().is_timestamp()
             ? SqlError(sqlstate::kDatetimeOverflow, "time {} in column \"{}\" is too far in the future",
                        value, name)
                   .with_hint("It would make every row after it late. If it is right, raise the stream's "
                              "max_future.")
             : SqlError(sqlstate::kOutOfRange, "time {} in column \"{}\" is out of range", value, name)});
  }
}

std::vector<Fault> find_faults(const IntakeTarget& target, const Rows& rows,
                               const std::vector<size_t>& ordinals, int64_t now, std::vector<Fault> faults,
                               std::span<const TableEdit> edits = {}) {
  for (size_t c = 0; c < ordinals.size(); ++c) {
    find_nulls(*target.info, ordinals[c], *rows.columns[c], edits, faults);
    if (ordinals[c] == target.info->time_column) find_future_times(target, *rows.columns[c], now, faults);
  }
  std::ranges::stable_sort(faults, {}, &Fault::row);
  const auto repeats = std::ranges::unique(faults, {}, &Fault::row);
  faults.erase(repeats.begin(), repeats.end());
  return faults;
}

// Adds a fault for each row whose key is taken. A row that has another fault claims no key.
void find_duplicates(const ObjectInfo& target, const TakenKeys& table, const Rows& rows,
                     std::vector<Fault>& faults) {
  Selection sound = row_range(0, rows.count);
  for (const Fault& fault : faults) sound[fault.row] = kNoRow;
  std::erase(sound, kNoRow);
  for (const RowIndex row : table.find_duplicates(faults.empty() ? rows : rows.gather(sound)))
    faults.push_back({sound[row], RejectReason::Malformed, duplicate_key(target, rows, sound[row])});
  std::ranges::sort(faults, {}, &Fault::row);
}

// The entries of `by_row` at `rows`. An empty list stays empty.
template <class T>
std::vector<T> entries_at(const std::vector<T>& by_row, const Selection& rows) {
  std::vector<T> entries;
  for (size_t i = 0; i < rows.size() && !by_row.empty(); ++i) entries.push_back(by_row[rows[i]]);
  return entries;
}

}  // namespace

Rows Screened::all_or_nothing() && {
  if (refusals.empty()) return std::move(rows);
  SqlError& error = refusals.front().error;
  if (error.hint.empty()) error.hint = "With on_error = 'ignore', bad rows go to weir.rejected.";
  throw std::move(error);
}

void Screened::report(const RelationInfo& object, Rejections& rejections) const {
  for (const Refusal& refusal : refusals)
    rejections.add(object, refusal.reason, refusal.error.message, refusal.raw);
}

Intake::Intake(const IntakeTarget& target, const RowExpressions& completion, std::vector<size_t> ordinals,
               FunctionContext functions)
    : target_(target),
      ordinals_(std::move(ordinals)),
      zone_(functions.zone),
      partial_edits_(completion.input) {
  for (const plan::Expr& expr : completion.exprs) columns_.emplace_back(expr, completion.input, functions);
}

Rows Intake::evaluate(const Rows& given, RowErrors& errors) {
  const Batch batch{.rows = given};
  Rows rows{.count = given.count};
  for (Evaluator& column : columns_) rows.columns.push_back(column.evaluate(batch, errors));
  return rows;
}

Screened Intake::screen(Decoded decoded, int64_t now, const TakenKeys* table) {
  Rows given = std::move(decoded.rows);
  RowErrors errors;
  Rows rows = evaluate(given, errors);
  if (PartialEdits::has_any(decoded.edits)) {
    WEIR_ASSERT(table != nullptr);
    errors = partial_edits_.complete(given, decoded.edits, rows, *target_.info, *table);
    // Computed columns may read the values that have been filled in.
    rows = evaluate(given, errors);
  }
  std::vector<Fault> faults;
  for (RowError& failed : errors)
    faults.push_back({failed.row, RejectReason::Malformed, std::move(failed.error)});
  faults = find_faults(target_, rows, ordinals_, now, std::move(faults), decoded.edits);
  if (table && decoded.edits.empty()) find_duplicates(*target_.info, *table, rows, faults);

  // The decoder's bad rows and these faults are merged in the order of the input.
  Screened screened;
  Selection taken;
  auto bad = decoded.bad_rows.begin();
  auto fault = faults.begin();
  for (RowIndex row = 0; bad != decoded.bad_rows.end() || (!faults.empty() && row < rows.count); ++row) {
    for (; bad != decoded.bad_rows.end() && bad->rows_before == row; ++bad) {
      screened.refusals.push_back(
          {RejectReason::Malformed, std::move(bad->error), std::move(bad->raw), taken.size()});
    }
    if (fault != faults.end() && fault->row == row) {
      fault->error.message = fmt::format("{}: {}", decoded.place_of(row), fault->error.message);
      screened.refusals.push_back(
          {fault->reason, std::move(fault->error), row_text(given, row, zone_), taken.size()});
      ++fault;
    } else if (row < rows.count) {
      taken.push_back(row);
    }
  }
  screened.rows = faults.empty() ? std::move(rows) : rows.gather(taken);
  screened.edits = faults.empty() ? std::move(decoded.edits) : entries_at(decoded.edits, taken);
  screened.origin_of_row =
      faults.empty() ? std::move(decoded.origin_of_row) : entries_at(decoded.origin_of_row, taken);
  return screened;
}

void Intake::check(const IntakeTarget& target, const Rows& rows, int64_t now) {
  std::vector<Fault> faults = find_faults(target, rows, target_ordinals(*target.info, {}), now, {});
  if (faults.empty()) return;
  throw std::move(faults[0].error)
      .with_detail(fmt::format("Failing row contains ({}).",
                               printable(row_text(rows, faults[0].row, TimeZone()), 1000)));
}

void Intake::check_time(const IntakeTarget& stream, const Value& time, int64_t now) {
  std::vector<Fault> faults =
      find_faults(stream, Rows{{share(Column::repeated(time, 1))}, 1}, {*stream.info->time_column}, now, {});
  if (!faults.empty()) throw std::move(faults[0].error);
}

std::vector<InputColumn> input_columns(const RowExpressions& completion) {
  std::vector<InputColumn> columns;
  for (const plan::Column& column : completion.input) columns.push_back({column.name, column.type});
  return columns;
}

std::vector<InputColumn> source_columns(const ObjectInfo& info, const RowExpressions& completion) {
  plan::ColumnSet in_key;
  for (const size_t ordinal : info.primary_key) completion.exprs[ordinal].collect_columns(in_key);
  plan::ColumnSet required;
  for (size_t ordinal = 0; ordinal < completion.exprs.size(); ++ordinal) {
    if (info.columns[ordinal].not_null) completion.exprs[ordinal].collect_columns(required);
  }
  std::vector<InputColumn> columns = input_columns(completion);
  const std::vector<size_t> ordinals = given_ordinals(info, {});
  for (size_t c = 0; c < columns.size(); ++c) {
    columns[c].metadata = info.columns[ordinals[c]].metadata;
    if (const std::optional<Rows>& older = info.columns[ordinals[c]].in_older_rows)
      columns[c].if_absent = older->columns[0]->get(0);
    columns[c].is_key = in_key.contains(completion.input[c].id);
    columns[c].is_required = required.contains(completion.input[c].id);
  }
  for (const ColumnInfo& dropped : info.dropped_fields) {
    InputColumn* last = nullptr;
    InputColumn* next = nullptr;
    for (size_t c = 0; c < columns.size() && !next; ++c) {
      if (columns[c].metadata.empty())
        (info.columns[ordinals[c]].number > dropped.number ? next : last) = &columns[c];
    }
    if (next || last) ++(next ? next->dropped_before : last->dropped_after);
  }
  return columns;
}

PartialCompletion::PartialCompletion(const RowExpressions& whole, const std::vector<size_t>& ordinals) {
  plan::ColumnSet read;
  for (const size_t ordinal : ordinals)
    completion.exprs.emplace_back(whole.exprs[ordinal]).collect_columns(read);
  for (const plan::Column& column : whole.input) {
    needed.push_back(read.contains(column.id));
    if (needed.back()) completion.input.push_back(column);
  }
}

StreamTime::Options read_time_options(OptionReader& options, const ObjectInfo& stream) {
  StreamTime::Options time{.idle_timeout_micros = options.duration_micros("idle_timeout")};
  const std::optional<int64_t> max_future = options.duration_micros("max_future");
  if (stream.time_column && stream.time.type.is_timestamp()) {
    // A TIMESTAMP's zone is unknown, so it may be ahead by most of a day and still be right.
    time.max_future_micros = max_future.value_or(
        stream.time.type.id == TypeId::Timestamp ? kMicrosPerDay : 600 * kMicrosPerSecond);
  } else if (max_future || time.idle_timeout_micros) {
    throw options.invalid(
        max_future ? "max_future" : "idle_timeout",
        "It compares event time with the clock, so it needs a WATERMARK on a timestamp column.");
  }
  return time;
}

SqlError duplicate_key(const ObjectInfo& table, const Rows& rows, RowIndex row) {
  std::vector<std::string> names;
  for (const size_t ordinal : table.primary_key) names.push_back(table.columns[ordinal].name);
  const std::string key = printable(row_text(rows.pick_columns(table.primary_key), row, TimeZone()), 1000);
  return SqlError(sqlstate::kUniqueViolation, "duplicate key value violates unique constraint \"{}_pkey\"",
                  table.name)
      .with_detail(fmt::format("Key ({})=({}) already exists.", join(names, ", "), key))
      .with_hint("INSERT ... ON CONFLICT can skip or update such a row.");
}

}  // namespace weir
