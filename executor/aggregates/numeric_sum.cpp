// sum and avg of NUMERIC. Each scale has its own exact total, so the result has the greatest scale among
// the values still present, and is rounded at most once.

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>

#include "common/types/decimal.h"
#include "executor/aggregates/registry.h"
#include "executor/aggregates/state_accumulator.h"

namespace weir {
namespace {

// Holds 2^63 values of 38 digits, moved up by 38 more.
using Wide = boost::multiprecision::int512_t;

constexpr Int128 kUnscaledLimit = kPowersOfTen[Decimal::kMaxDigits];

// Gives up fractional digits until 38 hold the value.
Decimal narrowed(const Wide& unscaled, int scale) {
  const Wide magnitude = abs(unscaled);
  for (int dropped = 0; dropped <= scale; ++dropped) {
    const Wide unit = kPowersOfTen[dropped];
    const Wide rounded = (magnitude + unit / 2) / unit;
    if (rounded < kUnscaledLimit) return {static_cast<Int128>(rounded) * unscaled.sign(), scale - dropped};
  }
  throw_numeric_overflow();
}

class NumericSum {
 public:
  using Input = Decimal;
  // A row for each scale: the scale, its number of values, and the digits of their unscaled total in base
  // 2^64, most significant first. The first two digits are signed.
  static constexpr TypeId kSaved[] = {TypeId::BigInt, TypeId::BigInt, TypeId::BigInt, TypeId::BigInt,
                                      TypeId::BigInt};
  static constexpr bool kIsList = true;

  explicit NumericSum(Arena& arena) : parts_(&arena) {}

  void update(const Decimal& value, int weight) {
    add({value.unscaled() * weight, 0, weight, value.scale()});
  }
  void merge(const NumericSum& other) {
    for (const Part& part : other.parts_) add(part);
  }

  std::optional<Decimal> sum() const {
    if (rows_ == 0) return std::nullopt;
    if (parts_.size() == 1 && parts_[0].fits()) return Decimal(parts_[0].total, parts_[0].scale);
    const int scale = std::ranges::max_element(parts_, {}, &Part::scale)->scale;
    Wide total = 0;
    for (const Part& part : parts_) total += part.exact() * kPowersOfTen[scale - part.scale];
    return narrowed(total, scale);
  }

  std::optional<Decimal> average() const {
    if (rows_ == 0) return std::nullopt;
    return divide(*sum(), decimal_from_int(rows_));
  }

  void save(RowBuilder& out) const {
    for (const Part& part : parts_)
      out.add(part.scale, part.rows, part.wraps, static_cast<int64_t>(part.total >> 64),
              static_cast<int64_t>(part.total));
  }

  void restore(RowReader& in) {
    const int scale = in.next<int>();
    const int64_t rows = in.next();
    const int64_t wraps = in.next();
    const auto high = static_cast<UInt128>(in.next());
    require_sound(scale >= 0 && scale <= Decimal::kMaxDigits);
    add({static_cast<Int128>(high << 64 | in.next<uint64_t>()), wraps, rows, scale});
  }

 private:
  struct Part {
    bool fits() const { return wraps == 0 && total > -kUnscaledLimit && total < kUnscaledLimit; }
    Wide exact() const { return Wide(wraps) * (Wide(1) << 128) + total; }

    Int128 total;
    int64_t wraps;  // how often `total` has overflowed upwards, less downwards
    int64_t rows;
    int scale;
  };

  void add(const Part& change) {
    auto part = std::ranges::find(parts_, change.scale, &Part::scale);
    if (part == parts_.end()) part = parts_.insert(part, {.scale = change.scale});
    if (__builtin_add_overflow(part->total, change.total, &part->total))
      part->wraps += change.total < 0 ? -1 : 1;
    part->wraps += change.wraps;
    part->rows += change.rows;
    rows_ += change.rows;
    if (part->rows == 0 && part->total == 0 && part->wraps == 0) parts_.erase(part);
  }

  std::pmr::vector<Part> parts_;
  int64_t rows_ = 0;
};

}  // namespace

void add_numeric_sums(AggregateRegistry& registry) {
  registry.add("sum", {TypeId::Numeric}, TypeId::Numeric,
               {.retracting = make_accumulator<NumericSum, &NumericSum::sum>, .can_fail = true});
  registry.add("avg", {TypeId::Numeric}, TypeId::Numeric,
               {.retracting = make_accumulator<NumericSum, &NumericSum::average>, .can_fail = true});
}

}  // namespace weir
