#include "executor/functions/registry.h"

namespace weir {

Signature& Registry::add(std::string_view name, Parameters parameters, TypeId result, RowLoop loop) {
  Signature signature{
      .name = std::string(name), .parameters = parameters, .result = result, .can_fail = loop.can_fail};
  auto make_kernel = [loop = std::move(loop)](const FunctionContext& context) {
    return kernel_of(loop, context);
  };
  functions_.push_back({std::move(signature), std::move(make_kernel)});
  return functions_.back().signature;
}

void Registry::add_with_optional(std::string_view name, Parameters parameters, size_t required, TypeId result,
                                 const RowLoop& loop) {
  for (size_t count = required; count <= parameters.size(); ++count) {
    add(name, parameters, result, skipping_nulls(loop)).parameters.resize(count);
  }
}

void Registry::alias(std::string_view alias, std::string_view name) {
  const size_t count = functions_.size();
  for (size_t i = 0; i < count; ++i) {
    if (functions_[i].signature.name != name) continue;
    functions_.push_back(functions_[i]);
    functions_.back().signature.name = alias;
  }
}

}  // namespace weir
