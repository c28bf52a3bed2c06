#pragma once

#include <string>
#include <string_view>

#include "common/columns/rows.h"

// Most values that are held as bytes compare as those bytes do. JSONB does not, since 9.0 is less than 120
// and equal to 9; nor does an array of JSONB, NUMERIC or INTERVAL. Each such value has an *order key* that
// does.
namespace weir {

constexpr bool has_order_key(Type type) {
  const TypeId id = type.id > TypeId::Array ? type.element() : type.id;
  const bool keeps_spelling = type.id != id && (id == TypeId::Numeric || id == TypeId::Interval);
  return id == TypeId::Jsonb || keeps_spelling;
}

void append_order_key(std::string_view value, Type type, std::string& out);
// Takes a JSONB value's order key off the front of `key`, and gives a value that is equal to it.
std::string take_json_of_order_key(std::string_view& key);
// The order key of each value, as BYTEA.
Column order_keys_of(const Column& values);
int compare_by_order_keys(std::string_view a, std::string_view b, Type type);
// Compares two elements of arrays of this type.
int compare_elements_of(Type array, std::string_view a, std::string_view b);

}  // namespace weir
