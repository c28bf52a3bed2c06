#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/column_parser.h"
#include "connectors/formats/scanner.h"

namespace weir {

enum class Header : uint8_t {
  None,
  Skip,    // a line that is passed over, or written
  Match,   // it must name the columns exactly, in order
  ByName,  // it says where each column is
};

// What to do with a kind of line that may or may not be a row. Unless the user says, a doubtful one is a bad
// row.
enum class LineRule : uint8_t { Unsaid, Skip, Read };

// CSV, or PostgreSQL's text format, which has backslashes in place of quotes.
struct Dialect {
  bool is_csv() const { return syntax.quote != '\0'; }

  // The value that a field stands for. If that is not a part of `raw`, `holder` keeps it.
  // Throws if the field is malformed.
  FieldText read_field(std::string_view raw, Column& holder) const;
  // Appends a value that is not NULL, so that it reads back the same.
  void write_field(std::string_view value, bool force_quotes, std::string& out) const;

  Syntax syntax;
  std::string null;
  Header header = Header::None;
  uint64_t skip_rows = 0;
  bool skips_leading_spaces = false;
  bool escapes_formulas = false;      // on output
  bool ignores_extra_fields = false;  // in any row, and not only if the first has as many
  LineRule empty_rows = LineRule::Unsaid;
  LineRule repeated_header = LineRule::Unsaid;
  ValueRules values;
};

// Takes `delimiter`, `null` and, for CSV, `quote` and `escape`.
Dialect read_dialect(OptionReader& options, bool is_csv, char default_delimiter, Origin origin);

}  // namespace weir
