#pragma once

#include <optional>
#include <string_view>

#include "executor/sketches/sketch.h"

// Every sketch that SQL can ask for. Each of these takes the type of the values and the call's constants, and
// throws 22023 for one that is out of range, or 54000 for a sketch that would be too large.
namespace weir {

// A call's constants, none of which is NULL.
class SketchSettings {
 public:
  SketchSettings(Type input_type, std::span<const Value> values) : input(input_type), values_(values) {}

  int64_t integer(size_t place, std::string_view name, int64_t least, int64_t most, int64_t absent = 0) const;
  // Greater than 0 and less than 1; with `may_be_end`, also either of them.
  double fraction(size_t place, std::string_view name, double absent, bool may_be_end = false) const;
  std::string_view text(size_t place, std::string_view absent) const;
  static void check_size(double bytes);

  Type input;

 private:
  std::span<const Value> values_;
};

SketchSpec distinct_count_spec(const SketchSettings& settings);
SketchSpec hll_spec(const SketchSettings& settings);
SketchSpec count_min_spec(const SketchSettings& settings);
SketchSpec bloom_spec(const SketchSettings& settings);
SketchSpec sketch_merge_spec(const SketchSettings& settings);
SketchSpec percentile_spec(const SketchSettings& settings);
SketchSpec inversions_spec(const SketchSettings& settings);
SketchSpec frequent_items_spec(const SketchSettings& settings);
SketchSpec top_k_spec(const SketchSettings& settings);
// A reservoir's later arguments only seed it.
SketchSpec reservoir_spec(const SketchSettings& settings);
SketchSpec moment_spec(const SketchSettings& settings);
SketchSpec histogram_spec(const SketchSettings& settings);
SketchSpec wavelet_spec(const SketchSettings& settings);
SketchSpec hoeffding_tree_spec(const SketchSettings& settings);

// Functions that ask a stored sketch. They throw 22023 for bytes that are not one of their kind.
int64_t hll_count(std::string_view sketch);
int64_t count_min_estimate(std::string_view sketch, const Column& values, size_t row);
bool bloom_contains(std::string_view sketch, const Column& values, size_t row);
// Nothing past the end of the series.
std::optional<double> wavelet_estimate(std::string_view sketch, int64_t place);
std::optional<std::string_view> tree_predict(std::string_view sketch, std::span<const double> features);

// The spec of a sketch whose class is `Method`, and whose constructor takes these settings.
template <class Method, class... Settings>
SketchSpec spec_of(Words words, Settings... settings) {
  return {[=]() -> std::unique_ptr<Sketch> { return std::make_unique<Method>(settings...); }, words};
}

}  // namespace weir
