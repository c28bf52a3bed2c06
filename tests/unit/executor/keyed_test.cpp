#include <gtest/gtest.h>

#include <map>
#include <set>

#include "executor/joins/interval_index.h"
#include "executor/joins/join_index.h"
#include "executor/operators/row_counts.h"
#include "executor/state/counted_rows.h"
#include "executor/state/key_table.h"
#include "tests/unit/state/samples.h"

namespace weir {
namespace {

Batch all_with(const Samples& samples, int8_t diff) {
  return batch_of(samples, std::vector<int8_t>(samples.size(), diff));
}

TEST(KeyTable, KeysKeepTheirSlotsThroughErasures) {
  RandomBag random;
  auto table = std::make_unique<KeyTable>();
  std::map<Sample, Slot> model;
  for (int round = 1; round <= 3000; ++round) {
    const Sample sample = random.any_sample();
    const Keys keys(rows_of({sample}), key_of_all(2, false));
    const bool is_known = model.contains(sample);
    ASSERT_EQ(table->find(keys)[0], is_known ? model[sample] : kNoSlot);
    if (is_known && random.below(2) == 0) {
      table->erase(model.extract(sample).mapped());
    } else {
      Selection added;
      const Slot slot = table->find_or_add(keys, &added)[0];
      ASSERT_EQ(added.empty(), is_known);
      ASSERT_EQ(model.emplace(sample, slot).first->second, slot);
    }
    ASSERT_EQ(table->size(), model.size());
    for (const auto& [known, slot] : round % 200 == 0 ? model : decltype(model)())
      ASSERT_EQ(samples_of(table->read({&slot, 1}, sample_types())), Samples{known});
  }
  std::set<Slot> slots;
  for (const auto& [sample, slot] : model) EXPECT_TRUE(slots.insert(slot).second);
}

TEST(CountedRows, HoldsTheSameBagAsAListThroughRestores) {
  RandomBag bag;
  auto rows = std::make_unique<CountedRows>(sample_types(), true);
  for (int round = 1; round <= 200; ++round) {
    rows->apply(bag.change());
    if (round % 10 == 0)
      reopen(rows, [](CountedRows& own) { return own.table("rows"); }, sample_types(), true);
    const Samples expected = bag.rows();
    ASSERT_EQ(sorted(samples_of(rows->contents())), expected);
    ASSERT_EQ(rows->size(), std::set<Sample>(expected.begin(), expected.end()).size());
  }
}

TEST(CountedRows, OnlyExactRowsTellZeroFromMinusZero) {
  const std::vector<Type> types = {TypeId::Double};
  const Rows zeros = Rows::from_values(types, {{Value{TypeId::Double, 0.0}}, {Value{TypeId::Double, -0.0}}});
  for (const bool exact : {false, true}) {
    const std::vector<Slot> slots = CountedRows(types, exact).find_or_add(zeros);
    EXPECT_EQ(slots[0] != slots[1], exact);
  }
}

TEST(CountedRows, FreesRowsWhoseCountIsZero) {
  CountedRows rows(sample_types(), true);
  const auto add_and_remove = [&](const Samples& samples) {
    rows.apply(all_with(samples, 1));
    const size_t full = rows.bytes();
    rows.apply(all_with(samples, -1));
    EXPECT_LT(rows.bytes(), full);
  };
  EXPECT_EQ(growth_under_churn(rows, add_and_remove), 0);
}

TEST(RowCounts, KeepsARowUntilNeitherSideHoldsIt) {
  auto counts = std::make_unique<RowCounts>(sample_types());
  const Samples first = {{"first", 1}};
  const Slot slot = counts->find_or_add(rows_of(first))[0];
  counts->right(slot) = 2;
  counts->free_if_unused(slot);
  reopen(counts, &RowCounts::table, sample_types());
  EXPECT_EQ(samples_of(counts->store().read({&slot, 1})), first);
  EXPECT_EQ(std::exchange(counts->right(slot), 0), 2);
  counts->free_if_unused(slot);
  EXPECT_TRUE(counts->store().filled_slots().empty());
}

JoinKeyLayout join_key() { return {.columns = key_of_all(1, false), .strict_columns = {0}}; }

JoinIndex::Shape join_shape(bool retracts) { return {sample_types(), {1, 0}, retracts}; }

Keys join_keys(const Rows& rows) { return {rows, join_key().columns}; }

void apply_round(JoinIndex& index, KeyTable& keys, const Batch& round) {
  const std::vector<Slot> chains = keys.find_or_add(join_keys(round.rows));
  index.stage(round, chains, keys.slot_end());
  for (size_t row = 0; row < round.size(); ++row) index.apply(row, round.diff_of(row), chains[row]);
  std::vector<Slot> emptied;
  index.finish_round(emptied);
  std::erase_if(emptied, [&](Slot chain) { return index.first(chain) != kNoSlot; });
  keys.erase(emptied);
}

struct JoinSide {
  explicit JoinSide(bool retracts) : index(join_shape(retracts)) {}
  StateTable table() { return index.table("rows", keys, join_key().columns); }

  KeyTable keys;
  JoinIndex index;
};

TEST(JoinIndex, FindsTheRowsOfEachKeyThroughRestores) {
  for (const bool retracts : {false, true}) {
    RandomBag bag;
    auto side = std::make_unique<JoinSide>(retracts);
    for (int round = 1; round <= 300; ++round) {
      Batch change = bag.change(retracts);
      if (!retracts) change.diffs = nullptr;
      apply_round(side->index, side->keys, change);
      if (round % 10 == 0) reopen(side, &JoinSide::table, retracts);
      auto& [keys, index] = *side;

      const Sample probe = bag.any_sample();
      std::vector<Slot> found;
      const Slot chain = keys.find(join_keys(rows_of({probe})))[0];
      for (Slot row = index.first(chain); row != kNoSlot; row = index.next(row)) found.push_back(row);
      Samples expected = bag.rows();
      std::erase_if(expected, [&](const Sample& row) { return row.first != probe.first; });
      ASSERT_EQ(sorted(samples_of(index.read(found, std::vector<size_t>{0, 1}))), expected);
    }
  }
}

TEST(IntervalIndex, FindsTheRowsThatHaveNotLeftThroughRestores) {
  RandomBag random;
  auto index = std::make_unique<IntervalIndex>(sample_types(), join_key());
  Samples model;  // newest first
  for (int round = 1; round <= 300; ++round) {
    const Samples added = samples_of(random.change(false).rows);
    index->stage(rows_of(added));
    for (const Sample& sample : added) {
      index->add(round);
      model.insert(model.begin(), sample);
    }
    for (const size_t keep = random.below(100); model.size() > keep; model.pop_back()) index->remove_first();

    const Sample probe = random.any_sample();
    IntervalIndex other(sample_types(), join_key());
    other.stage(rows_of({probe}));
    std::vector<Slot> partners;
    if (const auto candidates = index->candidates_for(other, other.add(0)); candidates.newest != kNoSlot)
      index->find_partners(other, 0, candidates, partners);
    Samples expected = model;
    std::erase_if(expected, [&](const Sample& row) { return !probe.first || row.first != probe.first; });
    ASSERT_EQ(samples_of(index->read(partners, std::vector<size_t>{0, 1})), expected);

    index->finish_round();
    if (round % 10 == 0)
      reopen(index, [](IntervalIndex& own) { return own.table("rows"); }, sample_types(), join_key());
  }
}

TEST(IntervalIndex, FreesRowsThatHaveLeft) {
  IntervalIndex index(sample_types(), join_key());
  const auto add_and_remove = [&](const Samples& samples) {
    index.stage(rows_of(samples));
    for (size_t row = 0; row < samples.size(); ++row) index.add(0);
    while (!index.empty()) index.remove_first();
    index.finish_round();
  };
  EXPECT_EQ(growth_under_churn(index, add_and_remove), 0);
}

TEST(JoinIndex, FreesKeysWhoseRowsHaveLeft) {
  JoinIndex index(join_shape(true));
  KeyTable keys;
  const auto add_and_remove = [&](const Samples& samples) {
    apply_round(index, keys, all_with(samples, 1));
    apply_round(index, keys, all_with(samples, -1));
    EXPECT_EQ(keys.size(), 0);
  };
  EXPECT_EQ(growth_under_churn(index, add_and_remove), 0);
}

}  // namespace
}  // namespace weir
