#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

enum class TypeId : uint8_t {
  Unknown,  // a quoted literal, NULL or parameter, until its use gives it a type
  Boolean,
  SmallInt,
  Integer,
  BigInt,
  Numeric,
  Real,
  Double,
  Text,
  Varchar,
  Bytea,
  Date,         // days since 1970-01-01
  Timestamp,    // microseconds since 1970-01-01 00:00:00
  TimestampTz,  // microseconds since 1970-01-01 00:00:00 UTC
  Interval,
  Jsonb,  // held as its canonical text

  // The types of PostgreSQL's catalog. The four after Oid are oids that are shown as the names of their
  // objects.
  Oid,
  RegClass,
  RegType,
  RegNamespace,
  RegProc,
  Int2Vector,  // an array that counts from 0
  OidVector,
  Record,  // an element of an array of integers, and its place

  Array = 0x80,  // added to the type of the elements; array.h says how one is held
};

// An array of VARCHAR is one of TEXT.
constexpr TypeId array_of(TypeId element) {
  if (element == TypeId::Varchar) element = TypeId::Text;
  return TypeId{static_cast<uint8_t>(static_cast<uint8_t>(element) | static_cast<uint8_t>(TypeId::Array))};
}

// How a type is held in memory. There are few of these, so that there are few kernels.
enum class Layout : uint8_t {
  Bool,      // bool
  Int,       // int64_t: all integers, dates and timestamps
  Float,     // double: a REAL is a double that a float can hold
  Decimal,   // Decimal
  Interval,  // Interval
  Text,      // Text: also BYTEA, JSONB and arrays
};

struct Type {
  constexpr Type(TypeId type_id = TypeId::Unknown, int32_t type_length = 0, int16_t type_scale = 0)
      : id(type_id), scale(type_scale), length(type_length) {}

  constexpr Layout layout() const {
    switch (id) {
      case TypeId::Boolean: return Layout::Bool;
      case TypeId::SmallInt:
      case TypeId::Integer:
      case TypeId::BigInt:
      case TypeId::Date:
      case TypeId::Timestamp:
      case TypeId::TimestampTz: return Layout::Int;
      case TypeId::Real:
      case TypeId::Double: return Layout::Float;
      case TypeId::Numeric: return Layout::Decimal;
      case TypeId::Interval: return Layout::Interval;
      default: return is_oid() ? Layout::Int : Layout::Text;
    }
  }
  constexpr bool is_integer() const { return id >= TypeId::SmallInt && id <= TypeId::BigInt; }
  constexpr bool is_number() const { return id >= TypeId::SmallInt && id <= TypeId::Double; }
  constexpr bool is_string() const { return id == TypeId::Text || id == TypeId::Varchar; }
  constexpr bool is_timestamp() const { return id == TypeId::Timestamp || id == TypeId::TimestampTz; }
  constexpr bool is_oid() const { return id >= TypeId::Oid && id <= TypeId::RegProc; }
  constexpr bool is_named_oid() const { return is_oid() && id != TypeId::Oid; }
  constexpr bool is_vector() const { return id == TypeId::Int2Vector || id == TypeId::OidVector; }
  constexpr bool is_array() const { return id > TypeId::Array || is_vector(); }
  constexpr bool can_be_element() const { return id > TypeId::Unknown && id <= TypeId::Oid; }
  // The type of an array's or a record's elements.
  constexpr TypeId element() const {
    if (id == TypeId::Int2Vector) return TypeId::SmallInt;
    if (id == TypeId::OidVector) return TypeId::Oid;
    if (id == TypeId::Record) return TypeId::Integer;
    return TypeId{static_cast<uint8_t>(static_cast<uint8_t>(id) - static_cast<uint8_t>(TypeId::Array))};
  }
  // Whether `id` is a real type, which one that was read from storage may not be.
  constexpr bool exists() const { return id <= TypeId::Record || Type(element()).can_be_element(); }

  // As PostgreSQL spells it: "double precision", "numeric(10,2)".
  std::string name() const;
  bool operator==(const Type&) const = default;

  TypeId id;
  int16_t scale;   // s of NUMERIC(p, s)
  int32_t length;  // p of NUMERIC(p, s), or n of VARCHAR(n); 0 if there is no bound
};

// The type of a lower-case name such as "int8", "timestamp with time zone" or "text[]".
std::optional<TypeId> type_named(std::string_view name);
std::vector<std::string> type_names();
// The types that need an overload, where a function takes every array, or every type.
std::vector<TypeId> array_types();
std::vector<TypeId> argument_types();
// The name in PostgreSQL's catalog, such as "int4", which it also gives the column of a cast.
std::string_view internal_name(TypeId type);

struct Field {
  std::string name;
  Type type;
  bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

std::vector<Type> types_of(const Schema& schema);

}  // namespace weir
