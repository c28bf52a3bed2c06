#include <gtest/gtest.h>

#include <map>

#include "executor/input/waiting_rows.h"
#include "executor/over/sorted_partitions.h"
#include "executor/windows/partition_queues.h"
#include "executor/windows/window_store.h"
#include "tests/unit/state/samples.h"

namespace weir {
namespace {

TEST(RankTree, HoldsTheSameListAsAnArrayAsItGrowsAndShrinks) {
  RandomBag random;
  RankTree tree;
  std::vector<Slot> model;
  // Enough for three levels.
  for (const size_t size : {9000, 40, 300, 0}) {
    while (model.size() != size) {
      const auto row = static_cast<Slot>(random.below(100'000));
      const size_t place = tree.count_leading([&](const RankTree::Entry& entry) { return entry.row < row; });
      ASSERT_EQ(place, std::ranges::lower_bound(model, row) - model.begin());
      if (model.size() < size) {
        tree.insert(place, {.row = row});
        model.insert(model.begin() + std::ssize(std::span(model).first(place)), row);
      } else {
        const size_t leaving = std::min(place, model.size() - 1);
        ASSERT_EQ(tree[leaving].row, model[leaving]);
        ASSERT_EQ(tree.erase(leaving).row, model[leaving]);
        model.erase(model.begin() + std::ssize(std::span(model).first(leaving)));
      }
      ASSERT_EQ(tree.size(), model.size());
    }
    std::vector<Slot> listed;
    tree.list(0, size / 2, listed);
    EXPECT_TRUE(std::ranges::equal(listed, std::span(model).first(size / 2)));
  }
}

void apply_all(SortedPartitions& partitions, const Batch& batch) {
  const std::vector<Slot>& partition_of = partitions.stage(batch);
  for (size_t row = 0; row < batch.size(); ++row) {
    if (partitions.is_dropped(row)) continue;
    batch.diff_of(row) > 0 ? partitions.add(row) : partitions.remove(row);
    partitions.trim(partition_of[row]);
  }
  partitions.finish();
}

TEST(SortedPartitions, OrdersRowsAsASortDoesThroughRestores) {
  // Long keys share more than an entry's prefix, so the stored rows have to be compared.
  const SortedPartitions::Shape shape{.order = {{.index = 0, .nulls_first = true}}};
  RandomBag bag;
  auto partitions = std::make_unique<SortedPartitions>(sample_types(), shape);
  apply_all(*partitions, bag.change(false));
  for (int round = 1; round <= 100; ++round) {
    apply_all(*partitions, bag.change());
    if (round % 7 == 0) reopen(partitions, &SortedPartitions::table, sample_types(), shape);
    std::vector<Slot> rows;
    partitions->rows_of(0).list(0, SIZE_MAX, rows);
    ASSERT_EQ(samples_of(partitions->read(rows)), bag.rows());
  }
}

TEST(SortedPartitions, FreesPartitionsWhoseRowsHaveLeft) {
  SortedPartitions partitions(sample_types(), {.partition = key_of_all(1, false)});
  const auto add_and_remove = [&](const Samples& samples) {
    for (const int8_t diff : {1, -1})
      apply_all(partitions, batch_of(samples, std::vector(samples.size(), diff)));
  };
  EXPECT_EQ(growth_under_churn(partitions, add_and_remove), 0);
}

TEST(SortedPartitions, KeepsNoMoreRowsThanItIsToldTo) {
  SortedPartitions partitions(sample_types(), {.kept_rows = 2});
  int64_t best = 0;
  const auto add_better_rows = [&](Samples samples) {
    for (Sample& sample : samples) sample = {"key", --best};
    apply_all(partitions, Batch::in_step(rows_of(samples), nullptr));
  };
  EXPECT_EQ(growth_under_churn(partitions, add_better_rows), 0);
}

TEST(PartitionQueues, EachPartitionIsAQueueThroughRestores) {
  RandomBag random;
  auto window = std::make_unique<PartitionQueues>(sample_types(), key_of_all(1, false));
  std::map<Sample::first_type, Samples> model;
  for (int round = 1; round <= 500; ++round) {
    const Sample sample = random.any_sample();
    const Rows rows = rows_of({sample});
    const Slot partition = window->partitions_of(rows)[0];
    window->push(partition, window->store(rows)[0]);
    Samples& queue = model[sample.first];
    queue.push_back(sample);
    for (const size_t keep = random.below(6); queue.size() > keep; queue.erase(queue.begin())) {
      const Slot oldest = window->pop(partition);
      ASSERT_EQ(samples_of(window->read({&oldest, 1}))[0], queue.front());
    }
    ASSERT_EQ(window->size(partition), std::ssize(queue));
    window->free_popped();
    if (round % 25 == 0) reopen(window, &PartitionQueues::table, sample_types(), key_of_all(1, false));
  }
  Samples expected;
  for (const auto& [key, queue] : model) expected.insert(expected.end(), queue.begin(), queue.end());
  EXPECT_EQ(sorted(samples_of(window->contents())), sorted(expected));
}

TEST(WindowStore, KeepsItsRowsAndTheirTimesThroughARestore) {
  const Samples samples = generation(0);
  auto window = std::make_unique<WindowStore>(sample_types());
  window->stage(rows_of(samples));
  for (Time due = 0; due < std::ssize(samples); ++due) window->push(due);
  while (window->next_due() < 30) window->pop();
  window->free_popped();
  reopen(window, [](WindowStore& own) { return own.table(true); }, sample_types());
  EXPECT_EQ(window->next_due(), 30);
  EXPECT_EQ(samples_of(window->contents()), Samples(samples.begin() + 30, samples.end()));
}

TEST(WindowStore, FreesRowsThatHaveLeft) {
  WindowStore window(sample_types());
  const auto add_and_remove = [&](const Samples& samples) {
    window.stage(rows_of(samples));
    while (window.size() < std::ssize(samples)) window.push();
    while (window.size() > 0) window.pop();
    window.free_popped();
  };
  EXPECT_EQ(growth_under_churn(window, add_and_remove), 0);
}

TEST(WaitingRows, RowsOfOneStepLeaveInTheOrderInWhichTheyCame) {
  const std::vector<std::vector<Type>> inputs = {sample_types()};
  const Samples samples = generation(0);
  auto waiting = std::make_unique<WaitingRows>(inputs);
  waiting->push(9, 1, 0, waiting->rows_of(0).add(rows_of({{"later", 0}})));
  for (const Sample& sample : samples) waiting->push(5, 2, 0, waiting->rows_of(0).add(rows_of({sample})));
  for (const Sample& sample : samples) {
    if (sample.second == 50) reopen(waiting, [](WaitingRows& own) { return own.table(0); }, inputs);
    ASSERT_EQ(samples_of(waiting->rows_of(0).take({&waiting->earliest().place, 1}))[0], sample);
    waiting->pop();
  }
}

TEST(WaitingRows, GivesRowsByTimeThenArrivalThroughRestores) {
  RandomBag random;
  const std::vector<std::vector<Type>> inputs(2, sample_types());
  auto waiting = std::make_unique<WaitingRows>(inputs);
  std::map<std::pair<Time, Position>, Sample> model;
  for (Position position = 1; position <= 500; ++position) {
    const Sample sample = random.any_sample();
    const auto time = static_cast<Time>(position / 4 + random.below(6));
    const auto input = static_cast<uint32_t>(random.below(2));
    waiting->push(time, position, input, waiting->rows_of(input).add(rows_of({sample})));
    model[{time, position}] = sample;
    if (position % 25 == 0)
      reopen(waiting, [](WaitingRows& own) { return StateTables{own.table(0), own.table(1)}; }, inputs);

    for (const size_t keep = random.below(40); model.size() > keep; model.erase(model.begin())) {
      const WaitingRows::Entry next = waiting->earliest();
      ASSERT_EQ(std::pair(next.time, next.row), model.begin()->first);
      ASSERT_EQ(samples_of(waiting->rows_of(next.input).take({&next.place, 1}))[0], model.begin()->second);
      waiting->pop();
    }
    ASSERT_EQ(waiting->empty(), model.empty());
  }
}

}  // namespace
}  // namespace weir
