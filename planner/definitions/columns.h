#pragma once

#include "planner/definitions.h"

// The actions of ALTER that change an object's columns. `object` is a copy of its present version.
namespace weir::definitions {

void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::RenameColumn& action);
void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::AddColumn& action);
void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::DropColumn& action);
void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::SetColumnType& action);

// The defaults and computed columns of a stream or table that call one of the functions, each as it is shown.
std::vector<std::string> describe_calls(const ObjectInfo& object, const std::set<ObjectId>& functions);
// Drops those, and what reads such a column. The object keeps its rows.
void drop_calls(Definer& definer, ObjectId id, const std::set<ObjectId>& functions);

}  // namespace weir::definitions
