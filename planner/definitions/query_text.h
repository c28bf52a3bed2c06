#pragma once

#include "planner/definitions/text_edits.h"

namespace weir::definitions {

// The changes to the definition of a view, derived stream or sink that give its query the meaning that it
// has, for a session with these names. Nothing if no way to write that was found.
std::optional<TextEdits> restate_query(const Names& names, Functions& functions, const ObjectInfo& object);

}  // namespace weir::definitions
