#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "executor/functions/row_function.h"
#include "executor/functions/scalar_functions.h"

namespace weir {

// Collects the overloads that scalar_functions() returns. row_function.h says what may be added:
//   registry.add("sin", {kDouble}, kDouble, [](double x) noexcept { return std::sin(x); });
class Registry {
 public:
  using Parameters = std::initializer_list<TypeId>;

  // The overload counts as able to fail unless `function` is noexcept. Returns the signature, so that the
  // caller can set its other flags.
  template <class Function>
  Signature& add(std::string_view name, Parameters parameters, TypeId result, Function function) {
    return add(name, parameters, result, loop_over(std::move(function)));
  }
  Signature& add(std::string_view name, Parameters parameters, TypeId result, RowLoop loop);
  // Adds an overload for each prefix of `parameters` that is at least `required` long. The loop's row
  // function must take a RawRow.
  void add_with_optional(std::string_view name, Parameters parameters, size_t required, TypeId result,
                         const RowLoop& loop);
  // Gives every overload that `name` has so far a second name.
  void alias(std::string_view alias, std::string_view name);

  std::vector<ScalarFunction> take() && { return std::move(functions_); }

 private:
  std::vector<ScalarFunction> functions_;
};

// Short names for signatures: `using namespace type_ids`.
namespace type_ids {
inline constexpr TypeId kAny = TypeId::Unknown;
inline constexpr TypeId kBoolean = TypeId::Boolean;
inline constexpr TypeId kSmallInt = TypeId::SmallInt;
inline constexpr TypeId kInteger = TypeId::Integer;
inline constexpr TypeId kBigInt = TypeId::BigInt;
inline constexpr TypeId kNumeric = TypeId::Numeric;
inline constexpr TypeId kReal = TypeId::Real;
inline constexpr TypeId kDouble = TypeId::Double;
inline constexpr TypeId kText = TypeId::Text;
inline constexpr TypeId kBytea = TypeId::Bytea;
inline constexpr TypeId kDate = TypeId::Date;
inline constexpr TypeId kTimestamp = TypeId::Timestamp;
inline constexpr TypeId kTimestampTz = TypeId::TimestampTz;
inline constexpr TypeId kInterval = TypeId::Interval;
inline constexpr TypeId kJsonb = TypeId::Jsonb;
inline constexpr TypeId kOid = TypeId::Oid;
}  // namespace type_ids

void add_comparisons(Registry& registry);
void add_arithmetic(Registry& registry);
void add_math_functions(Registry& registry);
void add_numeric_functions(Registry& registry);
void add_text_functions(Registry& registry);
void add_encoding_functions(Registry& registry);
void add_like_operators(Registry& registry);
void add_regex_functions(Registry& registry);
void add_datetime_functions(Registry& registry);
void add_json_functions(Registry& registry);
void add_array_functions(Registry& registry);
void add_splitting_to_arrays(Registry& registry);
void add_name_functions(Registry& registry);
void add_sketch_functions(Registry& registry);
void add_sort_key(Registry& registry);

}  // namespace weir
