// Sketches that have given up accuracy stay as they are through a save.

#include <gtest/gtest.h>

#include "executor/aggregates/group_table.h"
#include "executor/sketches/methods.h"
#include "tests/unit/aggregates/harness.h"
#include "tests/unit/state/samples.h"

namespace weir {
namespace {

GroupTable::Shape distinct_numbers_by_key(Retraction retraction) {
  const AggregateFunction& function = test::find_aggregate("approx_count_distinct", {TypeId::BigInt});
  Accumulators::Call call{&function, TypeId::BigInt, {1}, {TypeId::BigInt}};
  call.sketch = std::make_shared<const SketchSpec>(function.make_sketch_spec({TypeId::BigInt, {}}));
  return {{0}, {TypeId::Text}, {call}, retraction};
}

// Gives the key 2,000 numbers from `first` on, and returns its estimate.
int64_t add_numbers(GroupTable& table, const std::string& key, int64_t first) {
  Samples samples;
  for (int64_t number = first; number < first + 2000; ++number) samples.emplace_back(key, number);
  const Batch batch = batch_of(samples, std::vector<int8_t>(samples.size(), 1));
  const std::vector<GroupId> groups = table.find_or_add(batch.rows);
  const Selection never(samples.size(), kNoRow);
  RowErrors errors;
  table.fold(batch, groups, {never, never, {}}, errors);
  return samples_of(table.read(std::span(groups).first(1), errors))[0].second;
}

TEST(ShrunkSketches, GiveTheSameEstimatesAfterARestoreInOldGroupsAndNew) {
  constexpr int kHalvings = 8;
  for (const Retraction retraction : {Retraction::None, Retraction::OldestFirst, Retraction::Any}) {
    const GroupTable::Shape shape = distinct_numbers_by_key(retraction);
    GroupTable whole(shape);
    GroupTable shrunk(shape);
    auto restored = std::make_unique<GroupTable>(shape);
    for (GroupTable* table : {&shrunk, restored.get()}) {
      add_numbers(*table, "old", 0);
      table->shrink_to(kHalvings);
    }
    reopen(restored, &GroupTable::tables, shape);

    EXPECT_TRUE(restored->is_shrunk_to(kHalvings));
    EXPECT_EQ(add_numbers(*restored, "old", 1000), add_numbers(shrunk, "old", 1000));
    const int64_t estimate = add_numbers(*restored, "new", 0);
    EXPECT_EQ(estimate, add_numbers(shrunk, "new", 0));
    EXPECT_NE(estimate, add_numbers(whole, "new", 0));
  }
}

}  // namespace
}  // namespace weir
