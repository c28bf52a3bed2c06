#include "server/pgwire/parameters.h"

#include "common/encoding/text_form.h"
#include "common/error.h"
#include "connectors/formats/pg_binary.h"
#include "server/pgwire/message.h"

namespace weir::pgwire {
namespace {

constexpr Oid kUnknownOid = 705;

}  // namespace

Type parameter_type(Oid oid) {
  if (oid == 0 || oid == kUnknownOid) return TypeId::Unknown;
  const std::optional<Type> type = type_with_oid(oid);
  if (!type) {
    throw SqlError(sqlstate::kNotSupported, "parameters of the type with OID {} are not supported", oid)
        .with_hint("Weir has no UUIDs or times of day. Send the value as text or as JSON.");
  }
  return *type;
}

bool has_stand_in(Oid oid) {
  const Type type = parameter_type(oid);
  return type.id != TypeId::Unknown && wire_type(type).oid != oid;
}

Value decode_parameter(std::string_view bytes, int16_t format, Oid oid, Type type, const TimeZone& zone) {
  // The binary form of json, unlike that of jsonb, is its text.
  if (format == kTextFormat || oid == kJsonOid) {
    require_text(bytes);
    return parse_value(bytes, type, zone);
  }
  return decode_binary(bytes, type);
}

}  // namespace weir::pgwire
