#pragma once

#include "connectors/source.h"

namespace weir {

// connector = 'datagen': made-up rows, at a pace or flat out.
std::unique_ptr<Source> datagen_source(OptionReader& options, const SourceContext& context);

}  // namespace weir
