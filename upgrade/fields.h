#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "common/encoding/bytes.h"

// Reads a struct whose fields format 1 stored by position, with no tags. The struct lists them in that order:
//   static auto fields(auto& self) { return std::tie(self.name, self.rows); }
namespace weir::format1 {

template <class T>
T get_fields(ByteReader& in);

template <class T>
void read_fields(ByteReader& in, T& into) {
  std::apply([&]<class... Field>(Field&... field) { ((field = get_fields<Field>(in)), ...); },
             T::fields(into));
}

template <class T>
T get_fields(ByteReader& in) {
  T value{};
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    value = in.get<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.get_string();
  } else if constexpr (std::is_same_v<T, Type>) {
    value = in.get_type();
  } else if constexpr (std::is_same_v<T, Rows>) {
    value = in.get_rows();
  } else if constexpr (requires { value.has_value(); }) {
    if (in.get<bool>()) value = get_fields<typename T::value_type>(in);
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (size_t left = in.get_count(); left > 0; --left) {
      const auto key = get_fields<typename T::key_type>(in);
      value[key] = get_fields<typename T::mapped_type>(in);
    }
  } else if constexpr (requires { value.begin(); }) {
    for (size_t left = in.get_count(); left > 0; --left)
      value.push_back(get_fields<typename T::value_type>(in));
  } else {
    read_fields(in, value);
  }
  return value;
}

// No bytes stand for T's default.
template <class T>
T from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  return bytes.empty() ? T() : get_fields<T>(in);
}

}  // namespace weir::format1
