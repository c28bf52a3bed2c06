#pragma once

#include "planner/planner.h"

// Objects as SQL. Each text is for a session that has these names, and says what the object is at present.
namespace weir {

// The statements that would make it, with its comments. What has not changed since its CREATE is as it was
// written there. `zone` is that of the session.
std::string script_of(const Names& names, Functions& functions, const ObjectInfo& object,
                      const TimeZone& zone);

// The CREATE of a stream, table or function alone.
std::string declaration_of(const Names& names, const Functions& functions, const ObjectInfo& object);
// What follows AS, for a view, derived stream or sink.
std::string query_text_of(const Names& names, Functions& functions, const ObjectInfo& object);
// A column's default or formula; empty if it has neither.
std::string expression_text_of(const Names& names, const Functions& functions, const ObjectInfo& object,
                               const ColumnInfo& column);

}  // namespace weir
