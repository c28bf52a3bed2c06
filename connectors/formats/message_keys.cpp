#include "connectors/formats/message_keys.h"

#include <algorithm>

#include "common/columns/array.h"
#include "common/types/decimal.h"
#include "common/types/jsonb.h"

namespace weir {
namespace {

// In months of 30 days, then days, then the rest.
Interval normalized_interval(const Interval& interval) {
  Int128 rest = interval.span();
  const auto take = [&rest](int64_t unit) {
    const Int128 count = std::clamp<Int128>(rest / unit, INT32_MIN, INT32_MAX);
    rest -= count * unit;
    return static_cast<int32_t>(count);
  };
  return {take(30 * kMicrosPerDay), take(kMicrosPerDay), static_cast<int64_t>(rest)};
}

// Appends canonical JSON without the zeros that end its numbers' fractions.
void append_normalized_json(std::string_view json, std::string& out) {
  const JsonKind kind = json_kind(json);
  if (kind == JsonKind::Number && json.find('.') != std::string_view::npos) {
    json = json.substr(0, json.find_last_not_of('0') + 1);
    if (json.ends_with('.')) json.remove_suffix(1);
  }
  const char* copied = json.data();
  if (kind == JsonKind::Array || kind == JsonKind::Object) {
    JsonParts parts(json);
    while (const std::optional<std::string_view> part = parts.next()) {
      append_normalized_json(*part, out.append(copied, part->data()));
      copied = part->data() + part->size();
    }
  }
  out.append(copied, json.data() + json.size());
}

template <class T, class Normalize>
ColumnPtr map_values(const Column& from, const Normalize& normalize) {
  Column to(from.type(), from.size());
  for (size_t row = 0; row < from.size(); ++row) {
    if (from.is_null(row)) {
      to.set_null(row);
    } else {
      to.values<T>()[row] = normalize(from.values<T>()[row], to);
    }
  }
  return share(std::move(to));
}

ColumnPtr normalized_column(const ColumnPtr& keys, Type type) {
  if (type.is_array()) {
    return map_values<Text>(*keys, [type](const Text& value, Column& to) {
      const ColumnPtr elements = share(unpack_array(value.view(), type));
      return to.copy_text(pack_array(*normalized_column(elements, type.element())));
    });
  }
  switch (type.id) {
    case TypeId::Numeric:
      return map_values<Decimal>(*keys, [type](const Decimal& value, Column&) {
        return type.length > 0 ? rescale(value, type.scale) : trim_scale(value);
      });
    case TypeId::Real:
    case TypeId::Double:
      return map_values<double>(*keys, [](double value, Column&) { return value == 0 ? 0.0 : value; });
    case TypeId::Interval:
      return map_values<Interval>(*keys,
                                  [](const Interval& value, Column&) { return normalized_interval(value); });
    case TypeId::Jsonb:
      return map_values<Text>(*keys, [](const Text& value, Column& to) {
        std::string json;
        append_normalized_json(value.view(), json);
        return to.copy_text(json);
      });
    default: return keys;
  }
}

}  // namespace

Rows normalized_keys(Rows keys, const Schema& schema) {
  for (size_t c = 0; c < schema.size(); ++c)
    keys.columns[c] = normalized_column(keys.columns[c], schema[c].type);
  return keys;
}

}  // namespace weir
