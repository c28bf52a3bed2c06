#pragma once

#include "connectors/source.h"

namespace weir {

// connector = 'nexmark': the people, auctions or bids of the Nexmark benchmark, at a pace or flat out.
std::unique_ptr<Source> nexmark_source(OptionReader& options, const SourceContext& context);

}  // namespace weir
