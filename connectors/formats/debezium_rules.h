#pragma once

#include "connectors/formats/format.h"

namespace weir {

// How a column's values are encoded, for events whose schema does not say. The option format.COLUMN gives it.
struct DebeziumFormat {
  enum class Kind : uint8_t {
    Unknown,
    Count,   // of days, or of a unit of time
    Text,    // a decimal's digits
    Base64,  // bytes, or a decimal's unscaled value
    Hex,
  };

  Kind kind = Kind::Unknown;
  int64_t nanos_per_tick = 0;  // of a count
  int64_t scale = 0;           // of a decimal in base64
};

struct DebeziumRules {
  static DebeziumRules from_options(OptionReader& options, const std::vector<InputColumn>& columns);

  std::vector<DebeziumFormat> formats;  // by column
  bool has_source_key = false;          // the option source_key
};

inline constexpr int64_t kNanosPerDay = 86'400'000'000'000;

// The type of an array's elements, or else the type itself.
inline Type scalar_type(Type type) { return type.is_array() ? Type(type.element()) : type; }

// For a value that cannot be read until that column's option is set. It stops the source: see DebeziumReader.
SqlError format_needed(const InputColumn& column);

}  // namespace weir
