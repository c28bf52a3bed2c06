// The signatures of the approximate aggregates.

#include "executor/aggregates/registry.h"
#include "executor/sketches/methods.h"

namespace weir {
namespace {

struct SketchFunction {
  std::string_view name;
  SketchSpec (*make_spec)(const SketchSettings&);
  Sketching sketching;
  TypeId result;
  std::vector<TypeId> settings;
  size_t required = 0;  // of the settings
};

Signature signature_of(const SketchFunction& sketch, std::vector<TypeId> parameters) {
  return {.name = std::string(sketch.name),
          .parameters = std::move(parameters),
          .result = sketch.result,
          .order_matters = true,
          .sketching = sketch.sketching,
          .is_seeded = sketch.make_spec == reservoir_spec};
}

// An overload for each number of settings that may be given.
void add(AggregateRegistry& registry, TypeId input, const SketchFunction& sketch) {
  for (size_t given = sketch.required; given <= sketch.settings.size(); ++given) {
    Signature signature = signature_of(sketch, {input});
    std::copy_n(sketch.settings.begin(), given, std::back_inserter(signature.parameters));
    signature.settings = given;
    registry.add({std::move(signature), nullptr, sketch.make_spec});
  }
}

}  // namespace

void add_sketches(AggregateRegistry& registry) {
  using enum TypeId;
  using Sketching::Adds;
  using Sketching::Merges;
  add(registry, Unknown, {"approx_count_distinct", distinct_count_spec, Merges, BigInt, {BigInt}});
  add(registry, Unknown, {"hll", hll_spec, Merges, Bytea, {BigInt}});
  add(registry, Unknown, {"count_min", count_min_spec, Merges, Bytea, {Double, Double}});
  add(registry, Unknown, {"bloom", bloom_spec, Merges, Bytea, {BigInt, Double}});
  add(registry, Bytea, {"sketch_merge", sketch_merge_spec, Merges, Bytea});
  add(registry, Unknown, {"frequent_items", frequent_items_spec, Merges, Jsonb, {Double, Double}, 1});
  add(registry, Unknown, {"approx_top_k", top_k_spec, Merges, Jsonb, {BigInt}, 1});
  add(registry, Unknown, {"approx_moment", moment_spec, Merges, Double, {BigInt}, 1});
  add(registry, Unknown, {"reservoir_sample", reservoir_spec, Adds, Jsonb, {BigInt}, 1});
  add(registry, Double, {"wavelet", wavelet_spec, Adds, Bytea, {BigInt}, 1});
  for (const TypeId type :
       {SmallInt, Integer, BigInt, Real, Double, Date, Timestamp, TimestampTz, Interval}) {
    add(registry, type, {"approx_percentile", percentile_spec, Merges, type, {Double, Double}, 1});
    add(registry, type, {"histogram", histogram_spec, Merges, Jsonb, {BigInt, Text}, 1});
    add(registry, type, {"approx_inversions", inversions_spec, Adds, BigInt});
  }
  Signature tree = signature_of({"hoeffding_tree", hoeffding_tree_spec, Adds, Bytea}, {Text, Double, Double});
  tree.variadic = true;
  registry.add({std::move(tree), nullptr, hoeffding_tree_spec});
}

}  // namespace weir
