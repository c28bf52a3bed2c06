#pragma once

#include <string>
#include <vector>

#include "common/types/types.h"

namespace weir {

// Whether an aggregate is approximate, and if so whether two of its states can be made one.
enum class Sketching : uint8_t { None, Adds, Merges };

// What the planner knows of one overload of a function, operator or aggregate.
// It casts each argument to the parameter's type first, so VARCHAR never needs an overload of its own.
struct Signature {
  std::string name;  // lower case, or an operator's symbol
  // TypeId::Unknown takes an argument of any type as it is, and an untyped literal as TEXT.
  std::vector<TypeId> parameters;
  TypeId result = TypeId::Unknown;
  bool variadic = false;       // the last parameter stands for any number of arguments, or none
  bool can_fail = true;        // some arguments raise an error
  bool is_volatile = false;    // equal arguments may give different results
  bool order_matters = false;  // an aggregate whose result depends on the order in which rows are added
  bool keeps_values = false;   // an aggregate whose state grows with its rows
  Sketching sketching = Sketching::None;
  size_t settings = 0;     // of a sketch: how many of its last arguments are constants that shape it
  bool is_seeded = false;  // a sketch that draws at random, and takes any more arguments as its seed
};

}  // namespace weir
