#include "connectors/formats/header.h"

#include <algorithm>

#include "common/strings.h"
#include "connectors/formats/names.h"

namespace weir {
namespace {

constexpr size_t kShownHeaderBytes = 300;

std::vector<uint32_t> fields_named(const HeaderLine& header, std::string_view name) {
  std::vector<uint32_t> exact;
  std::vector<uint32_t> alike;
  const std::string folded = folded_name(name);
  for (uint32_t field = 0; field < header.names.size(); ++field) {
    const std::string_view candidate = trim_space(header.names[field]);
    if (candidate == name) exact.push_back(field);
    if (folded_name(candidate) == folded) alike.push_back(field);
  }
  return exact.empty() ? alike : exact;
}

bool mentions_all(std::string_view line, std::span<const InputColumn> columns) {
  const std::string text = folded_name(line);
  return std::ranges::all_of(columns, [&](const InputColumn& column) {
    return column.if_absent || text.find(folded_name(column.name)) != text.npos;
  });
}

std::string later_header_advice(const HeaderLine& header, std::span<const InputColumn> columns) {
  std::string_view rest = header.following;
  for (uint64_t line = header.record.line + 1; !rest.empty(); ++line) {
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    const std::string_view text = rest.substr(0, rest.find_first_of("\r\n"));
    if (mentions_all(text, columns)) {
      return fmt::format("If the header is on line {}, set skip_rows = {}.", line, line - 1);
    }
    rest.remove_prefix(text.size());
  }
  return "";
}

std::string missing_column_advice(const HeaderLine& header, std::span<const InputColumn> columns,
                                  const InputColumn& missing, char delimiter) {
  std::vector<std::string> names;
  for (const std::string& name : header.names) names.emplace_back(trim_space(name));
  const bool has_some = std::ranges::any_of(
      columns, [&](const InputColumn& column) { return !fields_named(header, column.name).empty(); });
  std::string advice;
  if (!has_some && !mentions_all(header.record.raw, columns)) advice = later_header_advice(header, columns);
  if (advice.empty() && !has_some) advice = delimiter_advice(header.record.raw, delimiter);
  if (advice.empty()) advice = suggest(missing.name, names);
  if (!advice.empty()) return advice;
  return has_some ? "Name the column as the header does, in double quotes if need be."
                  : "If the file has no header, set header = false. If it comes later, set skip_rows.";
}

}  // namespace

std::vector<uint32_t> match_by_name(const HeaderLine& header, std::span<const InputColumn> columns,
                                    char delimiter) {
  const std::string detail =
      fmt::format("The header is: {}", printable(header.record.raw, kShownHeaderBytes));
  std::vector<uint32_t> fields;
  for (const InputColumn& column : columns) {
    const std::vector<uint32_t> found = fields_named(header, column.name);
    if (found.empty() && column.if_absent) {
      fields.push_back(kAbsentField);
      continue;
    }
    if (found.empty()) {
      throw SqlError(sqlstate::kUndefinedColumn, "line {}: the header has no field for column {}",
                     header.record.line, quote_name(column.name))
          .with_detail(detail)
          .with_hint(missing_column_advice(header, columns, column, delimiter));
    }
    if (found.size() > 1) {
      throw SqlError(sqlstate::kAmbiguousColumn,
                     "line {}: fields {} and {} of the header both name column {}", header.record.line,
                     found[0] + 1, found[1] + 1, quote_name(column.name))
          .with_detail(detail)
          .with_hint("To read fields by position, set header = false and skip_rows = 1.");
    }
    fields.push_back(found[0]);
  }
  return fields;
}

void check_exact_match(const HeaderLine& header, std::span<const InputColumn> columns) {
  if (header.names.size() != columns.size()) {
    throw SqlError(sqlstate::kBadCopyFormat,
                   "line {}: wrong number of fields in header line: got {}, expected {}", header.record.line,
                   header.names.size(), columns.size());
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (header.names[i] == columns[i].name) continue;
    throw SqlError(sqlstate::kBadCopyFormat,
                   R"(line {}: column name mismatch in header line field {}: got "{}", expected "{}")",
                   header.record.line, i + 1, printable(header.names[i], kShownHeaderBytes), columns[i].name);
  }
}

std::string delimiter_advice(std::string_view line, char delimiter) {
  if (line.starts_with("{\"")) return "If each line is a JSON object, set format = 'json'.";
  char likeliest = delimiter;
  for (const char other : {',', ';', '\t', '|'}) {
    if (std::ranges::count(line, other) > std::ranges::count(line, likeliest)) likeliest = other;
  }
  if (likeliest == delimiter) return "";
  const std::string spelled = likeliest == '\t' ? "E'\\t'" : quote_literal({&likeliest, 1});
  return fmt::format("If {0} separates the fields, set the option delimiter to {0}.", spelled);
}

}  // namespace weir
