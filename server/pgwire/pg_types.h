#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/time_zone.h"
#include "common/value.h"

// Weir's types under the numbers by which PostgreSQL's clients know them.
namespace weir::pgwire {

using Oid = uint32_t;

inline constexpr int16_t kTextFormat = 0;
inline constexpr int16_t kBinaryFormat = 1;

struct WireType {
  Oid oid;
  int16_t bytes;     // -1 if it varies
  int32_t modifier;  // -1 if there is none
};

WireType wire_type(Type type);
std::optional<Type> type_with_oid(Oid oid);

// The type of a parameter that a client declares, Unknown if it leaves that open. Throws if Weir has none.
Type parameter_type(Oid oid);
// Whether another type stands in for this one, as JSONB does for json.
bool has_stand_in(Oid oid);

// `oid` is the type as the client knows it, which decides the binary form.
Value decode_parameter(std::string_view bytes, int16_t format, Oid oid, Type type, const TimeZone& zone);

}  // namespace weir::pgwire
