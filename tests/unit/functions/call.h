#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/encoding/text_form.h"
#include "executor/functions/scalar_functions.h"

// Calls functions by name, with arguments and results in text form:
//   EXPECT_EQ(call("left", {"weir", 2}), "we");
//   EXPECT_EQ(call("-", {{TypeId::Date, "2025-01-02"}, 1}), "2025-01-01");
// A NULL result is "NULL", and a failure "22012: division by zero".
namespace weir::test {

struct Arg {
  Arg(Type type, std::string_view text) : value(parse_value(text, type, {})) {}
  Arg(Value given) : value(std::move(given)) {}
  Arg(const char* text) : value(Value::text(text)) {}
  Arg(int number) : value{TypeId::Integer, int64_t{number}} {}
  Arg(double number) : value{TypeId::Double, number} {}

  Value value;
};

inline std::vector<TypeId> types_of(const std::vector<Arg>& args) {
  std::vector<TypeId> types;
  for (const Arg& arg : args) types.push_back(arg.value.type.id);
  return types;
}

// A column of one row for each argument.
struct ArgColumns {
  explicit ArgColumns(const std::vector<Arg>& args) {
    for (const Arg& arg : args) {
      pointers.push_back(columns.emplace_back(share(Column::repeated(arg.value, 1))).get());
    }
  }

  std::vector<ColumnPtr> columns;
  std::vector<const Column*> pointers;
};

// The overload whose parameters are exactly these types, or take any.
template <class Function>
const Function& find_overload(const std::vector<Function>& functions, std::string_view name,
                              const std::vector<TypeId>& types) {
  for (const Function& function : functions) {
    if (function.signature.name != name) continue;
    std::vector<TypeId> parameters = function.signature.parameters;
    if (function.signature.variadic) parameters.resize(types.size(), TypeId{parameters.back()});
    const auto fits = [](TypeId parameter, TypeId type) {
      return parameter == type || parameter == TypeId::Unknown;
    };
    if (std::ranges::equal(parameters, types, fits)) return function;
  }
  throw std::logic_error("no such overload of " + std::string(name));
}

inline const ScalarFunction& find_function(std::string_view name, const std::vector<TypeId>& types) {
  return find_overload(scalar_functions(), name, types);
}

inline std::string run_on_one_row(const Kernel& kernel, const std::vector<Arg>& args, Type result_type,
                                  const TimeZone& zone) {
  Column result(result_type, 1);
  RowErrors errors;
  // The arguments are freed at once: the result must hold its own text.
  kernel({ArgColumns(args).pointers, 1, result, errors});
  if (!errors.empty()) return std::string(errors[0].error.code) + ": " + errors[0].error.message;
  return format_value(result.get(0), zone);
}

inline std::string call(std::string_view name, const std::vector<Arg>& args, const TimeZone& zone = {}) {
  const ScalarFunction& function = find_function(name, types_of(args));
  return run_on_one_row(function.make_kernel({zone}), args, function.signature.result, zone);
}

}  // namespace weir::test
