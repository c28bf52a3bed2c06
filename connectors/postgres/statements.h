#pragma once

#include <optional>

#include "common/columns/rows.h"
#include "common/time/time_zone.h"
#include "connectors/postgres/target_table.h"

namespace weir::postgres {

// The SQL that writes a sink's rows.
//
// The statements for a key take a JSON array of rows as $1. Each value in it is the text that COPY would be
// given, and is read by the same input function, so a row means the same with a key and without one.
// `has_nulls` says whether a key among the rows may hold NULL.
class Statements {
 public:
  Statements(TargetTable table, std::vector<size_t> key);

  std::string append() const;
  std::string remove(bool has_nulls) const;
  std::string put(bool has_nulls) const;
  // PostgreSQL checks a unique index after each row, so `put` fails if rows trade values. Run before it, this
  // frees the values that they give up. Nothing if the sink writes no such column.
  std::optional<std::string> free_unique_values(bool has_nulls) const;

  // Appends an element of $1.
  void encode(const Rows& rows, size_t row, bool only_key, const TimeZone& zone, std::string& out) const;

 private:
  std::string given(const std::vector<size_t>& columns) const;
  std::string match(bool has_nulls) const;
  std::string names() const;
  std::string reinsert(bool has_nulls) const;
  std::string set_spare_values(const std::vector<size_t>& columns, bool has_nulls) const;
  std::string spare_value(size_t column) const;

  TargetTable table_;
  std::vector<size_t> key_;
  std::vector<size_t> all_;
  std::vector<size_t> others_;
};

}  // namespace weir::postgres
