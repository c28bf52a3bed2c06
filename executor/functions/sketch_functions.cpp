// Functions that query a stored sketch.

#include "executor/functions/registry.h"
#include "executor/sketches/methods.h"

namespace weir {
namespace {

using namespace type_ids;

int64_t estimate_count(RawRow row) { return count_min_estimate(row.text(0), *row.args[1], row.index); }

bool may_contain(RawRow row) { return bloom_contains(row.text(0), *row.args[1], row.index); }

std::optional<std::string_view> predict(RawRow row) {
  if (row.args[0]->is_null(row.index)) return std::nullopt;
  std::vector<double> features;
  for (const Column* feature : row.args.subspan(1))
    features.push_back(feature->is_null(row.index) ? NAN : feature->values<double>()[row.index]);
  return tree_predict(row.text(0), features);
}

}  // namespace

void add_sketch_functions(Registry& registry) {
  registry.add("hll_count", {kBytea}, kBigInt, hll_count);
  registry.add("count_min_estimate", {kBytea, kAny}, kBigInt, skipping_nulls(loop_over(estimate_count)));
  registry.add("bloom_contains", {kBytea, kAny}, kBoolean, skipping_nulls(loop_over(may_contain)));
  registry.add("wavelet_estimate", {kBytea, kBigInt}, kDouble, wavelet_estimate);
  registry.add("tree_predict", {kBytea, kDouble, kDouble}, kText, predict).variadic = true;
}

}  // namespace weir
