#pragma once

#include "connectors/formats/input_format.h"
#include "connectors/source.h"

namespace weir {

// connector = 'file' with follow = true. It gives each whole line once, across rotation and restarts.
// Takes the option `olddir`.
std::unique_ptr<Source> following_source(std::string pattern, OptionReader& options, InputFormat format,
                                         const SourceContext& context);

}  // namespace weir
