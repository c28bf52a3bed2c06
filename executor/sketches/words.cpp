#include "executor/sketches/words.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "common/random/random_sequence.h"
#include "common/types/decimal.h"

namespace weir {
namespace {

uint64_t hash_of(int64_t value) {
  return RandomSequence::mix(static_cast<uint64_t>(value) + RandomSequence::kGoldenRatio);
}
uint64_t hash_of(bool value) { return hash_of(int64_t{value}); }
uint64_t hash_of(const Text& text) { return XXH3_64bits(text.view().data(), text.size()); }
uint64_t hash_of(Int128 value, uint64_t seed) { return XXH3_64bits_withSeed(&value, sizeof value, seed); }
uint64_t hash_of(const Interval& interval) { return hash_of(interval.span(), 0); }

uint64_t hash_of(double value) {
  const bool is_integer = std::abs(value) < 0x1p63 && value == std::trunc(value);
  return is_integer ? hash_of(static_cast<int64_t>(value)) : hash_of(Int128{rank_of(value)}, UINT64_MAX);
}

uint64_t hash_of(const Decimal& written) {
  constexpr int kDigitsOfDouble = 15;
  const Decimal value = trim_scale(written);
  if (value.scale() == 0 && fits_int64(value.unscaled()))
    return hash_of(static_cast<int64_t>(value.unscaled()));
  if (digit_count(value.unscaled()) <= kDigitsOfDouble) return hash_of(decimal_to_double(value));
  return hash_of(value.unscaled(), value.scale());
}

// Turns a double's bits into an integer that sorts as it does, and back.
int64_t flip_negative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

}  // namespace

uint64_t hash_at(const Column& column, size_t row) {
  return dispatch(column.type().layout(), [&]<class T>() { return hash_of(column.values<T>()[row]); });
}

int64_t rank_of(double value) {
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  return value == 0 ? 0 : flip_negative(std::bit_cast<int64_t>(value));
}

double double_of(int64_t rank) { return std::bit_cast<double>(flip_negative(rank)); }

Answer answer_of(int64_t rank, Type type) {
  return type.layout() == Layout::Float ? Answer(double_of(rank)) : Answer(rank);
}

std::vector<uint64_t> words_of(Words kind, const Column& column, size_t count) {
  std::vector<uint64_t> words(kind == Words::None ? 0 : count);
  dispatch(column.type().layout(), [&]<class T>() {
    std::ranges::transform(
        std::span(column.values<T>(), words.size()), words.begin(), [&](const T& value) -> uint64_t {
          if (kind == Words::Hashes) return hash_of(value);
          if constexpr (std::is_same_v<T, int64_t>) return value;
          if constexpr (std::is_same_v<T, double>) return rank_of(value);
          if constexpr (std::is_same_v<T, Interval>)
            return static_cast<int64_t>(std::clamp<Int128>(value.span(), INT64_MIN, INT64_MAX));
          WEIR_UNREACHABLE();
        });
  });
  return words;
}

}  // namespace weir
