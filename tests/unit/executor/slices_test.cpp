#include "executor/windows/slices.h"

#include <gtest/gtest.h>

#include "tests/unit/aggregates/harness.h"
#include "tests/unit/state/samples.h"

namespace weir {
namespace {

GroupTable::Shape greatest_by_key() {
  const AggregateFunction& max = test::find_aggregate("max", {TypeId::BigInt});
  return {.keys = {0}, .key_types = {TypeId::Text}, .calls = {{&max, TypeId::BigInt, {1}, {TypeId::BigInt}}}};
}

// Fills a slice, closes the window that ends with it, and returns that window's groups.
Samples hop(Slices& slices, Time slice, const Samples& samples, int64_t slices_in_window) {
  slices.start_round(rows_of(samples));
  for (RowIndex row = 0; row < samples.size(); ++row) slices.add(row, slice);
  slices.merge_before(slice + 1);
  slices.drop_before(slice + 2 - slices_in_window);
  RowErrors errors;
  return samples_of(slices.finish_round(errors));
}

TEST(Slices, MergeIntoWindowsThroughRestores) {
  auto slices = std::make_unique<Slices>(greatest_by_key());
  EXPECT_EQ(hop(*slices, 0, {{"a", 5}, {"b", 1}, {"a", 7}}, 2), (Samples{{"a", 7}, {"b", 1}}));
  reopen(slices, &Slices::tables, greatest_by_key());
  EXPECT_EQ(hop(*slices, 1, {{"c", 3}, {"b", 2}}, 2), (Samples{{"a", 7}, {"b", 2}, {"c", 3}}));
  reopen(slices, &Slices::tables, greatest_by_key());
  EXPECT_EQ(hop(*slices, 2, {{"a", 1}}, 2), (Samples{{"c", 3}, {"b", 2}, {"a", 1}}));
}

TEST(Slices, FreeKeysWithTheirLastSlice) {
  Slices slices(greatest_by_key());
  Time slice = 0;
  EXPECT_EQ(growth_under_churn(slices, [&](const Samples& samples) { hop(slices, slice++, samples, 2); }), 0);
}

}  // namespace
}  // namespace weir
