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
  TimestampTz,  // the same, in UTC
  Interval,
  Jsonb,  // held as its canonical text
};

// How a type is held in memory. There are few of these, so that there are few kernels.
enum class Layout : uint8_t {
  Bool,      // bool
  Int,       // int64_t: all integers, dates and timestamps
  Float,     // double: a REAL is a double that a float can hold
  Decimal,   // Decimal
  Interval,  // Interval
  Text,      // Text: also BYTEA and JSONB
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
      default: return Layout::Text;
    }
  }
  constexpr bool is_integer() const { return id >= TypeId::SmallInt && id <= TypeId::BigInt; }
  constexpr bool is_number() const { return id >= TypeId::SmallInt && id <= TypeId::Double; }
  constexpr bool is_string() const { return id == TypeId::Text || id == TypeId::Varchar; }
  constexpr bool is_timestamp() const { return id == TypeId::Timestamp || id == TypeId::TimestampTz; }

  // As PostgreSQL spells it: "double precision", "numeric(10,2)".
  std::string name() const;
  bool operator==(const Type&) const = default;

  TypeId id;
  int16_t scale;   // s of NUMERIC(p, s)
  int32_t length;  // p of NUMERIC(p, s), or n of VARCHAR(n); 0 if there is no bound
};

// The type of a lower-case name such as "int8" or "timestamp with time zone".
std::optional<TypeId> type_named(std::string_view name);
std::vector<std::string> type_names();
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
