#pragma once

#include "connectors/source.h"

namespace weir {

// connector = 'file': the finite files that `path` names, which are read afresh at each opening.
std::unique_ptr<Source> file_source(OptionReader& options, const SourceContext& context);

}  // namespace weir
