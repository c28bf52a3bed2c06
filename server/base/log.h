#pragma once

#include <string_view>

namespace weir {

// Sends the log to standard error: standard output is for results, and for the server's address.
void log_to_standard_error();

// Escapes control characters, so that a user's text cannot pass for another line of the log.
void log_warning(std::string_view message);

}  // namespace weir
