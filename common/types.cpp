#include "common/types.h"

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
};

}  // namespace

std::string Type::name() const {
  if (id == TypeId::Unknown) return "unknown";
  const std::string_view base = std::ranges::find(kSpellings, id, &Spelling::id)->name;
  if (length == 0) return std::string(base);
  return id == TypeId::Numeric ? fmt::format("{}({},{})", base, length, scale)
                               : fmt::format("{}({})", base, length);
}

std::optional<TypeId> type_named(std::string_view name) {
  const auto* found = std::ranges::find(kSpellings, name, &Spelling::name);
  return found == std::end(kSpellings) ? std::nullopt : std::optional(found->id);
}

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  for (const Spelling& spelling : kSpellings) names.emplace_back(spelling.name);
  return names;
}

std::string_view internal_name(TypeId type) {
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
