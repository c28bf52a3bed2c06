#pragma once

#include <cstdint>
#include <string_view>

#include "common/time/time_zone.h"
#include "common/types/pg_types.h"
#include "common/types/value.h"

// The types and values of parameters, as clients send them.
namespace weir::pgwire {

inline constexpr int16_t kTextFormat = 0;
inline constexpr int16_t kBinaryFormat = 1;

// The type for an OID that a client declares, or Unknown if it leaves that open. Throws if Weir has no such
// type.
Type parameter_type(Oid oid);
// Whether another type stands in for this one, as JSONB does for json.
bool has_stand_in(Oid oid);

// `oid` is the type as the client knows it, which decides the binary form.
Value decode_parameter(std::string_view bytes, int16_t format, Oid oid, Type type, const TimeZone& zone);

}  // namespace weir::pgwire
