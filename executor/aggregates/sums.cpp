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
  static constexpr TypeId kSaved[] = {TypeId::BigInt};

  void update(int weight) { rows += weight; }
  void merge(const Count& other) { rows += other.rows; }
  std::optional<int64_t> result() const { return rows; }

  void save(RowBuilder& out) const { out.add(rows); }
  void restore(RowReader& in) { rows += in.next(); }

  int64_t rows;
};

struct IntegerSum {
  using Input = int64_t;
  static constexpr TypeId kSaved[] = {TypeId::BigInt, TypeId::Numeric};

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
  // The total is below 2^126, which has 38 digits.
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

  void save(RowBuilder& out) const { out.add(rows, Decimal(total, 0)); }
  void restore(RowReader& in) {
    rows += in.next();
    total += in.next<Decimal>().unscaled();
  }

  Int128 total;
  int64_t rows;
};

struct IntervalSum {
  using Input = Interval;
  static constexpr TypeId kSaved[] = {TypeId::BigInt, TypeId::Numeric, TypeId::Numeric, TypeId::Numeric};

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

  void save(RowBuilder& out) const {
    out.add(rows, Decimal(months, 0), Decimal(days, 0), Decimal(micros, 0));
  }
  void restore(RowReader& in) {
    rows += in.next();
    for (Int128* total : {&months, &days, &micros}) *total += in.next<Decimal>().unscaled();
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
