#pragma once

#include "connectors/formats/debezium_rules.h"
#include "connectors/formats/dialect.h"
#include "connectors/formats/encoding.h"

namespace weir {

// How a source's rows are spelled.
class InputFormat {
 public:
  enum class Framing : uint8_t {
    File,
    GrowingFile,  // it is decoded piece by piece
    Messages,
  };

  // Takes the options of the format. `extension` is that of a file, if there is one.
  InputFormat(OptionReader& options, Framing framing, std::string_view extension,
              std::vector<InputColumn> columns, TimeZone zone);

  // `needed` has an entry for each column, or none if all are.
  std::unique_ptr<Decoder> decoder(const std::vector<bool>& needed = {}) const;
  // For JSON in UTF-8, whatever the format is.
  std::unique_ptr<Decoder> object_decoder() const;

  const std::vector<InputColumn>& columns() const { return columns_; }
  const TimeZone& zone() const { return zone_; }
  const ValueRules& rules() const { return rules_; }
  const std::optional<Dialect>& csv() const { return csv_; }
  const std::optional<DebeziumRules>& debezium() const { return debezium_; }

 private:
  std::vector<InputColumn> columns_;
  TimeZone zone_;
  Encoding encoding_;
  ValueRules rules_{.origin = Origin::File};
  std::optional<Dialect> csv_;
  std::optional<DebeziumRules> debezium_;
};

bool is_json_extension(std::string_view extension);

}  // namespace weir
