#pragma once

#include "engine/statements/execution.h"

// What CREATE OR REPLACE may do to a running query.
namespace weir {

// Whether its query has failed, or cannot go on until something has been restored.
bool is_broken(const Object& object);
// "beginning", "now" or "retained".
std::string start_option(const ObjectInfo& object);

// How the draft would join the catalog now. Throws 2BP01 if a reader of the object that it replaces could not
// go on.
entry::Define::Start start_of(const Execution& execution, const Object& draft);

// Throws 55000 if the new query, which has taken its snapshots, cannot give what it would have given in the
// old one's place. With `goes_on`, the old one's steps so far stay.
void require_same_past(Runtime& runtime, const Object& fresh, const Object& old, bool goes_on);

}  // namespace weir
