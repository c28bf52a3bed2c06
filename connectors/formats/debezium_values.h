#pragma once

#include <memory>

#include "connectors/formats/debezium_rules.h"

// Debezium's encodings of single values. All JSON here is canonical, as in jsonb.h.
namespace weir {

// What an event's schema says of a field.
struct DebeziumSchema {
  std::string type;  // such as "int64"; empty if the event has no schema
  std::string name;  // the last part of its logical name, such as "MicroTimestamp"
  int64_t scale = 0;
  int64_t precision = 0;  // of a decimal, or the length of a string of bits; 0 if it is not known
  std::shared_ptr<const DebeziumSchema> items;  // of an array
};

// The content of a string, or the JSON of any other value.
std::string json_text(std::string_view json);

// Converts a value that is not null to the column's type, or throws.
Value debezium_value(std::string_view json, const DebeziumSchema& schema, const InputColumn& column,
                     const DebeziumFormat& format, const TimeZone& zone);

// PostgreSQL logs no large (TOAST) value that an update leaves unchanged. Whether this is what Debezium sends
// in the place of one.
bool is_toast_placeholder(std::string_view json);
// Whether Debezium may have no placeholder for such a field, in which case it sends null.
bool may_lack_toast_placeholder(const DebeziumSchema& schema, Type type, const DebeziumFormat& format);
// Whether PostgreSQL may store this value outside its row.
bool may_be_toasted(const Value& value);
// Whether it is a decimal in base64 that PostgreSQL may store outside its row. It must be one that can be
// read.
bool is_toastable_decimal(std::string_view json, const DebeziumSchema& schema, Type type,
                          const DebeziumFormat& format);

}  // namespace weir
