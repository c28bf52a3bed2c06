#include <set>

#include "reading.h"

namespace weir {
namespace {

constexpr Type kNumber = TypeId::BigInt;
constexpr Type kText = TypeId::Text;
constexpr Type kTime = TypeId::Timestamp;

Columns columns_of(std::string_view kind) {
  if (kind == "person")
    return {{"id", kNumber}, {"name", kText},  {"email", kText},
            {"city", kText}, {"state", kText}, {"ts", kTime}};
  if (kind == "auction") {
    return {{"id", kNumber}, {"item", kText},    {"initial_bid", kNumber}, {"reserve", kNumber},
            {"ts", kTime},   {"expires", kTime}, {"seller", kNumber},      {"category", kNumber}};
  }
  return {{"auction", kNumber}, {"bidder", kNumber}, {"price", kNumber},
          {"channel", kText},   {"url", kText},      {"ts", kTime}};
}

Lines generate(const Columns& columns, Options options, size_t max_rows = 1000) {
  options.push_back({"connector", "nexmark"});
  return read_source(options, {columns}, max_rows);
}

std::unique_ptr<Source> times_source(const std::string& kind, Options given) {
  given.insert(given.end(), {{"connector", "nexmark"}, {"kind", kind}});
  OptionReader options(given);
  return make_source(options, {{{"ts", kTime}}, 0});
}

Lines read(SourceReader& reader, size_t max_rows, int64_t now) {
  Lines lines;
  show(reader.read(max_rows, now).value(), lines);
  return lines;
}

TEST(Nexmark, RowsDependOnTheSeedAndNotOnTheBatchSize) {
  for (const char* kind : {"person", "auction", "bid"}) {
    const Columns columns = columns_of(kind);
    const Lines lines = generate(columns, {{"rows", "1000"}, {"seed", "1"}});
    EXPECT_GE(std::set(lines.begin(), lines.end()).size(), 20);
    EXPECT_EQ(generate(columns, {{"rows", "1000"}, {"seed", "1"}}, 1), lines);
    EXPECT_EQ(generate(columns, {{"rows", "1000"}, {"seed", "1"}}, 7), lines);
    EXPECT_NE(generate(columns, {{"rows", "1000"}, {"seed", "2"}}), lines);
  }
}

TEST(Nexmark, AColumnIsTheSameWhicheverOthersAreDeclaredOrNeeded) {
  for (const char* kind : {"person", "auction", "bid"}) {
    const Options options{{"rows", "200"}, {"kind", kind}};
    Lines joined;
    for (const InputColumn& column : columns_of(kind)) {
      const Lines alone = generate({column}, options);
      Columns one_needed = columns_of(kind);
      for (InputColumn& other : one_needed) other.needed = other.name == column.name;
      EXPECT_EQ(generate(one_needed, options), alone);
      joined.resize(alone.size());
      for (size_t i = 0; i < alone.size(); ++i) joined[i] += (joined[i].empty() ? "" : "|") + alone[i];
    }
    EXPECT_EQ(generate(columns_of(kind), options), joined);
  }
}

TEST(Nexmark, TheKindsShareOutAnyNumberOfEvents) {
  for (size_t events = 0; events <= 105; ++events) {
    std::multiset<std::string> seen;
    for (const char* kind : {"person", "auction", "bid"}) {
      const Lines times =
          generate({{"ts", kTime}}, {{"rows", std::to_string(events)}, {"kind", kind}, {"ts.step", "1 s"}});
      seen.insert(times.begin(), times.end());
    }
    std::multiset<std::string> expected;
    for (size_t i = 0; i < events; ++i)
      expected.insert(fmt::format("2020-01-01 00:{:02}:{:02}", i / 60, i % 60));
    EXPECT_EQ(seen, expected);
  }
}

TEST(Nexmark, PacedRowsComeWhenTheirEventsAreDue) {
  const auto source = times_source("auction", {{"rows", "53"}, {"rows_per_second", "10"}});
  EXPECT_TRUE(source->is_live() && source->is_finite());
  const auto reader = source->open({true});
  EXPECT_THAT(read(*reader, 100, 7'000'000), ElementsAre());
  EXPECT_EQ(reader->next_due(), 7'100'000);
  EXPECT_THAT(read(*reader, 100, 7'299'999), ElementsAre("2020-01-01 00:00:00.1", "2020-01-01 00:00:00.2"));
  EXPECT_THAT(read(*reader, 100, 0), ElementsAre());
  EXPECT_THAT(read(*reader, 100, 9'000'000), ElementsAre("2020-01-01 00:00:00.3"));
  EXPECT_EQ(reader->next_due(), 12'100'000);
  EXPECT_THAT(read(*reader, 100, 99'000'000), ElementsAre("2020-01-01 00:00:05.1", "2020-01-01 00:00:05.2"));
  EXPECT_FALSE(reader->read(100, 99'000'000));
}

TEST(Nexmark, EndlessStreamsKeepAbreastInEventTime) {
  const auto source = times_source("person", {{"ts.step", "1 ms"}});
  EXPECT_TRUE(source->is_live() && !source->is_finite());
  const auto people = source->open({true});
  const auto bids = times_source("bid", {{"ts.step", "1 ms"}})->open({true});
  for (int turn = 1; turn < 100; ++turn) {
    read(*people, 64, 0);
    read(*bids, 64, 0);
  }
  EXPECT_EQ(read(*people, 64, 0).back(), "2020-01-01 00:00:06.35");
  EXPECT_EQ(read(*bids, 64, 0).back(), "2020-01-01 00:00:06.399");
  // An empty batch would be taken for a pause.
  for (int turn = 0; turn < 3; ++turn) EXPECT_EQ(read(*people, 1, 0).size(), 1);
}

TEST(Nexmark, TimeBeyondTheCalendarIsAnError) {
  EXPECT_THAT(generate({{"ts", kTime}}, {{"rows", "100"}, {"kind", "bid"}, {"ts.step", "100000 years"}}),
              ElementsAre(StartsWith("stop: 22008")));
}

}  // namespace
}  // namespace weir
