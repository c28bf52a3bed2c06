#include "common/types/types.h"

#include <algorithm>

#include "common/error.h"

namespace weir {
namespace {

struct Spelling {
  std::string_view name;
  TypeId id;
};

// A type's first spelling is the one that Weir prints, and its last is PostgreSQL's internal name.
constexpr Spelling kSpellings[] = {
    {"boolean", TypeId::Boolean},
    {"bool", TypeId::Boolean},
    {"smallint", TypeId::SmallInt},
    {"int2", TypeId::SmallInt},
    {"integer", TypeId::Integer},
    {"int", TypeId::Integer},
    {"int4", TypeId::Integer},
    {"bigint", TypeId::BigInt},
    {"int8", TypeId::BigInt},
    {"numeric", TypeId::Numeric},
    {"decimal", TypeId::Numeric},
    {"numeric", TypeId::Numeric},
    {"real", TypeId::Real},
    {"float4", TypeId::Real},
    {"double precision", TypeId::Double},
    {"double", TypeId::Double},
    {"float", TypeId::Double},
    {"float8", TypeId::Double},
    {"text", TypeId::Text},
    {"name", TypeId::Text},
    {"text", TypeId::Text},
    {"character varying", TypeId::Varchar},
    {"varchar", TypeId::Varchar},
    {"bytea", TypeId::Bytea},
    {"date", TypeId::Date},
    {"timestamp without time zone", TypeId::Timestamp},
    {"timestamp", TypeId::Timestamp},
    {"timestamp with time zone", TypeId::TimestampTz},
    {"timestamptz", TypeId::TimestampTz},
    {"interval", TypeId::Interval},
    {"jsonb", TypeId::Jsonb},
    {"oid", TypeId::Oid},
    {"regclass", TypeId::RegClass},
    {"regtype", TypeId::RegType},
    {"regnamespace", TypeId::RegNamespace},
    {"regproc", TypeId::RegProc},
    {"int2vector", TypeId::Int2Vector},
    {"oidvector", TypeId::OidVector},
};

constexpr TypeId kElementTypes[] = {
    TypeId::Boolean,   TypeId::SmallInt,    TypeId::Integer,  TypeId::BigInt, TypeId::Numeric,
    TypeId::Real,      TypeId::Double,      TypeId::Text,     TypeId::Bytea,  TypeId::Date,
    TypeId::Timestamp, TypeId::TimestampTz, TypeId::Interval, TypeId::Jsonb,  TypeId::Oid};

}  // namespace

std::string Type::name() const {
  if (id == TypeId::Unknown) return "unknown";
  if (id == TypeId::Record) return "record";
  if (id > TypeId::Array) return Type(element()).name() + "[]";
  const std::string_view base = std::ranges::find(kSpellings, id, &Spelling::id)->name;
  if (length == 0) return std::string(base);
  return id == TypeId::Numeric ? fmt::format("{}({},{})", base, length, scale)
                               : fmt::format("{}({})", base, length);
}

std::optional<TypeId> type_named(std::string_view name) {
  const bool is_array = name.ends_with("[]");
  if (is_array) name.remove_suffix(2);
  const auto* found = std::ranges::find(kSpellings, name, &Spelling::name);
  if (found == std::end(kSpellings) || (is_array && !Type(found->id).can_be_element())) return std::nullopt;
  return is_array ? array_of(found->id) : found->id;
}

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  for (const Spelling& spelling : kSpellings) names.emplace_back(spelling.name);
  return names;
}

std::vector<TypeId> array_types() {
  std::vector<TypeId> types = {TypeId::Int2Vector, TypeId::OidVector};
  std::ranges::transform(kElementTypes, std::back_inserter(types), array_of);
  return types;
}

std::vector<TypeId> argument_types() {
  std::vector<TypeId> types = array_types();
  types.insert(types.begin(), std::begin(kElementTypes), std::end(kElementTypes));
  return types;
}

std::string_view internal_name(TypeId type) {
  if (type > TypeId::Array) type = Type(type).element();
  std::string_view last = "unknown";
  for (const Spelling& spelling : kSpellings) {
    if (spelling.id == type) last = spelling.name;
  }
  return last;
}

std::vector<Type> types_of(const Schema& schema) {
  std::vector<Type> types;
  types.reserve(schema.size());
  for (const Field& field : schema) types.push_back(field.type);
  return types;
}

}  // namespace weir
