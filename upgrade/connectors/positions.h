#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Converts what format 1 has logged for a connector. `connector` is its name, in lower case.
// Bytes that format 1 cannot have held throw XX001.
namespace weir::upgrade {

// Gives a Feed::Start::position.
std::string source_position(std::string_view connector, std::string_view old_position);
// Gives a SinkWriter::Start::mark, for a sink that has written up to `step`. An empty mark needs it too.
std::string sink_mark(std::string_view connector, std::string_view old_mark, int64_t step);

}  // namespace weir::upgrade
