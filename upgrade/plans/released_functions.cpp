#include "upgrade/plans/released_functions.h"

#include <algorithm>

namespace weir::format1 {
namespace {

// No overload of these could fail.
constexpr std::string_view kSafeFunctions[] = {"#",
                                               "&",
                                               "&&",
                                               "->",
                                               "->>",
                                               "<",
                                               "< ANY",
                                               "<<",
                                               "<=",
                                               "<= ANY",
                                               "<>",
                                               "<> ANY",
                                               "<@",
                                               "=",
                                               "= ANY",
                                               ">",
                                               "> ANY",
                                               ">=",
                                               ">= ANY",
                                               ">>",
                                               "@>",
                                               "|",
                                               "array_element",
                                               "array_length",
                                               "array_lower",
                                               "array_upper",
                                               "ascii",
                                               "asinh",
                                               "atan",
                                               "atan2",
                                               "btrim",
                                               "cardinality",
                                               "cbrt",
                                               "ceil",
                                               "ceiling",
                                               "char_length",
                                               "character_length",
                                               "cosh",
                                               "floor",
                                               "greatest",
                                               "is_distinct_from",
                                               "is_null",
                                               "jsonb_typeof",
                                               "least",
                                               "left",
                                               "length",
                                               "ltrim",
                                               "not",
                                               "octet_length",
                                               "pi",
                                               "random",
                                               "record field",
                                               "reverse",
                                               "right",
                                               "rtrim",
                                               "sign",
                                               "sinh",
                                               "starts_with",
                                               "strpos",
                                               "tanh",
                                               "to_hex"};

bool call_could_fail(const Signature& function) {
  const std::string& name = function.name;
  const std::vector<TypeId>& parameters = function.parameters;
  if (std::ranges::count(kSafeFunctions, name) > 0) return false;
  if (parameters.size() != 1) return name != "-" || parameters != std::vector{TypeId::Date, TypeId::Date};
  if (name == "+" || name == "~" || name == "round" || name == "trunc") return false;
  const Type type = parameters[0];
  return (name != "-" && name != "abs") || !type.is_number() || type.is_integer();
}

bool cast_could_fail(Type from, Type to) {
  if (to.length != 0) return true;
  if (from.id == to.id || (from.is_string() && to.is_string())) return false;
  if (from.is_oid()) return !to.is_oid() && to.id != TypeId::BigInt;
  if (from.is_number())
    return to.id != TypeId::Double && (!from.is_integer() || !to.is_number() || from.id > to.id);
  return from.id != TypeId::Timestamp || to.id != TypeId::Date;
}

}  // namespace

bool could_fail(const plan::Expr& expr) {
  return expr.any([](const plan::Expr& part) {
    if (part.kind == plan::ExprKind::Cast || part.kind == plan::ExprKind::ImplicitCast)
      return cast_could_fail(part.args[0].type, part.type);
    return part.function && call_could_fail(*part.function);
  });
}

}  // namespace weir::format1
