#pragma once

#include "connectors/source.h"

namespace weir {

// connector = 'file': the finite files that `path` names, which are read afresh at each opening.
std::unique_ptr<Source> file_source(OptionReader& options, const SourceContext& context);
// connector = 'stdin': like one such file, which can be opened once.
std::unique_ptr<Source> standard_input_source(OptionReader& options, const SourceContext& context);

}  // namespace weir
