#include "common/types/pg_types.h"

#include <algorithm>

#include "common/error.h"

namespace weir {
namespace {

constexpr int32_t kModifierBias = 4;  // PostgreSQL counts a value's length word into the modifier

// The first entry for a TypeId is the one that Weir reports. Later ones are types that it stands in for.
constexpr PgType kTypes[] = {
    {16, 1000, TypeId::Boolean, 'B', 1},
    {21, 1005, TypeId::SmallInt, 'N', 2},
    {23, 1007, TypeId::Integer, 'N', 4},
    {20, 1016, TypeId::BigInt, 'N', 8},
    {1700, 1231, TypeId::Numeric, 'N'},
    {700, 1021, TypeId::Real, 'N', 4},
    {701, 1022, TypeId::Double, 'N', 8},
    {25, 1009, TypeId::Text, 'S'},
    {1043, 1015, TypeId::Varchar, 'S'},
    {17, 1001, TypeId::Bytea, 'U'},
    {1082, 1182, TypeId::Date, 'D', 4},
    {1114, 1115, TypeId::Timestamp, 'D', 8},
    {1184, 1185, TypeId::TimestampTz, 'D', 8},
    {1186, 1187, TypeId::Interval, 'T', 16},
    {3802, 3807, TypeId::Jsonb, 'U'},
    {26, 1028, TypeId::Oid, 'N', 4},
    {2205, 0, TypeId::RegClass, 'N', 4},
    {2206, 0, TypeId::RegType, 'N', 4},
    {4089, 0, TypeId::RegNamespace, 'N', 4},
    {24, 0, TypeId::RegProc, 'N', 4},
    {22, 0, TypeId::Int2Vector, 'A'},
    {30, 0, TypeId::OidVector, 'A'},
    {kJsonOid, 0, TypeId::Jsonb, 'U', -1, "json"},
    {1042, 1014, TypeId::Text, 'S', -1, "bpchar"},
    {19, 1003, TypeId::Text, 'S', 64, "name"},
};

int32_t modifier_of(Type type) {
  if (type.length == 0) return -1;
  return kModifierBias + (type.id == TypeId::Numeric ? type.length << 16 | type.scale : type.length);
}

}  // namespace

std::span<const PgType> pg_types() { return kTypes; }

WireType wire_type(Type type) {
  if (type.id == TypeId::Unknown || type.id == TypeId::Record) type = TypeId::Text;
  const bool is_array = type.id > TypeId::Array;
  const auto* entry = std::ranges::find(kTypes, is_array ? type.element() : type.id, &PgType::type);
  WEIR_ASSERT(entry != std::end(kTypes));
  return is_array ? WireType{entry->array_oid, -1, -1}
                  : WireType{entry->oid, entry->bytes, modifier_of(type)};
}

std::optional<Type> type_with_oid(Oid oid) {
  for (const PgType& entry : kTypes) {
    if (oid == entry.oid) return entry.type;
    if (oid == entry.array_oid && oid != 0) return array_of(entry.type);
  }
  return std::nullopt;
}

}  // namespace weir
