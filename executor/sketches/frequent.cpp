// frequent_items and approx_top_k.

#include <algorithm>

#include "executor/sketches/counters.h"
#include "executor/sketches/json_list.h"
#include "executor/sketches/methods.h"

namespace weir {
namespace {

// Lists some of its counters, the highest first. A counter can join them only by a row of its own, so
// after one answer the next need look only at those and at the ones counted since.
class Leaders : public Sketch {
 public:
  explicit Leaders(Type type) : type_(type) {}

  void add(const Items& items) final {
    for (const RowIndex row : items.rows) {
      const uint32_t place =
          counters_.count(items.words[row], [&] { return bytes_at(*items.columns[0], row)->bytes; });
      if (candidates_) note(place);
      if (counters_.rows() >= next_check_) tidy();
    }
  }

  void merge(const Sketch& sketch) final {
    const auto& other = static_cast<const Leaders&>(sketch);
    counters_.merge(other.counters_);
    halvings_ = std::max(halvings_, other.halvings_);
    tidy();
  }

  Answer answer() final {
    if (!candidates_) candidates_ = row_range(0, counters_.all().size());
    choose(*candidates_);
    JsonList list(type_);
    for (const uint32_t place : *candidates_) {
      const Counters::Counter& counter = counters_.all()[place];
      list.next()
          .text("{\"count\": ")
          .number(counter.least())
          .text(", \"value\": ")
          .value(ValueBytes{counter.value})
          .text("}");
    }
    return std::move(list).finish();
  }

  void shrink_to(int halvings) final {
    if (halvings <= halvings_) return;
    halvings_ = halvings;
    tidy();
  }

  size_t bytes() const final { return sizeof *this + counters_.bytes(); }

  void save(ByteWriter& out) const final {
    out.put(halvings_);
    out.put(next_check_);
    counters_.save(out);
  }
  void restore(ByteReader& in) final {
    halvings_ = in.get<int>();
    next_check_ = in.get<int64_t>();
    counters_.restore(in);
  }

 protected:
  // Drops counters if it is time to. Returns after how many more rows it may be time again.
  virtual int64_t drop_counters() = 0;
  // Leaves those that are in the answer, in its order.
  virtual void choose(std::vector<uint32_t>& places) const = 0;

  void sort_first(std::vector<uint32_t>& places, size_t count) const {
    const auto height = [&](uint32_t place) {
      return std::pair(counters_.all()[place].least(), counters_.all()[place].word);
    };
    count = std::min(count, places.size());
    std::ranges::partial_sort(places, places.begin() + static_cast<ptrdiff_t>(count), std::greater(), height);
    places.resize(count);
    if (places.capacity() > 4 * count + 16) places.shrink_to_fit();
  }

  Counters counters_;
  int halvings_ = 0;

 private:
  void note(uint32_t place) {
    constexpr size_t kMostCandidates = 1024;
    if (std::ranges::find(*candidates_, place) == candidates_->end()) candidates_->push_back(place);
    if (candidates_->size() > kMostCandidates) candidates_.reset();
  }

  void tidy() {
    next_check_ = counters_.rows() + drop_counters();
    candidates_.reset();
  }

  Type type_;
  int64_t next_check_ = 0;
  std::optional<std::vector<uint32_t>> candidates_;
};

// Manku and Motwani, 2002.
class LossyCounting final : public Leaders {
 public:
  LossyCounting(Type type, double support, double epsilon)
      : Leaders(type), support_(support), epsilon_(epsilon) {}

 private:
  int64_t drop_counters() override {
    const auto width = static_cast<int64_t>(
        std::ceil(1 / std::min(std::ldexp(epsilon_, halvings_), std::max(epsilon_, support_ / 2))));
    // Until then it counts exactly, which costs no more than it will anyway.
    if (counters_.rows() >= width) counters_.raise_floor(counters_.rows() / width);
    return width - counters_.rows() % width;
  }

  void choose(std::vector<uint32_t>& places) const override {
    constexpr double kRounding = 1 - 1e-12;
    const double enough = kRounding * support_ * static_cast<double>(counters_.rows());
    std::erase_if(places,
                  [&](uint32_t place) { return static_cast<double>(counters_.all()[place].most) < enough; });
    sort_first(places, places.size());
  }

  double support_;
  double epsilon_;
};

// Metwally, Agrawal and El Abbadi, 2005. When it is full it drops the lower half of its counters at once,
// which needs no heap. The floor stays below 2 * rows / capacity.
class SpaceSaving final : public Leaders {
 public:
  static size_t capacity_for(size_t k, int halvings) { return std::max<size_t>(4096 >> halvings, 4 * k); }

  SpaceSaving(Type type, size_t k) : Leaders(type), k_(k) {}

 private:
  int64_t drop_counters() override {
    const size_t capacity = capacity_for(k_, halvings_);
    if (counters_.all().size() >= capacity - capacity / 16) counters_.keep_highest(capacity / 2);
    return static_cast<int64_t>(capacity - counters_.all().size());
  }

  void choose(std::vector<uint32_t>& places) const override { sort_first(places, k_); }

  size_t k_;
};

constexpr double kCounterBytes = sizeof(Counters::Counter) + 4 * sizeof(uint32_t);

}  // namespace

SketchSpec frequent_items_spec(const SketchSettings& settings) {
  const double support = settings.fraction(0, "support", 0, true);
  const double epsilon = settings.fraction(1, "epsilon", support > 0 ? support / 10 : 0.5);
  if (epsilon >= support) {
    throw SqlError(sqlstate::kInvalidParameter, "support {} is out of range", support)
        .with_hint("It must be greater than 0, and than epsilon, which is a tenth of it unless it is given.");
  }
  // The other half of the error is for the edge of a sliding window.
  SketchSettings::check_size(4 * kCounterBytes / epsilon);
  SketchSpec spec = spec_of<LossyCounting>(Words::Hashes, settings.input, support, epsilon / 2);
  spec.blocks = std::clamp<size_t>(static_cast<size_t>(4 / epsilon), spec.blocks, 512);
  return spec;
}

SketchSpec top_k_spec(const SketchSettings& settings) {
  const int64_t k = settings.integer(0, "k", 1, INT64_MAX);
  SketchSettings::check_size(4 * kCounterBytes * static_cast<double>(k));
  return spec_of<SpaceSaving>(Words::Hashes, settings.input, static_cast<size_t>(k));
}

}  // namespace weir
