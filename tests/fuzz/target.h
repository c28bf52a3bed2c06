#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "common/error.h"

namespace weir::fuzz {

// Each target defines it. It may throw SqlError, but not for a failed assertion.
void try_input(std::string_view bytes);

[[noreturn]] inline void fail(std::string_view why) {
  fmt::print(stderr, "{}\n", why);
  std::abort();
}

}  // namespace weir::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size);
