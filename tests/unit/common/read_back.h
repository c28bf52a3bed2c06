#pragma once

#include <string>

#include "common/encoding/text_form.h"
#include "common/error.h"

namespace weir::test {

// The text that `compute` returns, or its failure as "22012: division by zero".
template <class Compute>
std::string outcome(Compute compute) {
  try {
    return compute();
  } catch (const SqlError& error) {
    return std::string(error.code) + ": " + error.message;
  }
}

// How text is shown after it has been read as a value of the type.
inline std::string read_back(Type type, std::string_view text, const TimeZone& zone = {}) {
  return outcome([&] { return format_value(parse_value(text, type, zone), zone); });
}

}  // namespace weir::test
