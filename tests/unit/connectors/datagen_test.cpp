#include <set>

#include "reading.h"

namespace weir {
namespace {

Lines generate(const Columns& columns, Options options, size_t max_rows = 1000) {
  options.push_back({"connector", "datagen"});
  return read_source(options, {columns}, max_rows);
}

std::set<std::string> values_of(Type type, Options options) {
  options.push_back({"rows", "500"});
  const Lines lines = generate({{"x", type}}, options);
  return {lines.begin(), lines.end()};
}

std::unique_ptr<Source> timed_source(Type time, Options given) {
  given.push_back({"connector", "datagen"});
  OptionReader options(given);
  return make_source(options, {{{"ts", time}}, 0});
}

std::vector<int64_t> times(const std::optional<Decoded>& decoded) {
  const auto* values = decoded.value().rows.columns[0]->values<int64_t>();
  return {values, values + decoded->rows.count};
}

TEST(Datagen, RowsDependOnTheSeedAndNotOnTheBatchSize) {
  Columns columns;
  for (auto id = static_cast<int>(TypeId::Boolean); id <= static_cast<int>(TypeId::Jsonb); ++id) {
    columns.push_back({fmt::format("c{}", id), static_cast<TypeId>(id)});
  }
  const Lines lines = generate(columns, {{"rows", "50"}, {"seed", "1"}});
  EXPECT_EQ(std::set(lines.begin(), lines.end()).size(), 50);
  EXPECT_EQ(generate(columns, {{"rows", "50"}, {"seed", "1"}}, 7), lines);
  EXPECT_NE(generate(columns, {{"rows", "50"}, {"seed", "2"}}), lines);
}

TEST(Datagen, ValuesFillTheirRangeOrList) {
  EXPECT_THAT(values_of(TypeId::Integer, {{"x.min", "-1"}, {"x.max", "1"}}), ElementsAre("-1", "0", "1"));
  EXPECT_THAT(values_of(TypeId::Double, {{"x.min", "0.001"}, {"x.max", "0.002"}}),
              ElementsAre("0.001", "0.002"));
  EXPECT_THAT(values_of({TypeId::Numeric, 2, 1}, {{"x.min", "9.8"}}), ElementsAre("9.8", "9.9"));
  EXPECT_THAT(values_of(TypeId::SmallInt, {{"x.min", "32767"}}), ElementsAre("32767"));
  EXPECT_THAT(values_of(TypeId::Text, {{"x.values", "Oslo, Lima"}}), ElementsAre("Lima", "Oslo"));
  EXPECT_EQ(
      values_of(TypeId::BigInt, {{"x.min", "-9223372036854775808"}, {"x.max", "9223372036854775807"}}).size(),
      500);
}

TEST(Datagen, SequenceCountsUpAndStartsOverAfterItsMax) {
  EXPECT_THAT(generate({{"id", TypeId::BigInt}}, {{"rows", "4"}, {"id.kind", "sequence"}, {"id.max", "3"}}),
              ElementsAre("1", "2", "3", "1"));
}

TEST(Datagen, RefusesOptionsThatDoNotFitTheColumn) {
  EXPECT_THAT(values_of(TypeId::Integer, {{"x.min", "5"}, {"x.max", "4"}}),
              ElementsAre(HasSubstr("at most x.max")));
  EXPECT_THAT(values_of(TypeId::Integer, {{"x.values", "1,b"}}), ElementsAre(HasSubstr("does not fit")));
  EXPECT_THAT(values_of(TypeId::Integer, {{"x.mni", "1"}}),
              ElementsAre(HasSubstr("Did you mean \"x.min\"?")));
}

TEST(Datagen, FiniteTimeStepsEvenlyFromAFixedStart) {
  const auto source = timed_source(TypeId::Timestamp, {{"rows", "2"}, {"ts.step", "1 minute"}});
  EXPECT_FALSE(source->is_live());
  Lines lines;
  show(source->open({true})->read(10, 123).value(), lines);
  EXPECT_THAT(lines, ElementsAre("2020-01-01 00:00:00", "2020-01-01 00:01:00"));
}

TEST(Datagen, PacedRowsComeWhenTheyAreDue) {
  const auto source = timed_source(TypeId::TimestampTz, {{"rows", "4"}, {"rows_per_second", "3"}});
  EXPECT_TRUE(source->is_live() && source->is_finite());
  const auto reader = source->open({true});
  EXPECT_THAT(times(reader->read(10, 1'000'000)), ElementsAre(1'000'000));
  EXPECT_EQ(reader->next_due(), 1'333'334);
  EXPECT_THAT(times(reader->read(10, 1'333'333)), ElementsAre());
  EXPECT_THAT(times(reader->read(10, 1'333'334)), ElementsAre(1'333'334));
  EXPECT_THAT(times(reader->read(10, 0)), ElementsAre());
  EXPECT_THAT(times(reader->read(10, 9'000'000)), ElementsAre(1'666'667, 2'000'000));
  EXPECT_FALSE(reader->read(10, 9'000'000));
}

TEST(Datagen, FlatOutTimeFollowsTheClockAndNeverGoesBack) {
  const auto reader = timed_source(TypeId::TimestampTz, {})->open({true});
  EXPECT_THAT(times(reader->read(2, 50)), ElementsAre(50, 50));
  EXPECT_THAT(times(reader->read(1, 40)), ElementsAre(50));
  EXPECT_THAT(times(timed_source(TypeId::BigInt, {})->open({true})->read(3, 50)), ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace weir
