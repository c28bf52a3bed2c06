#include <algorithm>

#include "executor/sketches/methods.h"
#include "executor/sketches/quantile_summary.h"
#include "executor/sketches/words.h"

namespace weir {
namespace {

// How the error that is allowed is spent.
constexpr double kShareOfSummary = 0.6;
constexpr double kShareOfAge = 0.15;   // a view may repeat an answer for so many more rows
constexpr double kShareOfEdge = 0.25;  // the oldest block of a sliding window

class Percentile final : public Sketch {
 public:
  Percentile(Type type, double fraction, double epsilon)
      : type_(type), fraction_(fraction), age_(kShareOfAge * epsilon), values_(kShareOfSummary * epsilon) {}

  void add(const Items& items) override {
    for (const RowIndex row : items.rows) values_.add(rank_in(items.words[row]));
  }
  void merge(const Sketch& other) override { values_.merge(static_cast<const Percentile&>(other).values_); }

  Answer answer() override {
    const int64_t rows = values_.rows();
    if (rows == 0) return {};
    if (static_cast<double>(rows - last_.rows) > age_ * static_cast<double>(rows))
      last_ = {rows, values_.summary().value_at(fraction_)};
    return answer_of(last_.rank, type_);
  }

  void shrink_to(int halvings) override { values_.shrink_to(halvings); }
  void seal() override { values_.seal(); }
  size_t bytes() const override { return sizeof *this + values_.bytes(); }

  void save(ByteWriter& out) const override {
    values_.save(out);
    out.put(last_);
  }
  void restore(ByteReader& in) override {
    values_.restore(in);
    last_ = in.get<Reading>();
  }

 private:
  struct Reading {
    int64_t rows = 0;
    int64_t rank = 0;
  };

  Type type_;
  double fraction_;
  double age_;
  BufferedQuantiles values_;
  Reading last_;
};

}  // namespace

SketchSpec percentile_spec(const SketchSettings& settings) {
  const double fraction = settings.fraction(0, "fraction", 0, true);
  const double epsilon = settings.fraction(1, "epsilon", 0.01);
  SketchSettings::check_size(128 / epsilon);
  SketchSpec spec = spec_of<Percentile>(Words::Ranks, settings.input, fraction, epsilon);
  spec.blocks = static_cast<size_t>(std::ceil(1 / (kShareOfEdge * epsilon)));
  return spec;
}

}  // namespace weir
