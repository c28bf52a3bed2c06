#include "executor/functions/scalar_functions.h"

#include "executor/functions/registry.h"

namespace weir {

const std::vector<ScalarFunction>& scalar_functions() {
  static const std::vector<ScalarFunction> functions = [] {
    Registry registry;
    add_comparisons(registry);
    add_arithmetic(registry);
    return std::move(registry).take();
  }();
  return functions;
}

}  // namespace weir
