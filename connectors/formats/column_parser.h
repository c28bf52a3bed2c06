#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "connectors/formats/format.h"
#include "connectors/formats/grid.h"
#include "connectors/formats/time_format.h"

namespace weir {

// Whose conventions the input follows.
enum class Origin : uint8_t {
  Copy,  // PostgreSQL's, exactly
  File,  // those of people and spreadsheets: untidy input is taken, and ambiguous input is not
};

struct ValueRules {
  Origin origin = Origin::Copy;
  bool is_json = false;     // so CSV's options are no remedy
  bool is_endless = false;  // each line must be judged alone, since there is no whole input to judge
  bool decimal_comma = false;
  std::string null;  // read as NULL even in quotes, where it could be no value of the column
  std::optional<TimeFormat> timestamp_format;
  std::optional<TimeFormat> date_format;
};

inline bool has_fraction(Type type) { return type.is_number() && !type.is_integer(); }

// The text of a value, followed by padding. A NULL has no data() at all.
using FieldText = std::string_view;

// Room, with padding, for the text of a field that cannot be read where it lies. `holder` keeps it.
FieldText hold_field(std::string_view text, Column& holder);

// As parse_into, but a TIMESTAMP with an offset is moved to UTC. Only SQL and plain COPY ignore offsets.
void parse_from_outside(std::string_view text, const TimeZone& zone, Column& values, size_t row);

// Converts one column of a batch from text.
class ColumnParser {
 public:
  ColumnParser(InputColumn column, const ValueRules& rules, TimeZone zone);

  const InputColumn& column() const { return column_; }

  // Long text is not copied: the caller has the result keep the fields' memory.
  Column parse(std::span<const FieldText> fields, RowErrors& errors);
  Column parse(const GridColumn& fields, RowErrors& errors);

 private:
  // With `only_unread`, those that a vector reader has left.
  template <class Fields>
  void parse_by_type(Fields fields, bool only_unread, Column& values, RowErrors& errors);
  template <class T, class Fields, class Reader>
  void parse_all(Fields fields, bool only_unread, Reader read, Column& values, RowErrors& errors);
  // Unknown if the usual spellings do not apply.
  TypeId quick_type() const { return decimal_comma_ || time_format_ ? TypeId::Unknown : column_.type.id; }
  void parse_unusual(FieldText field, RowIndex row, Column& values, RowErrors& errors);
  void parse_from_file(FieldText field, RowIndex row, Column& values);
  void parse_undeclared_time(std::string_view text, RowIndex row, Column& values);
  std::string advice(std::string_view text) const;

  InputColumn column_;
  ValueRules rules_;
  bool decimal_comma_;
  std::optional<TimeFormat> time_format_;
  TimeZone zone_;
};

}  // namespace weir
