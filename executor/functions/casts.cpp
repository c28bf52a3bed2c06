#include "common/columns/array.h"
#include "common/encoding/text_form.h"
#include "common/time/datetime.h"
#include "common/types/constrain.h"
#include "common/types/jsonb.h"
#include "executor/functions/registry.h"

namespace weir {
namespace {

using namespace type_ids;

// Empty if there is no cast between the two types.
using Cast = std::optional<RowLoop>;

bool is_textual(Type type) { return type.is_string() || type.id == TypeId::Unknown; }
bool is_point_in_time(Type type) { return type.id == kDate || type.is_timestamp(); }

RowLoop unchanged(Layout layout) {
  return dispatch(layout, []<class T>() {
    if constexpr (std::is_same_v<T, Text>) {
      return loop_over([](std::string_view text) noexcept { return TextSlice{text}; });
    } else {
      return loop_over([](const T& value) noexcept { return value; });
    }
  });
}

// Ties go to the even number.
int64_t round_to_integer(double value, Type to) {
  const double whole = std::rint(value);
  if (!(whole >= -0x1p63 && whole < 0x1p63)) throw_out_of_range(to);
  return constrain(static_cast<int64_t>(whole), to);
}

// Ties go away from zero.
int64_t round_to_integer(const Decimal& value, Type to) {
  const Int128 whole = rescale(value, 0).unscaled();
  if (!fits_int64(whole)) throw_out_of_range(to);
  return constrain(static_cast<int64_t>(whole), to);
}

RowLoop from_integer(Type from, Type to) {
  switch (to.id) {
    case kNumeric:
      if (to.length == 0) return loop_over([](int64_t x) { return decimal_from_int(x); });
      return loop_over([to](int64_t x) { return constrain(decimal_from_int(x), to); });
    case kReal: return loop_over([](int64_t x) noexcept -> double { return static_cast<float>(x); });
    case kDouble: return loop_over([](int64_t x) noexcept { return static_cast<double>(x); });
    default:
      return to.id >= from.id ? unchanged(Layout::Int)
                              : loop_over([to](int64_t x) { return constrain(x, to); });
  }
}

RowLoop from_numeric(Type to) {
  if (to.is_integer()) return loop_over([to](const Decimal& x) { return round_to_integer(x, to); });
  if (to.id == kNumeric) return loop_over([to](const Decimal& x) { return constrain(x, to); });
  return loop_over([to](const Decimal& x) { return constrain(decimal_to_double(x), to); });
}

RowLoop from_float(Type from, Type to) {
  if (to.is_integer()) return loop_over([to](double x) { return round_to_integer(x, to); });
  if (to.id == kNumeric) {
    const int digits = from.id == kReal ? 6 : 15;
    return loop_over([to, digits](double x) { return constrain(decimal_from_double(x, digits), to); });
  }
  return to.id == kDouble ? unchanged(Layout::Float) : loop_over([to](double x) { return constrain(x, to); });
}

RowLoop between_numbers(Type from, Type to) {
  if (from.is_integer()) return from_integer(from, to);
  return from.id == kNumeric ? from_numeric(to) : from_float(from, to);
}

// Casts among DATE, TIMESTAMP and TIMESTAMPTZ. `from` and `to` differ.
RowLoop between_times(TypeId from, TypeId to) {
  if (to == kTimestampTz) {
    const int64_t unit = from == kDate ? kMicrosPerDay : 1;
    return loop_over([unit](RowContext& context, int64_t local) {
      return checked_timestamp(context.zone.to_utc(local * unit));
    });
  }
  if (from == kDate) return loop_over([](int64_t date) noexcept { return date * kMicrosPerDay; });
  if (from == kTimestamp) return loop_over([](int64_t time) noexcept { return date_of(time); });
  return loop_over([to](RowContext& context, int64_t utc) {
    const int64_t local = checked_timestamp(context.zone.to_local(utc));
    return to == kDate ? date_of(local) : local;
  });
}

RowLoop to_string(Type from, Type to, bool is_explicit) {
  if (is_textual(from)) {
    return loop_over([=](std::string_view text) { return TextSlice{constrain(text, to, is_explicit)}; });
  }
  // A boolean is sent as t or f, but cast to a whole word.
  if (from.id == kBoolean) {
    return loop_over(
        [=](bool x) { return constrain(std::string_view(x ? "true" : "false"), to, is_explicit); });
  }
  return skipping_nulls(loop_over([=](RowContext& context, RawRow row) {
    std::string& text = context.buffer();
    format_into(*row.args[0], row.index, context.zone, text);
    return constrain(std::string_view(text), to, is_explicit);
  }));
}

void parse_text(RowContext& context, RawRow row) {
  parse_into(row.text(0), context.zone, row.result, row.index);
}

void expect_json(std::string_view json, JsonKind expected, Type to) {
  const JsonKind kind = json_kind(json);
  if (kind == expected) return;
  throw SqlError(sqlstate::kInvalidParameter, "cannot cast jsonb {} to type {}",
                 kind == JsonKind::Number ? "numeric" : json_kind_name(kind), Type(to.id).name());
}

RowLoop from_jsonb(Type to) {
  if (to.is_integer()) {
    return loop_over([to](std::string_view json) {
      expect_json(json, JsonKind::Number, to);
      return round_to_integer(parse_decimal(json), to);
    });
  }
  const JsonKind expected = to.id == kBoolean ? JsonKind::Boolean : JsonKind::Number;
  return skipping_nulls(loop_over([to, expected](RowContext& context, RawRow row) {
    expect_json(row.text(0), expected, to);
    parse_text(context, row);
  }));
}

RowLoop between_arrays(Type from, Type to) {
  return loop_over([from, to, cast = Kernel()](RowContext& context, std::string_view array) mutable {
    if (!cast) cast = make_cast(from.element(), to.element(), true, context);
    const Column elements = unpack_array(array, from);
    const Column* const args[] = {&elements};
    Column result(to.element(), elements.size());
    RowErrors errors;
    cast({args, elements.size(), result, errors});
    if (!errors.empty()) throw SqlError(errors[0].error);
    return pack_array(result);
  });
}

Cast find_cast(Type from, Type to, bool is_explicit) {
  if (to.is_string()) return to_string(from, to, is_explicit);
  if (from.is_number() && to.is_number()) return between_numbers(from, to);
  if (from.id == to.id) return unchanged(to.layout());
  if (to.id == TypeId::Unknown) return std::nullopt;
  if (is_textual(from)) return skipping_nulls(loop_over(parse_text));
  if (from.is_array() && to.id > TypeId::Array && cast_exists(from.element(), to.element()))
    return between_arrays(from, to);
  if (from.is_oid() && (to.is_oid() || to.id == kBigInt)) return unchanged(Layout::Int);
  if ((from.is_oid() && to.is_integer()) || (from.is_integer() && to.is_oid()))
    return loop_over([to](int64_t x) { return constrain(x, to); });
  if (is_point_in_time(from) && is_point_in_time(to)) return between_times(from.id, to.id);
  if (from.id == kJsonb && (to.is_number() || to.id == kBoolean)) return from_jsonb(to);
  if (from.id == kBoolean && to.id == kInteger) return loop_over([](bool x) noexcept { return int64_t{x}; });
  if (from.id == kInteger && to.id == kBoolean) return loop_over([](int64_t x) noexcept { return x != 0; });
  return std::nullopt;
}

}  // namespace

bool cast_exists(TypeId from, TypeId to) { return find_cast(from, to, true).has_value(); }

Kernel make_cast(Type from, Type to, bool is_explicit, const FunctionContext& context) {
  Cast cast = find_cast(from, to, is_explicit);
  WEIR_ASSERT(cast);
  return kernel_of(std::move(*cast), context);
}

}  // namespace weir
