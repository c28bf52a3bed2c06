#pragma once

#include <string>
#include <string_view>

#include "common/time/time_zone.h"
#include "common/types/types.h"

// The text form of arrays, which is {1,NULL,"a b"}, and of vectors (1 2) and records ((1,2)).
namespace weir {

// Also accepts a JSON array, which is how files hold arrays.
std::string parse_array(std::string_view text, Type type, const TimeZone& zone);
void format_array(std::string_view array, Type type, const TimeZone& zone, std::string& out);

}  // namespace weir
