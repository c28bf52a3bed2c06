#include "server/pgwire/pg_types.h"

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/text_form.h"
#include "connectors/formats/pg_binary.h"
#include "server/pgwire/message.h"

namespace weir::pgwire {
namespace {

constexpr Oid kNameOid = 19;
constexpr Oid kOidOid = 26;
constexpr Oid kJsonOid = 114;
constexpr Oid kUnknownOid = 705;
constexpr Oid kBpcharOid = 1042;
constexpr int32_t kModifierBias = 4;  // PostgreSQL counts a value's length word into the modifier

struct Entry {
  Oid oid;
  TypeId type;
  int16_t bytes = -1;
};

// A type's first entry is its own, and later ones are those that it stands in for.
constexpr auto kEntries = std::to_array<Entry>({
    {16, TypeId::Boolean, 1},       {21, TypeId::SmallInt, 2},
    {23, TypeId::Integer, 4},       {20, TypeId::BigInt, 8},
    {1700, TypeId::Numeric},        {700, TypeId::Real, 4},
    {701, TypeId::Double, 8},       {25, TypeId::Text},
    {1043, TypeId::Varchar},        {17, TypeId::Bytea},
    {1082, TypeId::Date, 4},        {1114, TypeId::Timestamp, 8},
    {1184, TypeId::TimestampTz, 8}, {1186, TypeId::Interval, 16},
    {3802, TypeId::Jsonb},          {kJsonOid, TypeId::Jsonb},
    {kBpcharOid, TypeId::Text},     {kNameOid, TypeId::Text},
    {kOidOid, TypeId::BigInt},
});

int32_t modifier_of(Type type) {
  if (type.length == 0) return -1;
  return kModifierBias + (type.id == TypeId::Numeric ? type.length << 16 | type.scale : type.length);
}

Value decode_oid(std::string_view bytes) {
  if (bytes.size() != sizeof(Oid)) throw SqlError(sqlstate::kInvalidBinary, "an oid takes four bytes");
  return Value::bigint(FieldReader(bytes).integer<Oid>());
}

}  // namespace

WireType wire_type(Type type) {
  const auto* entry =
      std::ranges::find(kEntries, type.id == TypeId::Unknown ? TypeId::Text : type.id, &Entry::type);
  WEIR_ASSERT(entry != kEntries.end());
  return {entry->oid, entry->bytes, modifier_of(type)};
}

std::optional<Type> type_with_oid(Oid oid) {
  const auto* entry = std::ranges::find(kEntries, oid, &Entry::oid);
  return entry == kEntries.end() ? std::nullopt : std::optional<Type>(entry->type);
}

Type parameter_type(Oid oid) {
  if (oid == 0 || oid == kUnknownOid) return TypeId::Unknown;
  const std::optional<Type> type = type_with_oid(oid);
  if (!type) {
    throw SqlError(sqlstate::kNotSupported, "parameters of the type with OID {} are not supported", oid)
        .with_hint("Weir has no arrays, UUIDs or times of day. Send the value as text or as JSON.");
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
  return oid == kOidOid ? decode_oid(bytes) : decode_binary(bytes, type);
}

}  // namespace weir::pgwire
