#include "executor/dataflow/saved_state.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>

#include "tests/unit/state/samples.h"

namespace weir {
namespace {

using testing::HasSubstr;

// An operator that keeps a list of rows in each lane. Both their columns are its keys.
class ListOperator {
 public:
  explicit ListOperator(size_t lanes, std::vector<size_t> lane_key = {0, 1})
      : rows(lanes), state{.id = 7, .key_size = 2, .lane_key = std::move(lane_key)} {
    for (Samples& own : rows) {
      const auto restore = [this, &own](const Rows& part) {
        restored_type = part.columns[1]->type();
        std::ranges::copy(samples_of(part), std::back_inserter(own));
      };
      state.lanes.push_back(
          {{"rows", sample_types(), {0, 1}, [&own](const auto& write) { write(rows_of(own)); }, restore}});
    }
  }

  std::string save() const {
    ByteWriter out;
    save_state({&state, 1}, out);
    return out.bytes();
  }
  void restore(std::string_view bytes) const {
    ByteReader in(bytes);
    restore_state({&state, 1}, in);
    EXPECT_TRUE(in.at_end());
  }
  // The message with which it refuses these bytes.
  std::string refusal_of(std::string_view bytes) const {
    try {
      restore(bytes);
    } catch (const SqlError& error) {
      EXPECT_EQ(error.code, sqlstate::kDataCorrupted);
      return error.message;
    }
    return "";
  }

  std::vector<Samples> rows;
  OperatorState state;
  Type restored_type;
};

std::string saved_generation() {
  ListOperator saved(1);
  saved.rows[0] = generation(0);
  return saved.save();
}

std::string table_bytes(const TableHeader& header, const Rows& rows, std::optional<Shard> shard = {}) {
  ByteWriter out;
  TableWriter writer(out);
  writer.begin(header);
  writer.write(rows, shard);
  writer.finish();
  return out.bytes();
}

void expect_rows_in_their_lanes(std::string_view bytes, size_t lanes, const std::vector<size_t>& lane_key) {
  ListOperator restored(lanes, lane_key);
  restored.restore(bytes);
  const Samples all = generation(0);
  std::vector<Samples> expected(lanes);
  const std::vector<Shard> shards = shards_of(rows_of(all).pick_columns(lane_key));
  for (size_t row = 0; row < all.size(); ++row) expected[lane_of(shards[row], lanes)].push_back(all[row]);
  for (size_t lane = 0; lane < lanes; ++lane) EXPECT_EQ(sorted(restored.rows[lane]), sorted(expected[lane]));
}

TEST(SavedState, EachRowGoesToTheLaneThatASplitWouldSendItTo) {
  const std::string unsharded = table_bytes({7, "rows", sample_types()}, rows_of(generation(0)));
  for (const std::string& bytes : {saved_generation(), unsharded}) {
    for (const size_t lanes : {1, 2, 3, 8}) {
      for (const std::vector<size_t>& key : {std::vector<size_t>{0, 1}, {1, 0}, {1}})
        expect_rows_in_their_lanes(bytes, lanes, key);
    }
  }
}

TEST(SavedState, EachPartHoldsTheRowsOfOneShard) {
  struct Checker final : TableSink {
    void begin(const TableHeader& table) override {
      EXPECT_THAT(table.shard_key, testing::ElementsAre(0, 1));
    }
    void write(const Rows& rows, std::optional<Shard> shard) override {
      EXPECT_THAT(shards_of(rows), testing::Each(shard.value_or(kShards)));
      count += rows.count;
    }
    size_t count = 0;
  } checker;
  const std::string bytes = saved_generation();
  ByteReader in(bytes);
  read_tables(in, checker);
  EXPECT_EQ(checker.count, generation(0).size());
}

TEST(SavedState, AnOperatorWhoseOrderMattersGetsItsRowsBackInOrder) {
  ListOperator saved(1);
  saved.rows[0] = generation(0);
  saved.state.keeps_order = true;
  ListOperator restored(1);
  restored.restore(saved.save());
  EXPECT_EQ(restored.rows[0], generation(0));
}

TEST(SavedState, EveryLaneGetsTheGreatestOfTheLanesValues) {
  const auto state_of = [](std::deque<ValueSynopsis<int64_t>>& values) {
    OperatorState state{.key_size = 1, .lane_key = {0}};
    for (auto& value : values) state.lanes.push_back({value.table("count")});
    return state;
  };
  std::deque<ValueSynopsis<int64_t>> saved;
  std::deque<ValueSynopsis<int64_t>> restored;
  for (const int64_t value : {-9, -3, -5}) saved.emplace_back(value);
  for (const int64_t value : {0, 0}) restored.emplace_back(value);
  ByteWriter out;
  save_state(std::vector{state_of(saved)}, out);
  ByteReader in(out.bytes());
  restore_state(std::vector{state_of(restored)}, in);
  for (const auto& lane : restored) EXPECT_EQ(lane.value, -3);
}

TEST(SavedState, ColumnsMayHaveBeenWidened) {
  const std::vector<Type> narrow = {Type(TypeId::Varchar, 2000), TypeId::Integer};
  ListOperator restored(1);
  restored.restore(table_bytes({7, "rows", narrow}, with_types(rows_of(generation(0)), narrow)));
  EXPECT_EQ(restored.rows[0], generation(0));
  EXPECT_EQ(restored.restored_type, Type(TypeId::BigInt));
}

TEST(SavedState, ATableThatDoesNotMatchIsRefusedByName) {
  const auto refusal = [](const TableHeader& header) {
    return ListOperator(1).refusal_of(table_bytes(header, {}));
  };
  EXPECT_THAT(refusal({8, "rows", sample_types()}), HasSubstr("\"rows\" of its operator 8 is not one that"));
  EXPECT_THAT(refusal({7, "keys", sample_types()}), HasSubstr("\"keys\" of its operator 7 is not one that"));
  EXPECT_THAT(refusal({7, "rows", sample_types(), 2}),
              HasSubstr("has version 2, and this release reads version 1"));
  EXPECT_THAT(refusal({7, "rows", {TypeId::Text}}),
              HasSubstr("has the columns (text), and the query needs (text, bigint)"));
  EXPECT_THAT(refusal({7, "rows", {TypeId::Text, TypeId::Timestamp}}),
              HasSubstr("has the columns (text, timestamp"));
  EXPECT_THAT(refusal({7, "rows", {TypeId::Bytea, TypeId::BigInt}}),
              HasSubstr("has the columns (bytea, bigint)"));

  ListOperator larger(1);
  larger.state.lanes[0].push_back({.role = "keys"});
  EXPECT_THAT(larger.refusal_of(saved_generation()), HasSubstr("\"keys\" of its operator 7 is missing"));
}

TEST(SavedState, APartThatDoesNotFitItsTableIsRefused) {
  const TableHeader header{7, "rows", sample_types(), 1, {0, 1}};
  const Rows rows = rows_of(generation(0));
  EXPECT_THAT(ListOperator(2).refusal_of(table_bytes(header, first_columns(rows, 1))),
              HasSubstr("makes no sense"));
  EXPECT_THAT(ListOperator(2).refusal_of(table_bytes(header, rows, kShards)), HasSubstr("makes no sense"));
}

TEST(SavedState, TablesThatAreCutShortAreRefused) {
  ListOperator saved(1);
  saved.rows[0] = {{"a", 1}, {std::nullopt, 2}, {"a key that is not held in place", 3}};
  const std::string bytes = saved.save();
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THAT(ListOperator(2).refusal_of(bytes.substr(0, size)), HasSubstr("makes no sense")) << size;
}

}  // namespace
}  // namespace weir
