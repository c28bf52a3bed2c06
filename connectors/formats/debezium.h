#pragma once

#include <map>

#include "connectors/formats/debezium_values.h"

namespace weir {

// Turns Debezium's JSON events into edits of a table.
//
// An error with SQLSTATE 42P16 says that the table, as it is declared, cannot follow the feed. It must stop
// the source, so that no event is lost before the declaration is mended. Any other error concerns one event.
class DebeziumReader {
 public:
  struct Event {
    std::string_view value;
    std::string_view key;         // with no data() if the message has none
    uint32_t line = 0;            // what Decoded::lines is to hold for its rows
    bool is_partitioned = false;  // the feed has several partitions, with no order among them
    bool has_old_key = false;     // a header says that it is the insert of a change of key
  };

  // `rules` may be empty.
  DebeziumReader(DebeziumRules rules, std::vector<InputColumn> columns, TimeZone zone);

  // Each adds the message's edits, or throws. An event that cannot be read may still delete its outdated row.
  void add_event(const Event& event);
  void add_tombstone(const Event& event);
  // The edits that have been added since the last call.
  Decoded take();

  // Turns Kafka Connect's {"schema", "payload"}, in canonical JSON and with a flat row as its payload, into a
  // plain JSON object. The values that the schema says are encoded are decoded.
  std::string read_record(std::string_view envelope);

 private:
  using RowSchema = std::map<std::string, DebeziumSchema>;

  struct Cell {
    std::string name;       // empty if the field is missing
    std::string_view json;  // empty if it is null or missing
  };
  using Row = std::vector<Cell>;  // by column

  // How the message's key, which picks its partition, relates to the table's.
  struct MessageKey {
    bool is_within_table_key = false;
    bool has_names = false;
    std::vector<size_t> missing;  // the table's key columns that it does not name
  };

  void add_change(const Event& event, std::string_view envelope, std::string_view op);
  // For a row whose large values later events may leave out.
  std::vector<Value> convert_or_delete(const Event& event, const Row& row, const RowSchema& schema);
  void add_delete(const Event& event, const Row& before, const RowSchema& schema, const MessageKey& key,
                  TableEdit edit);
  void add(const Event& event, TableEdit edit, std::vector<Value> values);
  MessageKey examine_key(std::string_view text, const Row& row) const;
  const RowSchema& schema_of(std::string_view envelope, bool is_flat);
  std::optional<size_t> column_named(const std::string& name) const;
  Row row_of(std::string_view object) const;
  bool has_key(const Row& row) const;
  std::vector<Value> convert(const Row& row, const RowSchema& schema, bool only_key) const;
  Value convert(const Cell& cell, const RowSchema& schema, size_t column) const;

  DebeziumRules rules_;
  std::vector<InputColumn> columns_;
  TimeZone zone_;
  std::vector<size_t> key_;
  std::map<std::string, size_t> by_name_;
  std::map<std::string, size_t> by_folded_name_;
  std::string last_schema_text_;
  RowSchema last_schema_;
  std::vector<std::vector<Value>> rows_;
  Decoded added_;  // all but its rows
};

}  // namespace weir
