#pragma once

#include <map>

#include "connectors/formats/format.h"

namespace weir {

// What the options say of values that come with no schema.
struct DebeziumRules {
  static DebeziumRules from_options(OptionReader& options);

  std::optional<int64_t> nanos_per_tick;  // of times that are numbers
  std::optional<bool> decimals_are_base64;
};

// Turns Debezium's JSON events into plain JSON rows. Each call throws for what is no such event.
class DebeziumReader {
 public:
  struct Edit {
    TableEdit kind;
    std::string row;
  };

  // What an event's schema says of a field.
  struct FieldSchema {
    std::string type;  // such as "int64"
    std::string name;  // the last part of its logical name, such as "MicroTimestamp"
    int64_t scale = 0;
  };

  DebeziumReader(DebeziumRules rules, std::vector<InputColumn> columns);

  std::vector<Edit> read_event(std::string_view text);
  // The row that a tombstone deletes. Nothing if its key does not say: the event before it has.
  std::optional<std::string> read_key(std::string_view text);

 private:
  using RowSchema = std::map<std::string, FieldSchema>;

  struct Cell {
    std::string name;
    std::string_view json;  // empty if it is null or missing
  };
  using Row = std::vector<Cell>;  // by column

  const RowSchema& schema_of(std::string_view envelope, bool is_key);
  Row row_of(std::string_view object) const;
  bool has_key(const Row& row) const;
  std::string convert(const Row& row, const RowSchema& schema, bool only_key) const;

  DebeziumRules rules_;
  std::vector<InputColumn> columns_;
  std::map<std::string, size_t> by_name_;
  std::map<std::string, size_t> by_folded_name_;
  std::string last_schema_text_;
  RowSchema last_schema_;
};

// A value that is not null, as JSON that a column of that type reads. `schema` is null if there is none.
std::string debezium_value(std::string_view json, const DebeziumReader::FieldSchema* schema, Type type,
                           const DebeziumRules& rules);

}  // namespace weir
