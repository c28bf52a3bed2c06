#include <algorithm>

#include "executor/sketches/methods.h"
#include "executor/sketches/stored.h"

namespace weir {
namespace {

// Over 2^level places from `first` on. A mean adds its value to all; a detail adds it to the first half, and
// takes it from the second.
struct Coefficient {
  // The square of the normalised value, which is what leaving it out adds to the squared error.
  double energy() const {
    return std::isnan(value) ? HUGE_VAL : std::ldexp(value * value, static_cast<int>(level));
  }

  uint64_t first;
  uint32_t level;
  uint32_t is_mean;
  double value;
};

bool matters_more(const Coefficient& a, const Coefficient& b) {
  return std::tuple(a.energy(), a.first, a.level, a.is_mean) >
         std::tuple(b.energy(), b.first, b.level, b.is_mean);
}

// The Haar transform in one pass (Gilbert and others, 2001). Two runs of one length make one of twice that
// and a detail, which is final, so the least details can be dropped as they come.
class Wavelet final : public Sketch {
 public:
  explicit Wavelet(size_t count) : full_count_(count), count_(count) {}

  void add(const Items& items) override {
    for (const RowIndex row : items.rows) take(items.columns[0]->values<double>()[row]);
  }

  Answer answer() override {
    std::vector<Coefficient> all = details_;
    all.insert(all.end(), means_.begin(), means_.end());
    const size_t count = std::min(count_, all.size());
    std::ranges::nth_element(all, all.begin() + static_cast<ptrdiff_t>(count), matters_more);
    std::string bytes;
    append_plain(
        StoredHeader{.kind = StoredKind::Wavelet, .input = TypeId::Double, .width = rows_, .depth = count},
        bytes);
    for (const Coefficient& coefficient : std::span(all).first(count)) append_plain(coefficient, bytes);
    return SharedBytes::of(std::move(bytes));
  }

  void shrink_to(int halvings) override {
    count_ = std::clamp<size_t>(full_count_ >> halvings, 1, count_);
    drop_least();
    details_.shrink_to_fit();
  }

  size_t bytes() const override {
    return sizeof *this + (means_.capacity() + details_.capacity()) * sizeof(Coefficient);
  }

  void save(ByteWriter& out) const override {
    out.put(count_);
    out.put(rows_);
    out.put_vector(means_);
    out.put_vector(details_);
  }
  void restore(ByteReader& in) override {
    count_ = in.get<size_t>();
    rows_ = in.get<uint64_t>();
    means_ = in.get_vector<Coefficient>();
    details_ = in.get_vector<Coefficient>();
  }

 private:
  void take(double value) {
    Coefficient run{rows_++, 0, 1, value};
    for (; !means_.empty() && means_.back().level == run.level; means_.pop_back()) {
      const Coefficient& before = means_.back();
      offer({before.first, run.level + 1, 0, before.value / 2 - run.value / 2});
      run = {before.first, run.level + 1, 1, before.value / 2 + run.value / 2};
    }
    means_.push_back(run);
  }

  void offer(const Coefficient& detail) {
    if (detail.value == 0 || (details_.size() == count_ && detail.energy() <= details_.front().energy()))
      return;
    details_.push_back(detail);
    std::ranges::push_heap(details_, matters_more);
    drop_least();
  }

  void drop_least() {
    for (; details_.size() > count_; details_.pop_back()) std::ranges::pop_heap(details_, matters_more);
  }

  size_t full_count_;
  size_t count_;
  uint64_t rows_ = 0;
  std::vector<Coefficient> means_;    // of runs that get shorter
  std::vector<Coefficient> details_;  // a heap, with the least on top
};

}  // namespace

SketchSpec wavelet_spec(const SketchSettings& settings) {
  const int64_t count = settings.integer(0, "the number of coefficients", 1, INT64_MAX);
  SketchSettings::check_size(static_cast<double>(count) * sizeof(Coefficient));
  return spec_of<Wavelet>(Words::None, static_cast<size_t>(count));
}

std::optional<double> wavelet_estimate(std::string_view sketch, int64_t place) {
  const StoredHeader header = StoredHeader::read(sketch, StoredKind::Wavelet);
  header.require(header.depth <= sketch.size() &&
                 sketch.size() == sizeof header + header.depth * sizeof(Coefficient));
  if (place < 1)
    throw SqlError(sqlstate::kInvalidParameter, "place {} is out of range", place)
        .with_hint("Places count from 1.");
  const auto index = static_cast<uint64_t>(place - 1);
  if (index >= header.width) return std::nullopt;
  double sum = 0;
  for (size_t offset = sizeof header; offset < sketch.size(); offset += sizeof(Coefficient)) {
    const auto [first, level, is_mean, value] = load_at<Coefficient>(sketch, offset);
    header.require(level < 64 && (is_mean || level > 0));
    if (index < first || (index - first) >> level > 0) continue;
    sum += is_mean || (index - first) >> (level - 1) == 0 ? value : -value;
  }
  return sum;
}

}  // namespace weir
