#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/columns/column.h"

// An array has one dimension, and is held as the bytes of its elements, one after another. The bytes sort as
// the elements do, with NULL last, so most arrays are compared, hashed and joined as plain bytes.
namespace weir {

// Appends a value, which may be NULL, to an array. Throws past the limit on a value's size.
void append_element(const Column& from, size_t row, std::string& array);
void append_element(const Value& value, std::string& array);
// Decodes an element into a row of `to`, which has the element's type.
void read_element(std::string_view element, Column& to, size_t row);

bool is_null_element(std::string_view element);
// The bytes of an element that decide equality, so that 1.0 and 1.00 give the same.
std::string_view significant_part(std::string_view element, Layout layout);

// Walks an array's elements, giving the bytes of each.
class Elements {
 public:
  Elements(std::string_view array, Type type) : rest_(array), layout_(Type(type.element()).layout()) {}
  std::optional<std::string_view> next();
  // How many elements are left.
  size_t count() const;

 private:
  std::string_view rest_;
  Layout layout_;
};

Column unpack_array(std::string_view array, Type type);
std::string pack_array(const Column& elements);

}  // namespace weir
