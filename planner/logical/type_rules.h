#pragma once

#include <optional>
#include <span>

#include "planner/logical/functions.h"

// Which types go together. The rules are PostgreSQL's, but that only a literal becomes REAL unasked.
namespace weir {

enum class Coercion : uint8_t { Implicit, Assignment, Explicit };

bool converts_implicitly(TypeId from, TypeId to);
bool converts_on_assignment(TypeId from, TypeId to);

// The type to which both convert implicitly, as for CASE and UNION.
std::optional<Type> common_type(Type a, Type b);

// The overload that suits the arguments best, or null if none does.
const Signature* best_overload(Overloads overloads, std::span<const Type> args);
TypeId parameter_type(const Signature& signature, size_t index);

}  // namespace weir
