#pragma once

#include "engine/runtime/object.h"

// What may change about an object while it runs.
namespace weir {

class Database;

// Takes the options that ALTER may set, and throws for a value that will not do.
void check_options(const Database& database, const Object& object, OptionReader& options);
// Those of its CREATE, with what ALTER has set since.
void apply_options(const Database& database, Object& object);
void apply_amendments(const Database& database, Object& object, const Amendments& amendments);

// Whether a reader could not tell the two apart by their columns.
bool has_same_columns(const ObjectInfo& a, const ObjectInfo& b);
// Or by how those relate to time.
bool has_same_times(const ObjectInfo& a, const ObjectInfo& b);
// What the objects that read one would be if it had this definition, which has the same columns. Throws 2BP01
// if one would need another plan, as it may when a column's relation to time changes.
std::vector<std::pair<ObjectPtr, ObjectInfo>> replan_dependants(Database& database,
                                                                const ObjectInfo& replacement);

}  // namespace weir
