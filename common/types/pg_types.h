#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "common/types/types.h"

// Weir's types under the numbers by which PostgreSQL's clients know them.
namespace weir {

using Oid = uint32_t;

struct PgType {
  Oid oid;
  Oid array_oid;
  TypeId type;
  char category;
  int16_t bytes = -1;             // -1 if it varies
  std::string_view foreign_name;  // of a type that Weir lacks, and that `type` stands in for
};

inline constexpr Oid kJsonOid = 114;

// Every type but the arrays.
std::span<const PgType> pg_types();

struct WireType {
  Oid oid;
  int16_t bytes;
  int32_t modifier;  // -1 if there is none
};

WireType wire_type(Type type);
std::optional<Type> type_with_oid(Oid oid);

}  // namespace weir
