// sum, avg, variance and deviation of floating-point numbers. They are computed from exact totals, so a
// result depends only on the values present: not on their order, nor on values that have left.

#include <limits>

#include "common/constrain.h"
#include "executor/aggregates/exact_sum.h"
#include "executor/aggregates/registry.h"
#include "executor/aggregates/state_accumulator.h"

namespace weir {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

double to_double(ScaledDouble value) {
  const double result = std::ldexp(value.significand, value.exponent);
  if (std::isinf(result)) throw SqlError(sqlstate::kOutOfRange, "value out of range: overflow");
  return result;
}

ScaledDouble square_root(ScaledDouble value) {
  const int odd = value.exponent & 1;
  return {std::sqrt(value.significand * (1 + odd)), (value.exponent - odd) / 2};
}

class FloatSum {
 public:
  using Input = double;

  explicit FloatSum(Arena& arena) : total_(arena) {}

  void update(double value, int weight) {
    counts_.rows += weight;
    if (std::isfinite(value)) {
      total_.add(value, weight);
      return;
    }
    if (value != -kInfinity) counts_.upward += weight;
    if (value != kInfinity) counts_.downward += weight;
  }

  std::optional<double> sum() const { return divided_by(1); }
  std::optional<double> average() const { return divided_by(counts_.rows); }
  std::optional<double> sum_as_real() const {
    if (rows() == 0) return std::nullopt;
    return constrain(*sum(), TypeId::Real);
  }

  int64_t rows() const { return counts_.rows; }
  bool is_finite() const { return counts_.upward == 0 && counts_.downward == 0; }
  const ExactSum& total() const { return total_; }

  void save(ByteWriter& out) const {
    out.put(counts_);
    total_.save(out);
  }
  void restore(ByteReader& in) {
    counts_ = in.get<Counts>();
    total_.restore(in);
  }

 private:
  // A NaN counts as an infinity in both directions, since those add up to NaN.
  struct Counts {
    int64_t rows;
    int64_t upward;
    int64_t downward;
  };

  std::optional<double> divided_by(int64_t divisor) const {
    if (rows() == 0) return std::nullopt;
    if (counts_.upward != 0) return counts_.downward != 0 ? kNaN : kInfinity;
    if (counts_.downward != 0) return -kInfinity;
    const ScaledDouble total = total_.rounded();
    return to_double({total.significand / static_cast<double>(divisor), total.exponent});
  }

  ExactSum total_;  // of the finite values
  Counts counts_{};
};

enum class Over : uint8_t { Population, Sample };
enum class Measure : uint8_t { Variance, Deviation };

class FloatSpread {
 public:
  using Input = double;

  explicit FloatSpread(Arena& arena) : sum_(arena), squares_(arena) {}

  void update(double value, int weight) {
    sum_.update(value, weight);
    if (std::isfinite(value)) squares_.add_square(value, weight);
  }

  template <Measure kMeasure, Over kOver>
  std::optional<double> result() const {
    const int64_t rows = sum_.rows();
    const int64_t freedom = kOver == Over::Sample ? rows - 1 : rows;
    if (freedom <= 0) return std::nullopt;
    if (!sum_.is_finite()) return kNaN;
    ScaledDouble variance = ExactSum::spread(rows, sum_.total(), squares_);
    variance.significand /= static_cast<double>(rows) * static_cast<double>(freedom);
    return to_double(kMeasure == Measure::Variance ? variance : square_root(variance));
  }

  void save(ByteWriter& out) const {
    sum_.save(out);
    squares_.save(out);
  }
  void restore(ByteReader& in) {
    sum_.restore(in);
    squares_.restore(in);
  }

 private:
  FloatSum sum_;
  ExactSum squares_;
};

template <Measure kMeasure, Over kOver>
void add_spread(AggregateRegistry& registry, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    registry.add(name, {TypeId::Double}, TypeId::Double,
                 {.retracting = make_accumulator<FloatSpread, &FloatSpread::result<kMeasure, kOver>>,
                  .can_fail = true});
  }
}

}  // namespace

void add_float_moments(AggregateRegistry& registry) {
  using enum TypeId;
  registry.add("sum", {Real}, Real,
               {.retracting = make_accumulator<FloatSum, &FloatSum::sum_as_real>, .can_fail = true});
  registry.add("sum", {Double}, Double,
               {.retracting = make_accumulator<FloatSum, &FloatSum::sum>, .can_fail = true});
  registry.add("avg", {Double}, Double, {make_accumulator<FloatSum, &FloatSum::average>});
  add_spread<Measure::Variance, Over::Sample>(registry, {"variance", "var_samp"});
  add_spread<Measure::Variance, Over::Population>(registry, {"var_pop"});
  add_spread<Measure::Deviation, Over::Sample>(registry, {"stddev", "stddev_samp"});
  add_spread<Measure::Deviation, Over::Population>(registry, {"stddev_pop"});
}

}  // namespace weir
