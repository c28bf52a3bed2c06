#include "connectors/formats/record.h"

#include <utf8proc.h>

#include <algorithm>

#include "common/limits.h"
#include "common/strings.h"

namespace weir {
namespace {

constexpr std::string_view kColumnPrefix = "column ";
constexpr size_t kShownValueBytes = 100;
constexpr size_t kShownCauseBytes = 400;

// Of bytes that have a NUL, or are not UTF-8.
size_t first_bad_byte(std::string_view bytes) {
  const auto* data = reinterpret_cast<const utf8proc_uint8_t*>(bytes.data());
  utf8proc_ssize_t offset = 0;
  utf8proc_int32_t code_point = 0;
  while (true) {
    const auto size = utf8proc_iterate(data + offset, std::ssize(bytes) - offset, &code_point);
    if (size <= 0 || code_point == 0) return offset;
    offset += size;
  }
}

const char* advice_on_bytes(std::string_view bytes) {
  if (bytes.starts_with("PK\x03\x04"))
    return "This is a workbook or a ZIP archive. Save or unpack it as CSV.";
  if (bytes.starts_with("\x1F\x8B") || bytes.starts_with("\x28\xB5\x2F\xFD")) {
    return "This is compressed. Unpack it, or read it from a file whose name ends in .gz or .zst.";
  }
  return "If the text has another encoding, name it in the option encoding: 'windows-1252', 'UTF-16'.";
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

std::string excerpt(std::string_view line, size_t offset) {
  constexpr size_t kBytesBefore = 40;
  size_t start = offset > kBytesBefore ? offset - kBytesBefore : 0;
  while (start > 0 && (line[start] & 0xC0) == 0x80) --start;
  return (start > 0 ? "..." : "") + printable(line.substr(start), kShownValueBytes);
}

bool is_text(std::string_view bytes) {
  return is_valid_utf8(bytes) && bytes.find('\0') == std::string_view::npos;
}

void check_text(std::string_view bytes) {
  if (is_text(bytes)) return;
  const size_t offset = first_bad_byte(bytes);
  throw SqlError(
      sqlstate::kInvalidEncoding, "{} in \"{}\"",
      bytes[offset] == '\0' ? "text cannot hold the NUL byte" : "invalid byte sequence for encoding \"UTF8\"",
      excerpt(bytes, offset))
      .with_hint(advice_on_bytes(bytes));
}

SqlError on_line(SqlError error, uint64_t line, std::string_view word) {
  const char* separator = error.message.starts_with(kColumnPrefix) ? "," : ":";
  error.message = fmt::format("{} {}{} {}", word, line, separator, error.message);
  return error;
}

SqlError without_line(SqlError error) {
  if (error.message.starts_with("line ")) error.message.erase(0, error.message.find_first_of(",:") + 2);
  return error;
}

void name_origin(SqlError& error, std::string_view origin) {
  error.message =
      fmt::format("{}{} {}", origin, error.message.starts_with("line ") ? "," : ":", error.message);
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
