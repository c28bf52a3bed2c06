#pragma once

#include "common/options/secrets.h"
#include "connectors/source.h"

namespace weir {

// A finite source that shows no secret, such as a path, in anything that it says.
std::unique_ptr<Source> discreet_source(std::unique_ptr<Source> source, Secrets secrets);

void hide_secrets(Decoded& decoded, const Secrets& secrets);

}  // namespace weir
