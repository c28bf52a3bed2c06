#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/encoding/value_bytes.h"

// The forms in which a state takes the values of a column.
namespace weir {

// A layout's type, but string_view for text.
template <class Held>
using InputOf = std::conditional_t<std::is_same_v<Held, Text>, std::string_view, Held>;

template <class T>
inline constexpr bool kIsText = std::is_same_v<T, std::string_view>;

template <class T>
T input_at(const void* values, size_t row) {
  if constexpr (kIsText<T>) {
    return static_cast<const Text*>(values)[row].view();
  } else {
    return static_cast<const T*>(values)[row];
  }
}

// An *entry* is a string that sorts as its key does, and carries a payload. No key is a prefix of another.
std::string_view make_entry(std::string_view key, std::optional<ValueBytes> payload, std::string& buffer);
std::optional<ValueBytes> payload_of(std::string_view entry);

}  // namespace weir
