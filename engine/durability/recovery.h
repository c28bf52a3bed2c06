#pragma once

#include "engine/durability/durability.h"

namespace weir {

// Brings a new machine to where its folder ends: it restores the newest checkpoint, and applies the log after
// it. Returns whether the log had any entries.
bool recover(Runtime& runtime, StateMachine& machine, Durability& durability);

}  // namespace weir
