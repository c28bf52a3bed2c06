#include "planner/physical/stored_plan.h"

#include "common/encoding/tagged.h"
#include "planner/binder/shared_subplans.h"
#include "planner/planner.h"
#include "tests/unit/executor/plans.h"

namespace weir::plan {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

class StoredPlanTest : public PlanTest {
 protected:
  // SELECT * FROM t [RANGE 10] WHERE v / 2 > 1
  Node filtered_window() {
    Node window = Node::over(scan(ObjectKind::Stream, TypeId::Text, TypeId::Integer),
                             Window{.kind = Window::Kind::Range, .size = 10});
    return filter(std::move(window), {call(">", {call("/", {v, integer(2)}), integer(1)})});
  }
};

TEST_F(StoredPlanTest, KeepsItsOperatorsWhenAFunctionIsFoundNeverToFail) {
  const Node query = filtered_window();
  const Plan first = finished(query);
  Optimiser later = Optimiser::standard();
  later.can_fail = [](const Expr& /*expr*/) { return false; };
  ASSERT_THAT(lines_of(first), ElementsAre(StartsWith("4 Net"), StartsWith("3 Filter"),
                                           StartsWith("2 Window"), StartsWith("1 Scan")));
  ASSERT_THAT(lines_of(finished(query, later))[1], StartsWith("3 Window"));

  const Plan loaded = load_plan(stored_plan(first), functions);
  EXPECT_EQ(lines_of(loaded), lines_of(first));
  EXPECT_EQ(stored_plan(loaded), stored_plan(first));
}

TEST_F(StoredPlanTest, KeepsPropertiesThatWouldBeDerivedOtherwise) {
  Plan plan = finished(filtered_window());
  plan.root.properties.at_most_one_row = true;
  EXPECT_TRUE(load_plan(stored_plan(plan), functions).root.properties.at_most_one_row);
}

TEST_F(StoredPlanTest, RefusesEveryChangedByteAndEveryShorterLength) {
  const std::string stored = stored_plan(finished(filtered_window()));
  for (size_t at = 0; at < stored.size(); ++at) {
    std::string damaged = stored;
    damaged[at] ^= 1;
    for (const std::string& bytes : {damaged, stored.substr(0, at)})
      ASSERT_EQ(refusal_of([&] { load_plan(bytes, functions); }), "XX001: the stored plan is damaged");
  }
}

TEST_F(StoredPlanTest, NamesAFunctionThatThisBuildLacks) {
  const Signature lost{.name = "abs", .parameters = {TypeId::Text}, .result = TypeId::Text};
  Node rows = scan(ObjectKind::Table, TypeId::Text, TypeId::Integer);
  const Expr called{.kind = ExprKind::Call, .type = TypeId::Text, .function = &lost, .args = {k}};
  const std::string stored = stored_plan(finished(computed(std::move(rows), {called})));
  EXPECT_EQ(refusal_of([&] { load_plan(stored, functions); }),
            "42883: the stored plan calls abs(text), which this version of Weir does not have");
}

TEST_F(StoredPlanTest, ExpressionsKeepTheirConstantsAndZones) {
  const Node rows = scan(ObjectKind::Table, TypeId::Text, TypeId::Integer);
  RowExpressions expressions{.input = rows.columns, .exprs = {call("+", {v, integer(1)})}};
  expressions.exprs[0].zone = TimeZone::named("Asia/Tokyo");
  for (const Value& value : {Value::null(TypeId::Date), Value::boolean(true), Value::text("text"),
                             Value{TypeId::Numeric, Decimal(150, 2)}, Value{TypeId::Double, -0.0},
                             Value{TypeId::Interval, Interval{1, 2, 3}}})
    expressions.exprs.push_back(Expr::constant(value));
  const RowExpressions loaded = load_expressions(stored_expressions(expressions), functions);
  EXPECT_EQ(loaded.exprs, expressions.exprs);
  EXPECT_EQ(types_of(loaded.input), types_of(rows.columns));
  EXPECT_EQ(loaded.exprs[0].zone.value_or(TimeZone()).name(), "Asia/Tokyo");
}

TEST(StoredTimeZone, KeepsItsRulesForAllOfTime) {
  constexpr int64_t kHour = 3600 * kMicrosPerSecond;
  constexpr int64_t k400Years = 146'097 * kMicrosPerDay;
  constexpr int64_t kSummerOf2024Begins = 1'711'846'800 * kMicrosPerSecond;
  const auto berlin = decoded<TimeZone>(encoded(TimeZone::named("Europe/Berlin")));
  for (const int64_t cycles : {0, 1, 2, 300}) {
    const int64_t change = kSummerOf2024Begins + cycles * k400Years;
    EXPECT_EQ(berlin.to_local(change - 1), change - 1 + kHour);
    EXPECT_EQ(berlin.to_local(change), change + 2 * kHour);
    EXPECT_EQ(berlin.abbreviation(change), "CEST");
    EXPECT_EQ(berlin.to_utc(change + 2 * kHour), change);
  }
  EXPECT_EQ(berlin.abbreviation(-k400Years), "LMT");
}

TEST_F(StoredPlanTest, TwoUsesOfAWithQueryAreOneSubplanAndAreInlinedAsTheyWereBound) {
  std::vector<Node> uses = {filtered_window(), filtered_window(), filtered_window()};
  for (Node& use : uses) use.common_table = 1;
  uses[1].columns[0].name = "renamed";
  uses[2].inputs[0].as<Window>()->size = 11;
  const Node tree = union_all(uses);

  Node dag = share_subplans(tree);
  const auto subplan = [&](size_t use) { return dag.inputs[use].as<Shared>()->subplan; };
  EXPECT_EQ(subplan(0), subplan(1));
  EXPECT_NE(subplan(0), subplan(2));
  inline_subplans(dag);
  EXPECT_EQ(fingerprint_of(dag), fingerprint_of(tree));
}

}  // namespace
}  // namespace weir::plan
