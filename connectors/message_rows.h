#pragma once

#include "connectors/formats/messages.h"
#include "connectors/source.h"

namespace weir {

// A message of a partitioned log, such as Kafka's.
struct Envelope {
  std::string_view value;  // a tombstone has no data()
  std::string_view key;    // likewise if there is none
  int32_t partition = 0;
  int64_t offset = 0;
  int64_t timestamp_millis = -1;  // negative if it has none
  bool has_old_key = false;       // it has the header with which Debezium marks a change of key
};

// For a source that has no messages.
void refuse_metadata(const std::vector<InputColumn>& columns);

// How a message becomes a row: METADATA columns from its envelope, and the others from its value.
struct RowRecipe {
  static RowRecipe from_options(OptionReader& options, const SourceContext& context);

  std::vector<InputColumn> columns;
  InputFormat format;
  TimeZone zone;
  bool takes_tombstones;
  CsvKeys::Order key_order;  // the key columns of the value, as the primary key lists them
};

class MessageRows {
 public:
  // `key_order` is what an earlier reader of the same messages has learned, if anything.
  explicit MessageRows(const RowRecipe& recipe, const CsvKeys::Order& key_order = {})
      : recipe_(recipe),
        decoder_(recipe.format, recipe.takes_tombstones, key_order.empty() ? recipe.key_order : key_order) {}

  // The rows' origins are the partitions, and their lines the offsets.
  Decoded decode(std::span<const Envelope> messages, size_t partitions);
  CsvKeys::Order key_order() const { return decoder_.key_order(); }

 private:
  const RowRecipe& recipe_;
  MessageDecoder decoder_;
  std::vector<std::string> origins_;
  std::vector<std::string> offset_words_;
};

}  // namespace weir
