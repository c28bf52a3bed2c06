#include <algorithm>

#include "executor/sketches/methods.h"
#include "executor/sketches/quantile_summary.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

// Each value asks a summary how many earlier ones are greater. That is right to within epsilon of them, and
// so the sum is right to within epsilon of all pairs.
class Inversions final : public Sketch {
 public:
  void add(const Items& items) override {
    for (const RowIndex row : items.rows) take(rank_in(items.words[row]));
  }

  Answer answer() override { return pairs_; }
  void shrink_to(int halvings) override { halvings_ = std::max(halvings_, halvings); }
  size_t bytes() const override {
    return sizeof *this + older_.bytes() + recent_.capacity() * sizeof(int64_t);
  }

  void save(ByteWriter& out) const override {
    out.put(pairs_);
    out.put(halvings_);
    older_.save(out);
    out.put_vector(recent_);
  }
  void restore(ByteReader& in) override {
    pairs_ = in.get<double>();
    halvings_ = in.get<int>();
    older_.restore(in);
    recent_ = in.get_vector<int64_t>();
  }

 private:
  static constexpr double kEpsilon = 0.005;
  static constexpr size_t kMostRecent = 256;

  void take(int64_t value) {
    const auto greater = std::ranges::upper_bound(recent_, value);
    pairs_ += static_cast<double>(recent_.end() - greater + older_.rows() - older_.rows_up_to(value));
    recent_.insert(greater, value);
    if (recent_.size() < kMostRecent) return;
    older_ = older_.merged_with(QuantileSummary(recent_));
    older_.thin(std::ldexp(kEpsilon, halvings_));
    recent_.clear();
  }

  double pairs_ = 0;
  int halvings_ = 0;
  QuantileSummary older_;
  std::vector<int64_t> recent_;  // in order
};

}  // namespace

SketchSpec inversions_spec(const SketchSettings& /*settings*/) { return spec_of<Inversions>(Words::Ranks); }

}  // namespace weir
