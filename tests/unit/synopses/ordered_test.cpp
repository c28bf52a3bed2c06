#include <gtest/gtest.h>

#include <map>

#include "executor/synopses/ranking.h"
#include "executor/synopses/waiting_rows.h"
#include "executor/synopses/window_store.h"
#include "tests/unit/synopses/samples.h"

namespace weir {
namespace {

using Counts = std::map<Sample, int>;

Ranking::Shape by_number_within_key(size_t first, size_t end, bool retracts) {
  return {key_of_all(1, false), key_of_all(2, true), first, end, retracts};
}

Counts chosen_of(const Samples& sorted_rows, const Ranking::Shape& shape) {
  Counts chosen;
  std::map<Sample::first_type, size_t> places;
  for (const Sample& row : sorted_rows) {
    const size_t place = places[row.first]++;
    if (place >= shape.first && place < shape.end) ++chosen[row];
  }
  return chosen;
}

void check_ranking(const Ranking::Shape& shape) {
  SCOPED_TRACE(testing::Message() << "places " << shape.first << " to " << shape.end);
  RandomBag bag;
  auto ranking = std::make_unique<Ranking>(sample_types(), shape);
  Counts chosen;
  for (int round = 1; round <= 60; ++round) {
    const Batch changes = ranking->apply(bag.change(shape.retracts));
    const Samples rows = samples_of(changes.rows);
    for (size_t row = 0; row < rows.size(); ++row) {
      ASSERT_GE(chosen[rows[row]] += changes.diff_of(row), 0);
      if (chosen[rows[row]] == 0) chosen.erase(rows[row]);
    }
    ASSERT_EQ(chosen, chosen_of(bag.rows(), shape));
    if (round % 7 == 0) reopen(ranking, sample_types(), shape);
  }
}

TEST(Ranking, ChoosesTheSamePlacesAsASortThroughRestores) {
  const std::pair<size_t, size_t> places[] = {{0, 1}, {0, 3}, {2, 4}, {1, SIZE_MAX}};
  for (const auto& [first, end] : places) {
    for (const bool retracts : {false, true}) check_ranking(by_number_within_key(first, end, retracts));
  }
}

TEST(Ranking, FreesPartitionsWhoseRowsHaveLeft) {
  Ranking ranking(sample_types(), by_number_within_key(0, 2, true));
  const auto add_and_remove = [&](const Samples& samples) {
    for (const int8_t diff : {1, -1}) ranking.apply(batch_of(samples, std::vector(samples.size(), diff)));
  };
  EXPECT_EQ(growth_under_churn(ranking, add_and_remove), 0);
}

TEST(Ranking, OverAStreamKeepsOnlyTheChosenRows) {
  Ranking ranking(sample_types(), by_number_within_key(0, 2, false));
  int64_t best = 0;
  const auto add_better_rows = [&](Samples samples) {
    for (Sample& sample : samples) sample = {"key", --best};
    ranking.apply(batch_of(samples, std::vector<int8_t>(samples.size(), 1)));
  };
  EXPECT_EQ(growth_under_churn(ranking, add_better_rows), 0);
}

TEST(WindowStore, EachPartitionIsAQueueThroughRestores) {
  RandomBag random;
  auto window = std::make_unique<WindowStore>(sample_types(), key_of_all(1, false));
  std::map<Sample::first_type, std::vector<std::pair<Sample, Time>>> model;
  for (Time due = 1; due <= 500; ++due) {
    const Sample sample = random.any_sample();
    const Rows rows = rows_of({sample});
    const Slot partition = window->partitions_of(rows)[0];
    window->push(partition, window->store(rows)[0], due);
    auto& queue = model[sample.first];
    queue.emplace_back(sample, due);
    for (const size_t keep = random.below(6); queue.size() > keep; queue.erase(queue.begin())) {
      ASSERT_EQ(window->next_due(partition), queue.front().second);
      const Slot oldest = window->pop(partition);
      ASSERT_EQ(samples_of(window->read({&oldest, 1}))[0], queue.front().first);
    }
    ASSERT_EQ(window->size(partition), std::ssize(queue));
    window->free_popped();
    if (due % 25 == 0) reopen(window, sample_types(), key_of_all(1, false));
  }
  Samples expected;
  for (const auto& [key, queue] : model) {
    for (const auto& [sample, due] : queue) expected.push_back(sample);
  }
  EXPECT_EQ(sorted(samples_of(window->contents())), sorted(expected));
}

TEST(WindowStore, FreesRowsThatHaveLeft) {
  WindowStore window(sample_types(), {});
  const auto add_and_remove = [&](const Samples& samples) {
    for (const Slot row : window.store(rows_of(samples))) window.push(0, row);
    while (window.size(0) > 0) window.pop(0);
    window.free_popped();
  };
  EXPECT_EQ(growth_under_churn(window, add_and_remove), 0);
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
    waiting->push({time, position, input, waiting->rows_of(input).add(rows_of({sample}))});
    model[{time, position}] = sample;
    if (position % 25 == 0) reopen(waiting, inputs);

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
