#include "connectors/formats/record.h"

#include <algorithm>

#include "common/limits.h"
#include "common/strings.h"

namespace weir {
namespace {

constexpr std::string_view kColumnPrefix = "column ";
constexpr size_t kShownValueBytes = 100;
constexpr size_t kShownCauseBytes = 400;

SqlError on_line(SqlError error, uint64_t line) {
  const char* separator = error.message.starts_with(kColumnPrefix) ? "," : ":";
  error.message = fmt::format("line {}{} {}", line, separator, error.message);
  return error;
}

}  // namespace

SqlError value_error(SqlError cause, const InputColumn& column, std::string_view value) {
  const std::string shown = printable(value, kShownValueBytes);
  cause.message = fmt::format("{}{}: {}", kColumnPrefix, quote_name(column.name),
                              printable(cause.message, kShownCauseBytes));
  if (!value.empty() && cause.message.find('"' + shown) == std::string::npos) {
    cause.message += fmt::format(": \"{}\"", shown);
  }
  return cause;
}

void refuse_nulls(const Column& values, const InputColumn& column, RowErrors& errors) {
  if (!column.not_null || !values.nulls()) return;
  const SqlError error =
      value_error({sqlstate::kNotNullViolation, "null value violates not-null constraint"}, column, "");
  for (RowIndex row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) errors.push_back({row, error});
  }
}

SqlError row_too_long(uint64_t line) {
  return {sqlstate::kLimitExceeded, "line {}: the row is longer than the limit of {} MiB", line,
          limits::kValueBytes / limits::kMiB};
}

void check_text(std::string_view bytes) {
  if (is_valid_utf8(bytes) && bytes.find('\0') == std::string_view::npos) return;
  throw SqlError(sqlstate::kInvalidEncoding, "invalid byte sequence for encoding \"UTF8\" in \"{}\"",
                 printable(bytes, kShownValueBytes))
      .with_hint(
          "If the text has another encoding, name it in the option encoding: 'windows-1252', 'UTF-16'.");
}

Decoded assemble(std::span<const Record> records, std::vector<ColumnPtr> columns, RowErrors errors) {
  Decoded decoded{.rows = {std::move(columns), records.size()}};
  decoded.lines.resize(records.size());
  std::ranges::transform(records, decoded.lines.begin(), &Record::line);
  if (errors.empty()) return decoded;

  std::vector<SqlError*> first_errors(records.size());
  for (RowError& error : errors) {
    if (!first_errors[error.row]) first_errors[error.row] = &error.error;
  }
  Selection good;
  decoded.lines.clear();
  for (RowIndex row = 0; row < records.size(); ++row) {
    const Record& record = records[row];
    if (first_errors[row]) {
      decoded.bad_rows.push_back({on_line(std::move(*first_errors[row]), record.line),
                                  std::string(record.raw.substr(0, limits::kRejectedRawBytes)), good.size()});
    } else {
      good.push_back(row);
      decoded.lines.push_back(record.line);
    }
  }
  decoded.rows = decoded.rows.gather(good);
  return decoded;
}

}  // namespace weir
