#pragma once

#include <string>
#include <string_view>

namespace weir {

// Gives one spelling to names that differ in case, in any script, in the space
// around them, or in what does not show, such as a no-break space or how an accent is encoded.
std::string folded_name(std::string_view name);

}  // namespace weir
