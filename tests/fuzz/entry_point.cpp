#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  try {
    weir::fuzz::try_input({reinterpret_cast<const char*>(bytes), size});
  } catch (const weir::SqlError& error) {
    if (error.code == weir::sqlstate::kInternalError) weir::fuzz::fail(error.message);
  }
  return 0;
}
