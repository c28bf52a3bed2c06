// count, and sum and avg of integers and intervals. Totals are wide enough never to overflow, so a value
// too large to read does no harm once its rows have left.

#include "common/time/datetime.h"
#include "common/types/constrain.h"
#include "executor/aggregates/registry.h"
#include "executor/aggregates/state_accumulator.h"

namespace weir {
namespace {

struct Count {
  using Input = void;

  void update(int weight) { rows += weight; }
  void merge(const Count& other) { rows += other.rows; }
  std::optional<int64_t> result() const { return rows; }

  int64_t rows;
};

struct IntegerSum {
  using Input = int64_t;

  void update(int64_t value, int weight) {
    total += Int128{value} * weight;
    rows += weight;
  }
  void merge(const IntegerSum& other) {
    total += other.total;
    rows += other.rows;
  }
  std::optional<int64_t> as_bigint() const {
    if (rows == 0) return std::nullopt;
    if (!fits_int64(total)) throw_out_of_range(TypeId::BigInt);
    return static_cast<int64_t>(total);
  }
  // Below 2^126, which has 38 digits.
  std::optional<Decimal> as_numeric() const {
    if (rows == 0) return std::nullopt;
    return Decimal(total, 0);
  }
  std::optional<double> average() const {
    if (rows == 0) return std::nullopt;
    // Converting all 128 bits takes a library call.
    const double sum =
        fits_int64(total) ? static_cast<double>(static_cast<int64_t>(total)) : static_cast<double>(total);
    return sum / static_cast<double>(rows);
  }

  Int128 total;
  int64_t rows;
};

struct IntervalSum {
  using Input = Interval;

  void update(const Interval& value, int weight) {
    months += Int128{value.months} * weight;
    days += Int128{value.days} * weight;
    micros += Int128{value.micros} * weight;
    rows += weight;
  }
  void merge(const IntervalSum& other) {
    months += other.months;
    days += other.days;
    micros += other.micros;
    rows += other.rows;
  }
  std::optional<Interval> sum() const {
    if (rows == 0) return std::nullopt;
    return checked_interval(months, days, micros);
  }
  std::optional<Interval> average() const {
    if (rows == 0) return std::nullopt;
    return divide(*sum(), static_cast<double>(rows));
  }

  Int128 months;
  Int128 days;
  Int128 micros;
  int64_t rows;
};

}  // namespace

void add_counts_and_sums(AggregateRegistry& registry) {
  using enum TypeId;
  registry.add("count", {}, BigInt, {make_accumulator<Count, &Count::result>});
  registry.add("count", {Unknown}, BigInt, {make_accumulator<Count, &Count::result>});
  for (const TypeId type : {SmallInt, Integer}) {
    registry.add("sum", {type}, BigInt,
                 {.retracting = make_accumulator<IntegerSum, &IntegerSum::as_bigint>, .can_fail = true});
  }
  registry.add("sum", {BigInt}, Numeric, {make_accumulator<IntegerSum, &IntegerSum::as_numeric>});
  for (const TypeId type : {SmallInt, Integer, BigInt}) {
    registry.add("avg", {type}, Double, {make_accumulator<IntegerSum, &IntegerSum::average>});
  }
  registry.add("sum", {Interval}, Interval,
               {.retracting = make_accumulator<IntervalSum, &IntervalSum::sum>, .can_fail = true});
  registry.add("avg", {Interval}, Interval,
               {.retracting = make_accumulator<IntervalSum, &IntervalSum::average>, .can_fail = true});
}

}  // namespace weir
