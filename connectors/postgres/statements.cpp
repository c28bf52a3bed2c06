#include "connectors/postgres/statements.h"

#include <algorithm>

#include "common/encoding/text_form.h"
#include "common/strings.h"
#include "common/types/jsonb.h"

namespace weir::postgres {
namespace {

template <class Write>
std::string join_columns(const std::vector<size_t>& columns, std::string_view separator, const Write& write) {
  std::vector<std::string> parts;
  for (const size_t column : columns) parts.push_back(write(column));
  return join(parts, separator);
}

// As a condition, this makes that part of a WITH run to its end before the statement writes its first row.
std::string after_all_of(std::string_view part) {
  return fmt::format("(SELECT count(*) FROM {}) >= 0", part);
}

}  // namespace

Statements::Statements(TargetTable table, std::vector<size_t> key)
    : table_(std::move(table)), key_(std::move(key)) {
  for (size_t c = 0; c < table_.written.size(); ++c) {
    all_.push_back(c);
    if (std::ranges::count(key_, c) == 0) others_.push_back(c);
  }
}

std::string Statements::append() const {
  return fmt::format("COPY {} ({}) FROM STDIN", table_.name, names());
}

std::string Statements::remove(bool has_nulls) const {
  return fmt::format("WITH {} DELETE FROM {} t USING weir_rows r WHERE {}", given(key_), table_.name,
                     match(has_nulls));
}

// ON CONFLICT would need a unique index.
std::string Statements::put(bool has_nulls) const {
  std::string with = given(all_);
  std::string is_new = fmt::format("NOT EXISTS (SELECT FROM {} t WHERE {})", table_.name, match(has_nulls));
  if (!others_.empty()) {
    const auto assign = [&](size_t c) { return fmt::format("{} = r.c{}", table_.written[c].name, c); };
    with += fmt::format(", weir_updated AS (UPDATE {} t SET {} FROM weir_rows r WHERE {} RETURNING 1)",
                        table_.name, join_columns(others_, ", ", assign), match(has_nulls));
    // A new row may take a unique value that an updated one gives up.
    is_new += " AND " + after_all_of("weir_updated");
  }
  return fmt::format("WITH {} INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT * FROM weir_rows r WHERE {}",
                     with, table_.name, names(), is_new);
}

std::optional<std::string> Statements::free_unique_values(bool has_nulls) const {
  if (others_.empty()) return std::nullopt;
  if (table_.can_reinsert) return reinsert(has_nulls);
  std::vector<size_t> unique = others_;
  std::erase_if(unique, [&](size_t c) { return !table_.written[c].is_in_unique_index; });
  return unique.empty() ? std::nullopt : std::optional(set_spare_values(unique, has_nulls));
}

// It is one statement, because foreign keys that refer to the rows are checked at the end of each.
std::string Statements::reinsert(bool has_nulls) const {
  std::vector<std::string> values;
  for (const std::string& name : table_.storable) {
    const size_t c =
        std::ranges::find(table_.written, name, &TargetTable::Column::name) - table_.written.begin();
    values.push_back(c < all_.size() ? fmt::format("r.c{}", c) : "t." + name);
  }
  return fmt::format(
      "WITH {0}, weir_deleted AS (DELETE FROM {1} t USING weir_rows r WHERE {2} RETURNING {3}) "
      "INSERT INTO {1} ({4}) OVERRIDING SYSTEM VALUE SELECT * FROM weir_deleted WHERE {5}",
      given(all_), table_.name, match(has_nulls), join(values, ", "), join(table_.storable, ", "),
      after_all_of("weir_deleted"));
}

std::string Statements::set_spare_values(const std::vector<size_t>& columns, bool has_nulls) const {
  const auto changes = [&](size_t c) {
    return fmt::format("t.{} IS DISTINCT FROM r.c{}", table_.written[c].name, c);
  };
  const auto assign = [&](size_t c) {
    const TargetTable::Column& column = table_.written[c];
    return fmt::format("{0} = CASE WHEN {1} THEN CAST({2} AS {3}) ELSE t.{0} END", column.name, changes(c),
                       spare_value(c), column.type);
  };
  return fmt::format(
      "WITH {} UPDATE {} t SET {} FROM (SELECT *, row_number() OVER () AS place FROM weir_rows) r "
      "WHERE {} AND ({})",
      given(all_), table_.name, join_columns(columns, ", ", assign), match(has_nulls),
      join_columns(columns, " OR ", changes));
}

// One that no row has or is about to take.
std::string Statements::spare_value(size_t c) const {
  const TargetTable::Column& column = table_.written[c];
  if (column.can_be_cleared) return "NULL";
  if (column.category == "B") return "false";
  if (column.category != "N" && column.category != "D") return "md5(random()::text)";
  return fmt::format("greatest((SELECT max({}) FROM {}), (SELECT max(c{}) FROM weir_rows)) + r.place{}",
                     column.name, table_.name, c,
                     column.category == "N"       ? ""
                     : column.base_type == "date" ? "::int"
                                                  : " * interval '1 s'");
}

void Statements::encode(const Rows& rows, size_t row, bool only_key, const TimeZone& zone,
                        std::string& out) const {
  std::string text;
  out += '{';
  for (const size_t c : only_key ? key_ : all_) {
    if (rows.columns[c]->is_null(row)) continue;
    text.clear();
    format_into(*rows.columns[c], row, zone, text);
    out += fmt::format(R"({}"c{}":)", out.back() == '{' ? "" : ",", c);
    append_json_string(text, out);
  }
  out += '}';
}

// Defines weir_rows, whose columns are named by their places: c0, c1, ...
std::string Statements::given(const std::vector<size_t>& columns) const {
  // json_to_recordset would make a JSON string of the text, where COPY parses it.
  const auto is_json = [&](size_t c) {
    return table_.written[c].base_type == "json" || table_.written[c].base_type == "jsonb";
  };
  const auto select = [&](size_t c) {
    return is_json(c) ? fmt::format("c{0}::{1} AS c{0}", c, table_.written[c].type) : fmt::format("c{}", c);
  };
  const auto declare = [&](size_t c) {
    return fmt::format("c{} {}", c, is_json(c) ? "text" : table_.written[c].type);
  };
  return fmt::format("weir_rows AS (SELECT {} FROM json_to_recordset($1) AS j ({}))",
                     join_columns(columns, ", ", select), join_columns(columns, ", ", declare));
}

// Only = can use an index. Arrays take NULLs as equal, and unlike IS NOT DISTINCT FROM they can be hashed.
std::string Statements::match(bool has_nulls) const {
  return join_columns(key_, " AND ", [&](size_t c) {
    const std::string& name = table_.written[c].name;
    if (!has_nulls) return fmt::format("t.{} = r.c{}", name, c);
    return fmt::format("ARRAY[t.{0}] = ARRAY[r.c{1}] AND t.{0} IS NOT DISTINCT FROM r.c{1}", name, c);
  });
}

std::string Statements::names() const {
  return join_columns(all_, ", ", [&](size_t c) { return table_.written[c].name; });
}

}  // namespace weir::postgres
