#pragma once

#include "engine/queries/object.h"

// The options that may change while an object runs, other than its connector's.
namespace weir {

// Takes them from `options`, and throws for a value that will not do.
void check_options(const Runtime& runtime, const ObjectInfo& object, OptionReader& options);
// For a statement's own options. A stored definition may have such a limit.
void refuse_zero_memory_limit(const std::vector<Option>& given);
// Those that its ObjectInfo has.
void apply_options(const Runtime& runtime, Object& object);

}  // namespace weir
