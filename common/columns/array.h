#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/columns/column.h"

// An array has one dimension, and is held as the bytes of its elements, one after another. Those sort as the
// elements do, with NULL last, so most arrays are compared, hashed and joined as any other bytes are.
namespace weir {

// Appends a value, which may be NULL, to an array. Throws past the limit on a value's size.
void append_element(const Column& from, size_t row, std::string& array);
void append_element(const Value& value, std::string& array);
// Sets a row of `to`, whose type is the element's.
void read_element(std::string_view element, Column& to, size_t row);

bool is_null_element(std::string_view element);
// An element less what only says how it is spelt, so that 1.0 and 1.00 have the same.
std::string_view significant_part(std::string_view element, Layout layout);

// Walks the elements of an array of that type.
class Elements {
 public:
  Elements(std::string_view array, Type type) : rest_(array), layout_(Type(type.element()).layout()) {}
  std::optional<std::string_view> next();
  // The number that are left.
  size_t count() const;

 private:
  std::string_view rest_;
  Layout layout_;
};

Column unpack_array(std::string_view array, Type type);
std::string pack_array(const Column& elements);

}  // namespace weir
