// sum, avg, variance, covariance and their kin, of floating-point numbers. They are computed from exact
// totals, so a result depends only on the values present: not on their order, nor on values that have left.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "common/types/constrain.h"
#include "executor/aggregates/exact_sum.h"
#include "executor/aggregates/registry.h"
#include "executor/aggregates/state_accumulator.h"

namespace weir {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

double to_double(ScaledDouble value) {
  // The power of two is nearly always a double itself, and that saves a call.
  constexpr int kBias = 1023;
  const auto biased = static_cast<uint64_t>(value.exponent + kBias);
  const double result = std::abs(value.exponent) < kBias
                            ? value.significand * std::bit_cast<double>(biased << 52)
                            : std::ldexp(value.significand, value.exponent);
  if (std::isinf(result)) throw_float_overflow();
  return result;
}

ScaledDouble square_root(ScaledDouble value) {
  const int odd = value.exponent & 1;
  return {std::sqrt(value.significand * (1 + odd)), (value.exponent - odd) / 2};
}

// The saved columns of a state that is made of others.
template <size_t... kSizes>
constexpr auto joined_columns(const std::array<TypeId, kSizes>&... parts) {
  std::array<TypeId, (kSizes + ...)> all{};
  auto next = all.begin();
  ((next = std::ranges::copy(parts, next).out), ...);
  return all;
}

constexpr std::array kExactSumColumns = {TypeId::BigInt, TypeId::Bytea};

class FloatSum {
 public:
  using Input = double;
  static constexpr auto kSaved =
      joined_columns(std::array{TypeId::BigInt, TypeId::BigInt, TypeId::BigInt}, kExactSumColumns);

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
  void merge(const FloatSum& other) {
    total_.merge(other.total_);
    counts_.rows += other.counts_.rows;
    counts_.upward += other.counts_.upward;
    counts_.downward += other.counts_.downward;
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

  void save(RowBuilder& out) const {
    out.add(counts_.rows, counts_.upward, counts_.downward);
    total_.save(out);
  }
  void restore(RowReader& in) {
    for (int64_t* count : {&counts_.rows, &counts_.upward, &counts_.downward}) *count += in.next();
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

// A variance, covariance or deviation, from what ExactSum::spread gives.
std::optional<double> measured(ScaledDouble spread, int64_t rows, bool is_finite, Measure measure,
                               Over over) {
  const int64_t freedom = over == Over::Sample ? rows - 1 : rows;
  if (freedom <= 0) return std::nullopt;
  if (!is_finite) return kNaN;
  spread.significand /= static_cast<double>(rows) * static_cast<double>(freedom);
  return to_double(measure == Measure::Variance ? spread : square_root(spread));
}

class FloatSpread {
 public:
  using Input = double;
  static constexpr auto kSaved = joined_columns(FloatSum::kSaved, kExactSumColumns);

  explicit FloatSpread(Arena& arena) : sum_(arena), squares_(arena) {}

  void update(double value, int weight) {
    sum_.update(value, weight);
    if (std::isfinite(value)) squares_.add_product(value, value, weight);
  }
  void merge(const FloatSpread& other) {
    sum_.merge(other.sum_);
    squares_.merge(other.squares_);
  }

  template <Measure kMeasure, Over kOver>
  std::optional<double> result() const {
    return measured(spread(), sum_.rows(), sum_.is_finite(), kMeasure, kOver);
  }

  const FloatSum& sum() const { return sum_; }
  ScaledDouble spread() const { return ExactSum::spread(sum_.rows(), sum_.total(), sum_.total(), squares_); }

  void save(RowBuilder& out) const {
    sum_.save(out);
    squares_.save(out);
  }
  void restore(RowReader& in) {
    sum_.restore(in);
    squares_.restore(in);
  }

 private:
  FloatSum sum_;
  ExactSum squares_;
};

class JointSpread {
 public:
  static constexpr auto kSaved = joined_columns(FloatSpread::kSaved, FloatSpread::kSaved, kExactSumColumns);

  explicit JointSpread(Arena& arena) : x_(arena), y_(arena), products_(arena) {}

  void update(double x, double y, int weight) {
    x_.update(x, weight);
    y_.update(y, weight);
    if (std::isfinite(x) && std::isfinite(y)) products_.add_product(x, y, weight);
  }
  void merge(const JointSpread& other) {
    x_.merge(other.x_);
    y_.merge(other.y_);
    products_.merge(other.products_);
  }

  template <Over kOver>
  std::optional<double> covariance() const {
    return measured(spread(), x_.sum().rows(), is_finite(), Measure::Variance, kOver);
  }

  std::optional<double> correlation() const {
    if (!is_finite()) return kNaN;
    const ScaledDouble x = x_.spread();
    const ScaledDouble y = y_.spread();
    if (x.significand == 0 || y.significand == 0) return std::nullopt;
    const ScaledDouble joint = spread();
    const ScaledDouble scale = square_root({x.significand * y.significand, x.exponent + y.exponent});
    // Rounding may step just outside the range.
    return std::clamp(to_double({joint.significand / scale.significand, joint.exponent - scale.exponent}),
                      -1.0, 1.0);
  }

  void save(RowBuilder& out) const {
    x_.save(out);
    y_.save(out);
    products_.save(out);
  }
  void restore(RowReader& in) {
    x_.restore(in);
    y_.restore(in);
    products_.restore(in);
  }

 private:
  bool is_finite() const { return x_.sum().is_finite() && y_.sum().is_finite(); }
  ScaledDouble spread() const {
    return ExactSum::spread(x_.sum().rows(), x_.sum().total(), y_.sum().total(), products_);
  }

  FloatSpread x_;
  FloatSpread y_;
  ExactSum products_;
};

// A row counts only if it has both values.
struct Pairs {
  explicit Pairs(const Fold& fold) : x(*fold.args[0]), y(*fold.args[1]) {}

  void apply(size_t row, int weight, JointSpread& state) const {
    if (weight == 0 || x.is_null(row) || y.is_null(row)) return;
    state.update(x.values<double>()[row], y.values<double>()[row], weight);
  }

  const Column& x;
  const Column& y;
};

template <auto kResult>
void add_joint_spread(AggregateRegistry& registry, std::string_view name) {
  registry.add(name, {TypeId::Double, TypeId::Double}, TypeId::Double,
               {.retracting = make_accumulator<JointSpread, kResult, Pairs>, .can_fail = true});
}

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
  add_joint_spread<&JointSpread::covariance<Over::Sample>>(registry, "covar_samp");
  add_joint_spread<&JointSpread::covariance<Over::Population>>(registry, "covar_pop");
  add_joint_spread<&JointSpread::correlation>(registry, "corr");
}

}  // namespace weir
