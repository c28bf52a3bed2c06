#include "executor/sketches/hyper_log_log.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "executor/sketches/methods.h"

namespace weir {
namespace {

// What empty registers add to the sum, in Ertl's estimator (2017), which needs no table of corrections.
double sigma(double empty_share) {
  double sum = empty_share;
  for (double power = empty_share, weight = 1, before = -1; sum != before; weight *= 2) {
    power *= power;
    before = std::exchange(sum, sum + power * weight);
  }
  return sum;
}

// approx_count_distinct. It is exact for as long as the hashes are few.
class DistinctCount final : public Sketch {
 public:
  explicit DistinctCount(int precision) : full_precision_(precision), precision_(precision) {}

  void add(const Items& items) override {
    std::span rows = items.rows;
    for (; !dense_ && !rows.empty(); rows = rows.subspan(1)) take(items.words[rows[0]]);
    if (rows.empty()) return;
    const uint8_t* registers = dense_->registers.data();
    const uint64_t* hashes = items.words;
    const int shift = 64 - precision_;
    for (const RowIndex row : rows) {
      if (hll::level_of(hashes[row]) > registers[hashes[row] >> shift]) [[unlikely]]
        take(hashes[row]);
    }
  }

  void merge(const Sketch& sketch) override {
    const auto& other = static_cast<const DistinctCount&>(sketch);
    shrink_to(other.full_precision_ - other.precision_);
    for (const uint64_t hash : other.few_) take(hash);
    if (!other.dense_) return;
    if (!dense_) make_dense();
    fold_in(other.dense_->registers);
  }

  Answer answer() override {
    if (!dense_) return static_cast<int64_t>(few_.size());
    if (!dense_->levels) dense_->levels = hll::levels_of(dense_->registers);
    if (!dense_->estimate) dense_->estimate = hll::estimate(*dense_->levels);
    return *dense_->estimate;
  }

  void shrink_to(int halvings) override {
    const int precision = std::max(hll::kLeastPrecision, full_precision_ - halvings);
    if (precision >= precision_) return;
    precision_ = precision;
    if (!dense_ && few_.size() <= most_few()) return;
    const std::unique_ptr<Dense> wider = std::move(dense_);
    make_dense();
    if (wider) fold_in(wider->registers);
  }

  size_t bytes() const override {
    return sizeof *this + few_.capacity() * sizeof(uint64_t) +
           (dense_ ? sizeof(Dense) + dense_->registers.size() : 0);
  }

  void save(ByteWriter& out) const override {
    out.put(precision_);
    out.put_vector(few_);
    out.put(dense_ != nullptr);
    if (dense_) out.put_vector(dense_->registers);
  }

  void restore(ByteReader& in) override {
    precision_ = in.get<uint8_t>();
    few_ = in.get_vector<uint64_t>();
    if (in.get<bool>()) dense_ = std::make_unique<Dense>(Dense{in.get_vector<uint8_t>()});
  }

 private:
  struct Dense {
    std::vector<uint8_t> registers;
    // Kept up once they have been asked for.
    std::optional<hll::Levels> levels;
    std::optional<int64_t> estimate;
  };

  size_t most_few() const { return std::min<size_t>(512, (size_t{1} << precision_) / sizeof(uint64_t)); }

  void take(uint64_t hash) {
    if (!dense_) return take_as_few(hash);
    uint8_t& held = dense_->registers[hash >> (64 - precision_)];
    const uint8_t level = hll::level_of(hash);
    if (level <= held) return;
    if (dense_->levels) {
      --(*dense_->levels)[held];
      ++(*dense_->levels)[level];
    }
    dense_->estimate.reset();
    held = level;
  }

  [[gnu::noinline]] void take_as_few(uint64_t hash) {
    const auto place = std::ranges::lower_bound(few_, hash);
    if (place == few_.end() || *place != hash) few_.insert(place, hash);
    if (few_.size() > most_few()) make_dense();
  }

  void make_dense() {
    dense_ = std::make_unique<Dense>(Dense{std::vector<uint8_t>(size_t{1} << precision_)});
    for (const uint64_t hash : std::exchange(few_, {})) take(hash);
  }

  void fold_in(std::span<const uint8_t> registers) {
    std::vector<uint8_t> own = std::move(dense_->registers);
    const int shift = std::countr_zero(registers.size()) - precision_;
    if (shift == 0) {
      std::ranges::transform(own, registers, own.begin(),
                             [](uint8_t a, uint8_t b) { return std::max(a, b); });
    } else {
      for (size_t i = 0; i < registers.size(); ++i) own[i >> shift] = std::max(own[i >> shift], registers[i]);
    }
    *dense_ = {std::move(own)};
  }

  uint8_t full_precision_;
  uint8_t precision_;
  std::vector<uint64_t> few_;  // in order, until there are registers
  std::unique_ptr<Dense> dense_;
};

}  // namespace

hll::Levels hll::levels_of(std::span<const uint8_t> registers) {
  Levels levels{};
  for (const uint8_t level : registers) ++levels[std::min<uint8_t>(level, kTopLevel)];
  return levels;
}

int64_t hll::estimate(const Levels& levels) {
  const double registers = std::accumulate(levels.begin(), levels.end(), 0.0);
  if (levels[0] == registers) return 0;
  double sum = 0;
  for (int level = kTopLevel; level > 0; --level) sum = (sum + levels[level]) / 2;
  sum += registers * sigma(levels[0] / registers);
  return std::llround(std::min(0x1p62, registers * registers / (2 * std::numbers::ln2 * sum)));
}

SketchSpec distinct_count_spec(const SketchSettings& settings) {
  const int64_t precision =
      settings.integer(0, "precision", hll::kLeastPrecision, hll::kMostPrecision, hll::kDefaultPrecision);
  return spec_of<DistinctCount>(Words::Hashes, static_cast<int>(precision));
}

}  // namespace weir
