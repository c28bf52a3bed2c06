#include "executor/state/row_table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace weir {
namespace {

using KeyAndText = std::pair<int64_t, std::string>;

Rows rows_of(const std::vector<KeyAndText>& pairs) {
  std::vector<std::vector<Value>> values;
  for (const auto& [key, text] : pairs) values.push_back({Value::bigint(key), Value::text(text)});
  return Rows::from_values(std::vector<Type>{TypeId::BigInt, TypeId::Text}, values);
}

KeyAndText row_at(const RowTable& table, Slot slot) {
  const Rows row = table.store().read(std::vector{slot});
  return {row.columns[0]->get(0).as<int64_t>(), row.columns[1]->get(0).as<std::string>()};
}

class RowTableWithKey : public testing::TestWithParam<std::vector<size_t>> {};

// Keys are shared and counts go below zero, as they do while a checkpoint is restored.
TEST_P(RowTableWithKey, HoldsWhatAMapOfCountsDoesAndKeepsItsIndexInOrder) {
  std::mt19937 random(7);
  RowTable table({TypeId::BigInt, TypeId::Text}, GetParam());
  const OrderedIndex& index = table.add_index({{.index = 1}, {.index = 0}});
  std::map<std::pair<std::string, int64_t>, int64_t> model;
  for (int batch = 0; batch < 200; ++batch) {
    std::vector<KeyAndText> pairs;
    std::vector<int64_t> copies;
    for (size_t left = random() % 40; left > 0; --left) {
      const auto& [key, text] = pairs.emplace_back(random() % 60, std::string(random() % 4 * 9, 'x'));
      int64_t& count = model[{text, key}];
      count += copies.emplace_back(count != 0 && random() % 2 == 0 ? -count : random() % 2 == 0 ? 2 : -1);
      if (count == 0) model.erase({text, key});
    }
    table.add(rows_of(pairs), copies);

    std::vector<Slot> slots;
    index.list(0, index.size(), slots);
    ASSERT_EQ(slots.size(), model.size());
    ASSERT_EQ(table.distinct_rows(), model.size());
    auto slot = slots.begin();
    for (const auto& [row, count] : model) {
      ASSERT_EQ(row_at(table, *slot), KeyAndText(row.second, row.first));
      ASSERT_EQ(table.find_identical(rows_of({{row.second, row.first}})), std::vector{*slot});
      ASSERT_EQ(table.copies(*slot++), count);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(AnyKey, RowTableWithKey,
                         testing::Values(std::vector<size_t>(), std::vector<size_t>{0}));

TEST(RowTable, WritesAKeysNewRowOverItsOld) {
  RowTable table({TypeId::BigInt, TypeId::Text}, {0});
  const std::vector<Slot> slots = table.add(rows_of({{1, "a"}, {2, "b"}}), std::vector<int64_t>{1, 1});
  table.add(rows_of({{1, "a"}, {2, "b"}, {1, "c"}, {2, "d"}}), std::vector<int64_t>{-1, -1, 1, 1});
  EXPECT_EQ(row_at(table, slots[0]), KeyAndText(1, "c"));
  EXPECT_EQ(row_at(table, slots[1]), KeyAndText(2, "d"));
  EXPECT_EQ(table.slot_end(), 2U);
}

}  // namespace
}  // namespace weir
