#pragma once

#include "tests/simulation/checks.h"

// The objects of a concurrent run, and random statements about them.
namespace weir::simulation {

// A script that makes the first objects. Those of them that the run checks by name are never dropped.
std::string opening_definitions();

// It is made with no regard to the catalog, so it may well be refused.
std::string random_definition(Dice& dice);
// The same goes for a write to the objects that those definitions make.
std::string random_write(Dice& dice, size_t time);

}  // namespace weir::simulation
