#include <algorithm>

#include "common/types/decimal.h"
#include "executor/sketches/sliding.h"

namespace weir {
namespace {

// A sum of weights that are not negative, in buckets that grow with their age. Only the oldest can have left
// in part, and it is small beside the newer ones, so taking half of it is near enough.
class ExponentialBuckets {
 public:
  bool empty() const { return buckets_.empty(); }

  void add(double weight, Time due, double epsilon) {
    if (!empty() && buckets_.back().first_due == due) {
      buckets_.back().weight += weight;
    } else {
      buckets_.push_back({due, due, weight});
    }
    state_.sum += weight;
    if (buckets_.size() >= state_.join_at) join(epsilon);
  }

  Time next_due() const {
    return empty() ? kEndOfTime : state_.is_leaving ? buckets_[0].last_due : buckets_[0].first_due;
  }

  void expire(Time now) {
    if (now < next_due()) return;
    buckets_.erase(buckets_.begin(), std::ranges::upper_bound(buckets_, now, {}, &Bucket::last_due));
    state_.is_leaving = !empty() && buckets_[0].first_due <= now;
    // Subtracting a great weight would leave its rounding error behind.
    state_.sum = 0;
    for (const Bucket& bucket : buckets_)
      state_.sum += &bucket == buckets_.data() && state_.is_leaving ? bucket.weight / 2 : bucket.weight;
  }

  double sum() const { return state_.sum; }

  // Buckets are joined from the newest to the oldest.
  void join(double epsilon) {
    if (buckets_.size() < 2) return;
    // Half of 2 * epsilon would do, but for rounding to whole numbers.
    const double share = 1.5 * epsilon;
    const auto end = buckets_.rend() - (state_.is_leaving ? 1 : 0);
    auto kept = buckets_.rbegin();
    double newer = 0;
    for (auto older = kept + 1; older != buckets_.rend(); ++older) {
      if (older != end && kept->weight + older->weight <= share * newer) {
        *kept = {older->first_due, kept->last_due, kept->weight + older->weight};
      } else {
        newer += kept->weight;
        *++kept = *older;
      }
    }
    buckets_.erase(buckets_.begin(), kept.base() - 1);
    state_.join_at = buckets_.size() + buckets_.size() / 2 + kFewBuckets;
    buckets_.reserve(state_.join_at);  // or it would double
  }

  size_t bytes() const { return buckets_.capacity() * sizeof(Bucket); }
  void save(ByteWriter& out) const {
    out.put(state_);
    out.put_vector(buckets_);
  }
  void restore(ByteReader& in) {
    state_ = in.get<State>();
    buckets_ = in.get_vector<Bucket>();
  }

 private:
  static constexpr size_t kFewBuckets = 16;

  struct Bucket {
    Time first_due;
    Time last_due;
    double weight;
  };

  struct State {
    double sum = 0;
    uint32_t join_at = kFewBuckets;
    uint32_t is_leaving = 0;
  };

  State state_;
  std::vector<Bucket> buckets_;  // oldest first
};

double number_at(const Column& column, size_t row) {
  const Layout layout = column.type().layout();
  if (layout == Layout::Int) return static_cast<double>(column.values<int64_t>()[row]);
  return layout == Layout::Float ? column.values<double>()[row]
                                 : decimal_to_double(column.values<Decimal>()[row]);
}

// Negative values have buckets of their own, so the error is relative to the sum of all magnitudes.
class ExponentialHistogram final : public SlidingSummary {
 public:
  enum class Result : uint8_t { Count, WholeSum, Sum };

  ExponentialHistogram(double epsilon, Result result) : epsilon_(epsilon), result_(result) {}

  void add(const Items& row, Time due) override {
    const double value = result_ == Result::Count ? 1 : number_at(*row.columns[0], row.rows[0]);
    (value < 0 ? negative_ : positive_).add(std::abs(value), due, epsilon());
  }

  Time next_due() const override { return std::min(positive_.next_due(), negative_.next_due()); }
  void expire(Time now) override {
    positive_.expire(now);
    negative_.expire(now);
  }

  Answer answer() override {
    if (result_ != Result::Count && positive_.empty() && negative_.empty()) return {};
    const double sum = positive_.sum() - negative_.sum();
    return result_ == Result::Sum ? sum : std::round(sum);
  }

  void shrink_to(int halvings) override { halvings_ = halvings; }
  size_t bytes() const override { return sizeof *this + positive_.bytes() + negative_.bytes(); }

  void save(ByteWriter& out) const override {
    out.put(halvings_);
    positive_.save(out);
    negative_.save(out);
  }
  void restore(ByteReader& in) override {
    halvings_ = in.get<int>();
    positive_.restore(in);
    negative_.restore(in);
  }

 private:
  double epsilon() const { return std::min(1.0, std::ldexp(epsilon_, halvings_)); }

  double epsilon_;
  Result result_;
  int halvings_ = 0;
  ExponentialBuckets positive_;
  ExponentialBuckets negative_;
};

}  // namespace

std::unique_ptr<SlidingSummary> make_sliding_count(double epsilon) {
  return std::make_unique<ExponentialHistogram>(epsilon, ExponentialHistogram::Result::Count);
}

std::unique_ptr<SlidingSummary> make_sliding_sum(double epsilon, bool is_whole) {
  using Result = ExponentialHistogram::Result;
  return std::make_unique<ExponentialHistogram>(epsilon, is_whole ? Result::WholeSum : Result::Sum);
}

}  // namespace weir
