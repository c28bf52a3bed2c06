#include <gtest/gtest.h>

#include "common/columns/rows.h"

namespace weir {
namespace {

TEST(Column, KeepsFewBuffersHoweverOftenItIsSlicedAndPutTogether) {
  constexpr size_t kRows = 40;
  const auto text_of = [](size_t row) { return fmt::format("{:100}", row); };
  std::vector<Rows> parts;
  for (size_t row = 0; row < kRows; ++row)
    parts.push_back({{share(Column::repeated({TypeId::Text, text_of(row)}, 1))}, 1});
  Rows whole = concatenate(parts);
  const size_t bytes = whole.columns[0]->text_buffer_bytes();
  for (int pass = 0; pass < 3; ++pass) {
    for (size_t row = 0; row < kRows; ++row) parts[row] = whole.slice(row, 1);
    whole = concatenate(parts);
  }
  parts.clear();
  EXPECT_LE(whole.columns[0]->text_buffer_bytes(), 4 * bytes);
  for (size_t row = 0; row < kRows; ++row)
    EXPECT_EQ(whole.columns[0]->values<Text>()[row].view(), text_of(row));
}

}  // namespace
}  // namespace weir
