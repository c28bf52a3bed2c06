#pragma once

#include <string>
#include <string_view>

namespace weir::scram {

// A password in the form that clients hash: SASLprep (RFC 4013) as libpq applies it. A password that SASLprep
// prohibits, or that is not UTF-8, stays as it is.
std::string saslprep(std::string_view password);

}  // namespace weir::scram
