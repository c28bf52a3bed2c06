#pragma once

#include "planner/definitions.h"

// The actions of ALTER that change an object's columns. `object` is a copy of its present version.
namespace weir::definitions {

void apply(Definer& definer, ObjectInfo object, const ast::Alter::RenameColumn& action);
void apply(Definer& definer, ObjectInfo object, const ast::Alter::AddColumn& action);
void apply(Definer& definer, ObjectInfo object, const ast::Alter::DropColumn& action);
void apply(Definer& definer, ObjectInfo object, const ast::Alter::SetColumnType& action);

}  // namespace weir::definitions
