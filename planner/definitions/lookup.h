#pragma once

#include "planner/definitions.h"

// Finds the objects that a definition's statement names, and checks the names that it gives.
namespace weir::definitions {

// Null, after a notice, if `if_exists` and there is none. Its kind is not checked.
InfoPtr find_named(Definer& definer, ObjectKind kind, const ast::ObjectName& name, bool if_exists);
// `verb` is that of the statement, such as "DROP".
void check_kind(const ObjectInfo& object, ObjectKind kind, std::string_view verb, SourceOffset offset);
// 42809, as in `cannot add a column to view "v"`.
SqlError cannot(std::string_view what, const ObjectInfo& object, std::string hint);

// Throws if the session may not create there. Its temporary schema need not exist yet.
void check_can_create_in(Definer& definer, ObjectId schema);
// Throws if the schema has an object of that name.
void check_name_is_free(const Catalog& catalog, ObjectId schema, const std::string& name,
                        SourceOffset offset);
// Throws if it is taken or reserved.
void check_schema_name(const Catalog& catalog, const ast::Name& name);
void refuse_built_in_function(const Functions& functions, const ast::Name& name);

// `view "v"`, for messages.
std::string describe(const ObjectInfo& object);

}  // namespace weir::definitions
