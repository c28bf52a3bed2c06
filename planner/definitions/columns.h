#pragma once

#include "planner/definitions.h"

// The actions of ALTER that change an object's columns. `object` is a copy of its present version.
namespace weir::definitions {

void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::RenameColumn& action);
void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::AddColumn& action);
void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::DropColumn& action);
void carry_out(Definer& definer, ObjectInfo object, const ast::Alter::SetColumnType& action);

}  // namespace weir::definitions
