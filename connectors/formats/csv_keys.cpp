#include "connectors/formats/csv_keys.h"

#include <algorithm>
#include <set>

#include "common/strings.h"
#include "connectors/formats/buffered_decoder.h"

namespace weir {

// A line's fields as they are written, with their quotes. There are none if a quote is not closed.
std::vector<std::string_view> CsvKeys::fields_of(std::string_view line) const {
  const std::string padded = std::string(line) + '\n' + std::string(kPaddingBytes, '\0');
  Scanner scanner(dialect_.syntax);
  scanner.scan({padded.data(), line.size() + 1});
  std::vector<std::string_view> fields;
  const std::span<const uint32_t> ends = scanner.field_ends();
  for (size_t field = 1; !scanner.line_ends().empty() && field <= scanner.line_ends()[0]; ++field) {
    const uint32_t start = ends[field - 1] + 1;
    fields.push_back(line.substr(start, ends[field] - start));
  }
  return fields;
}

void CsvKeys::learn(std::string_view key, std::string_view value) {
  if (is_certain_ || order_.size() < 2 || key.empty()) return;
  const std::vector<std::string_view> of_key = fields_of(key);
  const std::vector<std::string_view> of_value = fields_of(value);
  if (of_key.size() != order_.size() || of_value.size() <= std::ranges::max(order_)) return;
  const auto fits = [&](size_t field, size_t slot) { return of_key[field] == of_value[order_[slot]]; };
  size_t fitting = 0;
  for (size_t field = 0; field < order_.size(); ++field) {
    for (size_t other = 0; other < order_.size() && !fits(field, field); ++other) {
      if (fits(field, other) && !fits(other, other)) std::swap(order_[field], order_[other]);
    }
    fitting += fits(field, field) ? 1 : 0;
  }
  is_certain_ = fitting == order_.size() && std::set(of_key.begin(), of_key.end()).size() == fitting;
}

std::string CsvKeys::row_with_key(std::string_view key) const {
  std::vector<std::string> row(columns_);
  if (order_.size() == 1 && !key.starts_with(dialect_.syntax.quote)) {
    // A producer need not quote the plain value of one column.
    dialect_.write_field(key, false, row[order_[0]]);
  } else if (const std::vector<std::string_view> fields = fields_of(key); fields.size() == order_.size()) {
    for (size_t field = 0; field < fields.size(); ++field) row[order_[field]] = fields[field];
  } else {
    throw SqlError(sqlstate::kInvalidText,
                   "the tombstone's key does not have the {} fields of the primary key", order_.size());
  }
  return join(row, {&dialect_.syntax.delimiter, 1});
}

}  // namespace weir
