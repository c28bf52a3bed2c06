#pragma once

#include "connectors/formats/messages.h"
#include "connectors/kafka/client.h"
#include "connectors/source.h"

namespace weir::kafka {

// How a message becomes a row: METADATA columns from its envelope, and the others from its value.
struct RowRecipe {
  static RowRecipe from_options(OptionReader& options, const SourceContext& context);

  std::vector<InputColumn> columns;
  InputFormat format;
  TimeZone zone;
  bool takes_tombstones;
};

class MessageRows {
 public:
  explicit MessageRows(const RowRecipe& recipe)
      : recipe_(recipe), decoder_(recipe.format, recipe.takes_tombstones) {}

  // The rows' origins are the partitions, and their lines the offsets.
  Decoded decode(std::span<const rd_kafka_message_t* const> messages, size_t partitions);

 private:
  const RowRecipe& recipe_;
  MessageDecoder decoder_;
  std::vector<std::string> origins_;
  std::vector<std::string> offset_words_;
};

}  // namespace weir::kafka
