#pragma once

#include <functional>
#include <vector>

#include "common/types/signature.h"
#include "executor/functions/kernel.h"

namespace weir {

struct ScalarFunction {
  Signature signature;
  std::function<Kernel(const FunctionContext&)> make_kernel;
};

// Every overload of every scalar function and operator. AND, OR, CASE and COALESCE, which leave some
// arguments unevaluated, are the evaluator's own.
const std::vector<ScalarFunction>& scalar_functions();

// Whether CAST can turn the one type into the other.
bool cast_exists(TypeId from, TypeId to);
// The cast also enforces the length, precision and scale of `to`. Only an explicit cast cuts long text.
Kernel make_cast(Type from, Type to, bool is_explicit, const FunctionContext& context);

}  // namespace weir
