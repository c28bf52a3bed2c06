#pragma once

#include "planner/definitions.h"

namespace weir::definitions {

// Throws 2BP01 if `fresh` needs itself, or lacks what a dependant of `old` needs.
void check_replacement(const Catalog& catalog, const ObjectInfo& fresh, const ObjectInfo& old,
                       SourceOffset offset);
// Whether two definitions have the same words, less their options, and the names among them mean the same.
bool have_same_text(const ObjectInfo& a, const ObjectInfo& b);

}  // namespace weir::definitions
