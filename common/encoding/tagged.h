#pragma once

#include <optional>
#include <variant>

#include "common/encoding/bytes.h"

// Stores a struct with a tag before each field. It lists them once, for writing and reading alike:
//   static void fields(auto& self, auto&& field) { field(1, self.name), field(2, self.rows); }
// A field that is added later takes a higher tag, and keeps its initial value when an older record is read. A
// tag is never used again. Enums and variants are stored by number, so they too grow only at their ends.
namespace weir {

using FieldTag = uint8_t;
constexpr FieldTag kEndOfFields = 0;

template <class T, class Writer>
void encode(Writer& out, const T& value);
template <class T, class Reader>
void decode(Reader& in, T& into);

namespace tagged {

// A struct that cannot list its own fields may have a function `fields_of(self, field)` beside it.
template <class T, class Field>
void visit_fields(T& record, Field&& field) {
  if constexpr (requires { std::remove_const_t<T>::fields(record, field); }) {
    std::remove_const_t<T>::fields(record, field);
  } else {
    fields_of(record, field);
  }
}

template <size_t kIndex = 0, class Reader, class... Alternatives>
void decode_alternative(Reader& in, size_t index, std::variant<Alternatives...>& into) {
  if constexpr (kIndex + 1 < sizeof...(Alternatives)) {
    if (index != kIndex) return decode_alternative<kIndex + 1>(in, index, into);
  }
  in.require(index == kIndex);
  decode(in, into.template emplace<kIndex>());
}

template <class T, class Reader>
void decode_fields(Reader& in, T& into) {
  auto next = in.template get<FieldTag>();
  visit_fields(into, [&](FieldTag tag, auto& field) {
    if (tag != next) return;
    decode(in, field);
    next = in.template get<FieldTag>();
  });
  in.require(next == kEndOfFields);
}

}  // namespace tagged

// A class with hidden members stores itself, by `void save(ByteWriter&) const` and `static T
// load(ByteReader&)`. A type that needs more than bytes, such as a pointer into a library, is stored by a
// class derived from ByteWriter or ByteReader, which has `encode_special` or `decode_special` for it.
template <class T, class Writer>
void encode(Writer& out, const T& value) {
  if constexpr (requires { out.encode_special(value); }) {
    out.encode_special(value);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    out.put(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.put_string(value);
  } else if constexpr (std::is_same_v<T, Type>) {
    out.put_type(value);
  } else if constexpr (std::is_same_v<T, Rows>) {
    out.put_rows(value);
  } else if constexpr (requires(ByteReader& in) { T::load(in); }) {
    value.save(out);
  } else if constexpr (requires { value.has_value(); }) {
    out.put(value.has_value());
    if (value) encode(out, *value);
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    out.template put<uint8_t>(value.index());
    std::visit([&](const auto& alternative) { encode(out, alternative); }, value);
  } else if constexpr (requires { typename T::second_type; }) {
    encode(out, value.first);
    encode(out, value.second);
  } else if constexpr (requires { typename T::value_type; }) {
    out.template put<uint64_t>(value.size());
    for (const typename T::value_type& element : value) encode(out, element);
  } else {
    if constexpr (!std::is_empty_v<T>) {
      tagged::visit_fields(value, [&, last = kEndOfFields](FieldTag tag, const auto& field) mutable {
        WEIR_ASSERT(tag > last);
        out.put(last = tag);
        encode(out, field);
      });
    }
    out.put(kEndOfFields);
  }
}

template <class T, class Reader>
T decode(Reader& in) {
  T value{};
  decode(in, value);
  return value;
}

template <class T, class Reader>
void decode(Reader& in, T& into) {
  if constexpr (requires { in.decode_special(into); }) {
    in.decode_special(into);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    into = in.template get<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    into = in.get_string();
  } else if constexpr (std::is_same_v<T, Type>) {
    into = in.get_type();
  } else if constexpr (std::is_same_v<T, Rows>) {
    into = in.get_rows();
  } else if constexpr (requires { T::load(in); }) {
    into = T::load(in);
  } else if constexpr (requires { into.has_value(); }) {
    into = in.template get<bool>() ? T(decode<typename T::value_type>(in)) : T();
  } else if constexpr (requires { into.valueless_by_exception(); }) {
    tagged::decode_alternative(in, in.template get<uint8_t>(), into);
  } else if constexpr (requires { typename T::second_type; }) {
    decode(in, into.first);
    decode(in, into.second);
  } else if constexpr (requires { typename T::mapped_type; }) {
    into.clear();
    for (size_t left = in.get_count(); left > 0; --left) decode(in, into[decode<typename T::key_type>(in)]);
  } else if constexpr (requires { typename T::value_type; }) {
    into.clear();
    for (size_t left = in.get_count(); left > 0; --left)
      into.insert(into.end(), decode<typename T::value_type>(in));
  } else if constexpr (std::is_empty_v<T>) {
    in.require(in.template get<FieldTag>() == kEndOfFields);
  } else {
    tagged::decode_fields(in, into);
  }
}

template <class T>
std::string encoded(const T& value) {
  ByteWriter out;
  encode(out, value);
  return out.bytes();
}

// No bytes stand for T's default.
template <class T>
T decoded(std::string_view bytes) {
  ByteReader in(bytes);
  return bytes.empty() ? T() : decode<T>(in);
}

}  // namespace weir
