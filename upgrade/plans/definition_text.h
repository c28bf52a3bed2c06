#pragma once

#include <functional>
#include <string>

#include "planner/logical/functions.h"

namespace weir::format1 {

// Whether a user's relation ("t") or function ("f()") of this name existed when a definition was made.
using IsUsersName = std::function<bool(const std::string& name)>;

// Rewrites a CREATE statement that Weir 0.1 stored, so that its names mean today what they meant then:
// - A user's object that hid a built-in one gets "public." before its name.
// - A join's alias loses its column names, which had no effect.
// - count(t.*) becomes count(*) if the query block has no relation t.
// Throws 55000 if a user's function took the place of an operator, which no text can say.
std::string restate_definition(const std::string& definition, const IsUsersName& is_users_name,
                               const Functions& functions);

}  // namespace weir::format1
