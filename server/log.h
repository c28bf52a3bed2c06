#pragma once

namespace weir {

// Sends the log to standard error: standard output is for results, and for the server's address.
void log_to_standard_error();

}  // namespace weir
