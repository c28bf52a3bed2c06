#pragma once

#include "engine/statements/execution.h"

// What CREATE OR REPLACE may do to a running query.
namespace weir {

// Whether the statement would only make the object again as it is.
bool changes_nothing(Execution& execution, const ast::Create& create, const std::string& text,
                     const Object& old);
// The same, as far as the words of two statements go, less their options.
bool have_same_words(std::string_view a, std::string_view b);

// Throws 55000 if the new query, which has taken its snapshots, cannot give what it would have given in the
// old one's place. With `goes_on`, the old one's steps so far stay.
void require_same_past(Database& database, const Object& fresh, const Object& old, bool goes_on);

}  // namespace weir
