// A shard of format 1 may hold rows of a first stage, whose states are memory images.

#include <gtest/gtest.h>

#include "executor/aggregates/accumulators.h"
#include "tests/unit/aggregates/harness.h"
#include "upgrade/operators/call_images.h"

namespace weir {
namespace {

// The value of a second stage that has merged the converted state twice.
std::string merged_twice(std::string_view name, TypeId type, const ByteWriter& image) {
  const AggregateFunction& function = test::find_aggregate(name, {type});
  const plan::AggregateCall call{.function = &function.signature,
                                 .merges_states_of = std::vector<Type>{type}};
  const Value state{TypeId::Bytea, format1::convert_first_stage_state(call, image.bytes())};

  Accumulators second_stage({{.function = &function,
                              .result = function.signature.result,
                              .args = {0},
                              .arg_types = {type},
                              .merges_states = true}},
                            Retraction::None);
  second_stage.grow(1);
  const std::vector<GroupId> groups = {0, 0};
  const std::vector<int8_t> weights = {1, 1};
  const Selection never(2, kNoRow);
  RowErrors errors;
  second_stage.fold({{share(Column::repeated(state, 2))}, 2}, {groups, weights, never, never}, errors);
  return test::text_of(*second_stage.read(row_range(0, 1), errors).columns[0], errors, 0);
}

TEST(FirstStageState, ASumKeepsItsTotalAndItsRows) {
  ByteWriter image;
  image.put(Int128{-21});
  image.put(int64_t{6});
  image.put(int64_t{-1});  // padding
  EXPECT_EQ(merged_twice("sum", TypeId::Integer, image), "-42");
  EXPECT_EQ(merged_twice("avg", TypeId::Integer, image), "-3.5");
}

TEST(FirstStageState, AnExtremeKeepsItsValueOrTheLackOfOne) {
  for (const bool has_value : {true, false}) {
    ByteWriter image;
    image.put_string(has_value ? "a text too long to be inline" : "");
    image.put(has_value);
    EXPECT_EQ(merged_twice("max", TypeId::Text, image), has_value ? "a text too long to be inline" : "NULL");
  }
}

TEST(FirstStageState, AnImageOfTheWrongSizeIsRefused) {
  ByteWriter image;
  image.put(int32_t{1});
  EXPECT_THROW(merged_twice("count", TypeId::Text, image), SqlError);
  image.put(int64_t{1});
  EXPECT_THROW(merged_twice("count", TypeId::Text, image), SqlError);
}

}  // namespace
}  // namespace weir
