#pragma once

#include <string>
#include <variant>

#include "common/types/scalars.h"
#include "common/types/types.h"

namespace weir {

// One value that owns its bytes: a constant, a parameter or an option. Data moves in Columns.
struct Value {
  static Value null(Type type) { return {type, {}}; }
  static Value boolean(bool value) { return {TypeId::Boolean, value}; }
  static Value bigint(int64_t value) { return {TypeId::BigInt, value}; }
  static Value text(std::string value) { return {TypeId::Text, std::move(value)}; }

  bool is_null() const { return std::holds_alternative<std::monostate>(data); }
  template <class T>
  const T& as() const {
    return std::get<T>(data);
  }

  Type type;
  // The alternative is that of the type's layout, with std::string for Text.
  std::variant<std::monostate, bool, int64_t, double, Decimal, Interval, std::string> data;
};

}  // namespace weir
