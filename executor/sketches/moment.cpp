#include <algorithm>
#include <utility>

#include "common/random/random_sequence.h"
#include "executor/sketches/methods.h"

namespace weir {
namespace {

// The sum of squared frequencies (Alon, Matias and Szegedy, 1996), with one cell of each row for a value.
// By Chebyshev a row is more than 10% off at most 4.9% of the time, and so the median of 13 less than once in
// a million. It is exact for as long as the values are few.
class SecondMoment final : public Sketch {
 public:
  void add(const Items& items) override {
    for (const RowIndex row : items.rows) take(items.words[row], 1);
  }

  void merge(const Sketch& sketch) override {
    const auto& other = static_cast<const SecondMoment&>(sketch);
    shrink_to(other.halvings_);
    for (const auto& [hash, count] : other.few_) take(hash, count);
    if (!other.cells_.empty()) fold_in(other.cells_);
  }

  Answer answer() override {
    std::vector<double> sums = sums_;
    std::ranges::sort(sums);
    return sums[sums.size() / 2];
  }

  void shrink_to(int halvings) override {
    constexpr int kMost = 8;
    if (std::min(halvings, kMost) <= halvings_) return;
    halvings_ = std::min(halvings, kMost);
    if (!cells_.empty()) fold_in(std::exchange(cells_, {}));
  }

  size_t bytes() const override {
    return sizeof *this + few_.capacity() * sizeof(Count) +
           (cells_.capacity() + sums_.size()) * sizeof(int64_t);
  }

  void save(ByteWriter& out) const override {
    out.put(halvings_);
    out.put_vector(few_);
    out.put_vector(cells_);
    out.put_vector(sums_);
  }
  void restore(ByteReader& in) override {
    halvings_ = in.get<int>();
    few_ = in.get_vector<Count>();
    cells_ = in.get_vector<int64_t>();
    sums_ = in.get_vector<double>();
  }

 private:
  static constexpr int kWidthBits = 12;
  static constexpr size_t kDepth = 13;
  static constexpr size_t kMostFew = 512;

  struct Count {
    uint64_t hash;
    int64_t count;
  };

  int width_bits() const { return kWidthBits - halvings_; }

  static void raise(int64_t& cell, int64_t by, double& sum_of_squares) {
    sum_of_squares += static_cast<double>(by) * static_cast<double>(2 * cell + by);
    cell += by;
  }

  void take(uint64_t hash, int64_t count) {
    if (cells_.empty()) {
      auto place = std::ranges::lower_bound(few_, hash, {}, &Count::hash);
      if (place == few_.end() || place->hash != hash) place = few_.insert(place, {hash, 0});
      raise(place->count, count, sums_[0]);
      if (few_.size() > kMostFew) fold_in({});
      return;
    }
    for (size_t row = 0; row < kDepth; ++row) {
      const uint64_t bits = RandomSequence::mix(hash + row * RandomSequence::kGoldenRatio);
      const int64_t sign = static_cast<int64_t>(bits & 2) - 1;
      raise(cells_[row << width_bits() | bits >> (64 - width_bits())], sign * count, sums_[row]);
    }
  }

  // Makes cells if it has none, and adds others to them that are at least as many.
  void fold_in(const std::vector<int64_t>& others) {
    if (cells_.empty()) {
      cells_.resize(kDepth << width_bits());
      sums_.assign(kDepth, 0);
      for (const auto& [hash, count] : std::exchange(few_, {})) take(hash, count);
    }
    const int shift = std::countr_zero(others.size() / cells_.size());
    for (size_t i = 0; i < others.size(); ++i)
      raise(cells_[i >> shift], others[i], sums_[i >> shift >> width_bits()]);
  }

  int halvings_ = 0;
  std::vector<Count> few_;  // in order, until there are cells
  std::vector<int64_t> cells_;
  std::vector<double> sums_{0};  // of the squares in each row, or of the few counts
};

}  // namespace

SketchSpec moment_spec(const SketchSettings& settings) {
  settings.integer(0, "order", 2, 2);
  return spec_of<SecondMoment>(Words::Hashes);
}

}  // namespace weir
