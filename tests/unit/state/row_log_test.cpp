#include "executor/state/row_log.h"

#include <gtest/gtest.h>

#include <deque>

#include "tests/unit/state/samples.h"

namespace weir {
namespace {

TEST(RowLog, ReadsTheSameRowsAsAQueue) {
  RandomBag random;
  auto log = std::make_unique<RowLog>(sample_types());
  std::deque<Sample> model;
  for (int round = 1; round <= 600; ++round) {
    Samples added(random.below(random.below(3) == 0 ? 300 : 10));
    for (Sample& sample : added) model.push_back(sample = random.any_sample());
    log->append(rows_of(added));
    const size_t dropped =
        random.below(1 + (round % 50 == 0 ? model.size() : std::min<size_t>(model.size(), 40)));
    log->drop_oldest(dropped);
    model.erase(model.begin(), model.begin() + static_cast<ptrdiff_t>(dropped));

    ASSERT_EQ(log->size(), model.size());
    std::vector<Slot> slots;
    Samples expected;
    for (size_t count = model.empty() ? 0 : random.below(30); count > 0; --count)
      expected.push_back(model[slots.emplace_back(random.below(model.size()))]);
    ASSERT_EQ(samples_of(log->read(slots)), expected);
  }
}

TEST(RowLog, SharesTheColumnsOfItsRowsUntilFewOfThemAreLeft) {
  const Rows rows = rows_of(generation(0)).detached();
  RowLog log(sample_types());
  log.append(rows);
  EXPECT_EQ(log.find(0).first.columns, rows.columns);
  log.drop_oldest(rows.count - 1);
  EXPECT_LT(log.bytes(), rows.bytes() / 4);
  EXPECT_EQ(samples_of(log.read(row_range(0, 1))), Samples{generation(0).back()});
}

}  // namespace
}  // namespace weir
