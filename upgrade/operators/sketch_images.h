#pragma once

#include <string>
#include <string_view>

#include "common/encoding/bytes.h"

// Each function reads format 1's image of one sketch, and gives the bytes in which today's tables hold it.
// `function` is the name of the aggregate.
namespace weir::format1 {

std::string convert_sketch(std::string_view function, ByteReader& in);
// For a sketch whose rows left in the order in which they came.
std::string convert_queued_sketch(std::string_view function, ByteReader& in);
// For a sketch whose rows left in any order.
std::string convert_rebuilt_sketch(std::string_view function, ByteReader& in);
// For a sketch, a count or a sum of a summarised window.
std::string convert_sliding_summary(std::string_view function, ByteReader& in);

}  // namespace weir::format1
