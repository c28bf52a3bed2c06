#include "planner/logical/type_rules.h"

#include <algorithm>
#include <tuple>

namespace weir {
namespace {

bool is_datetime(TypeId type) { return type >= TypeId::Date && type <= TypeId::TimestampTz; }

bool is_whole(Type type) { return type.is_integer() || type.is_oid(); }

bool is_preferred(TypeId type) {
  return type == TypeId::Double || type == TypeId::Text || type == TypeId::TimestampTz;
}

// How well an overload suits some arguments. Earlier members count for more.
struct Fit {
  auto operator<=>(const Fit&) const = default;

  int exact = 0;
  int like_the_other = 0;  // an untyped operand takes the other operand's type
  int untyped_as_text = 0;
  int preferred = 0;
  int closeness = 0;
};

std::optional<Fit> fit_of(const Signature& signature, std::span<const Type> args) {
  const size_t wanted = signature.parameters.size();
  if (signature.variadic ? args.size() + 1 < wanted : args.size() != wanted) return std::nullopt;
  Fit fit;
  for (size_t i = 0; i < args.size(); ++i) {
    const TypeId given = args[i].id == TypeId::Varchar ? TypeId::Text : args[i].id;
    const TypeId parameter = parameter_type(signature, i);
    if (parameter == TypeId::Unknown) continue;
    if (given == parameter) {
      ++fit.exact;
      continue;
    }
    if (!converts_implicitly(given, parameter)) return std::nullopt;
    if (given == TypeId::Unknown) {
      fit.like_the_other += static_cast<int>(args.size() == 2 && args[1 - i].id == parameter);
      fit.untyped_as_text +=
          static_cast<int>(parameter == TypeId::Text || parameter == array_of(TypeId::Text));
    }
    fit.preferred += static_cast<int>(is_preferred(parameter));
    fit.closeness -= static_cast<int>(parameter);
  }
  return fit;
}

}  // namespace

bool converts_implicitly(TypeId from, TypeId to) {
  if (from == to || from == TypeId::Unknown) return true;
  if (Type(from).is_number() && Type(to).is_number()) return from < to && to != TypeId::Real;
  if (is_datetime(from) && is_datetime(to)) return from < to;
  if (Type(from).is_oid()) return to == TypeId::Oid || to == TypeId::BigInt;
  if (Type(from).is_array() && to > TypeId::Array)
    return converts_implicitly(Type(from).element(), Type(to).element());
  return Type(from).is_string() && Type(to).is_string();
}

bool converts_on_assignment(TypeId from, TypeId to) {
  if (Type(from).is_array() && to > TypeId::Array)
    return converts_on_assignment(Type(from).element(), Type(to).element());
  return (is_whole(from) && is_whole(to)) || converts_implicitly(from, to) || Type(to).is_string() ||
         (Type(from).is_number() && Type(to).is_number()) || (is_datetime(from) && is_datetime(to));
}

std::optional<Type> common_type(Type a, Type b) {
  if (a == b || b.id == TypeId::Unknown) return a;
  if (a.id == TypeId::Unknown) return b;
  if (a.id == b.id) return a.id;
  if (a.is_string() && b.is_string()) return TypeId::Text;
  if ((a.is_number() && b.is_number()) || (is_datetime(a.id) && is_datetime(b.id)))
    return std::max(a.id, b.id);
  if (a.is_oid() && b.is_oid()) return TypeId::Oid;
  if (is_whole(a) && is_whole(b)) return TypeId::BigInt;
  if (a.is_array() && b.is_array()) {
    if (const std::optional<Type> element = common_type(a.element(), b.element()))
      return array_of(element->id);
  }
  return std::nullopt;
}

const Signature* best_overload(Overloads overloads, std::span<const Type> args) {
  const Signature* best = nullptr;
  std::optional<Fit> best_fit;
  for (const Signature* signature : overloads) {
    const std::optional<Fit> fit = fit_of(*signature, args);
    if (fit > best_fit) std::tie(best, best_fit) = std::tie(signature, fit);
  }
  return best;
}

TypeId parameter_type(const Signature& signature, size_t index) {
  return signature.parameters[std::min(index, signature.parameters.size() - 1)];
}

}  // namespace weir
