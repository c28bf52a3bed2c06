#pragma once

#include "engine/queries/object.h"

// What may change about an object while it runs.
namespace weir {

class Database;

bool names_connector(const std::vector<Option>& options);
// With the values of env(), if they are a connector's.
std::vector<Option> revealed(std::vector<Option> options);
// In lower case; empty if it has none.
std::string connector_of(const Object& object);

void amend_option(Amendments& amendments, const Option& option);
std::vector<Option> amended_options(const Amendments& amendments);
// Those of its CREATE, with these in their place.
std::vector<Option> options_of(const Object& object, const Amendments& amendments);

// Takes the options that ALTER may set, and throws for a value that will not do.
void check_options(const Database& database, const Object& object, OptionReader& options);
// For a statement's own options. A stored definition may have such a limit.
void refuse_zero_memory_limit(const std::vector<Option>& given);
// Those of its CREATE, with what ALTER has set since.
void apply_options(const Database& database, Object& object);
void apply_amendments(Database& database, Object& object, const Amendments& amendments);

// A plan as text, with all that it takes from what it knows of its inputs' times.
std::string outline(const plan::Node& node, const plan::Plan& plan);
// Whether a reader could not tell the two apart by their columns.
bool has_same_columns(const ObjectInfo& a, const ObjectInfo& b);
// Or by how those relate to time.
bool has_same_times(const ObjectInfo& a, const ObjectInfo& b);
// What the objects that read one would be if it had this definition, which has the same columns. Throws 2BP01
// if one would need another plan, as it may when a column's relation to time changes.
std::vector<std::pair<ObjectPtr, ObjectInfo>> replan_dependants(Database& database,
                                                                const ObjectInfo& replacement);

}  // namespace weir
