#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "common/encoding/bytes.h"

// Stores a struct field by field. It lists them once, for writing and reading alike:
//   static auto fields(auto& self) { return std::tie(self.name, self.rows); }
namespace weir {

template <class T>
void put_fields(ByteWriter& out, const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    out.put(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.put_string(value);
  } else if constexpr (std::is_same_v<T, Type>) {
    out.put_type(value);
  } else if constexpr (std::is_same_v<T, Rows>) {
    out.put_rows(value);
  } else if constexpr (requires { value.has_value(); }) {
    out.put(value.has_value());
    if (value) put_fields(out, *value);
  } else if constexpr (requires { value.first; }) {
    put_fields(out, value.first);
    put_fields(out, value.second);
  } else if constexpr (requires { value.begin(); }) {
    out.put<uint64_t>(value.size());
    for (const auto& element : value) put_fields(out, element);
  } else {
    std::apply([&](const auto&... field) { (put_fields(out, field), ...); }, T::fields(value));
  }
}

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

template <class T>
std::string to_bytes(const T& value) {
  ByteWriter out;
  put_fields(out, value);
  return out.bytes();
}

// No bytes stand for T's default.
template <class T>
T from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  return bytes.empty() ? T() : get_fields<T>(in);
}

}  // namespace weir
