#include "executor/sketches/sketch.h"

#include "common/types/decimal.h"

namespace weir {
namespace {

void store_number(double value, Column& result, size_t row) {
  const Layout layout = result.type().layout();
  if (layout == Layout::Float) {
    result.values<double>()[row] = result.type().id == TypeId::Real ? static_cast<float>(value) : value;
  } else if (layout == Layout::Decimal) {
    result.values<Decimal>()[row] = decimal_from_double(value);
  } else if (std::abs(value) < 0x1p63) {
    result.values<int64_t>()[row] = std::llround(value);
  } else {
    throw SqlError(sqlstate::kOutOfRange, "bigint out of range");
  }
}

}  // namespace

void store(const Answer& answer, Column& result, size_t row) {
  if (const auto* bytes = std::get_if<SharedBytes>(&answer)) {
    // A view has the answer for each row, and most are of one buffer.
    constexpr size_t kWorthSharing = 256;
    if (bytes->size >= kWorthSharing) result.keep(bytes->buffer, bytes->buffer->capacity());
    result.values<Text>()[row] =
        bytes->size >= kWorthSharing ? Text(bytes->view()) : result.copy_text(bytes->view());
  } else if (const auto* number = std::get_if<double>(&answer)) {
    store_number(*number, result, row);
  } else if (std::holds_alternative<std::monostate>(answer)) {
    result.set_null(row);
  } else if (result.type().layout() == Layout::Interval) {
    result.values<Interval>()[row] = {.micros = std::get<int64_t>(answer)};
  } else {
    result.values<int64_t>()[row] = std::get<int64_t>(answer);
  }
}

}  // namespace weir
