#include "planner/physical/widen_inputs.h"

#include "executor/expressions/evaluator.h"
#include "tests/unit/executor/plans.h"

namespace weir::plan {
namespace {

using enum TypeId;
using testing::ElementsAre;
using testing::HasSubstr;

class WidenInputsTest : public PlanTest {
 protected:
  Plan widened(const Plan& plan, Type key, Type value, FailedRows failed = FailedRows::Unknown) {
    return widen_inputs(plan, {relation(plan.inputs[0].object->kind, key, value)}, functions, failed);
  }
  std::vector<Type> types_after(const Plan& plan, Type value, FailedRows failed = FailedRows::Unknown) {
    return weir::types_of(widened(plan, k.type, value, failed).schema());
  }
  std::string refusal_after(const Plan& plan, Type value, FailedRows failed = FailedRows::Unknown) {
    return refusal_of([&] { types_after(plan, value, failed); });
  }
  Node table(Type value = Integer) { return scan(ObjectKind::Table, TypeId::Text, value); }
  Node stream() { return scan(ObjectKind::Stream, TypeId::Text, Integer); }

  // The first result of the lowest Project, for a row in which v has this value.
  Value value_for(const Plan& plan, const Value& value) {
    const Node* node = &plan.root;
    while (!node->input().as<Scan>()) node = &node->input();
    const auto constant = [&](const Expr& part) {
      return part.kind == ExprKind::Column ? std::optional(Expr::constant(value)) : std::nullopt;
    };
    return functions.evaluate(substitute(node->exprs().back(), constant));
  }
};

TEST_F(WidenInputsTest, WiderIntegersAndTextsFlowThroughKeysAndAggregates) {
  Node rows = scan(ObjectKind::Table, Type(Varchar, 5), Integer);
  const Plan plan = finished(grouped(std::move(rows), {{"sum", v}, {"max", call("*", {v, integer(2)})}}));
  const Plan wider = widened(plan, TypeId::Text, BigInt);
  EXPECT_THAT(weir::types_of(wider.schema()), ElementsAre(TypeId::Text, BigInt, BigInt));
  EXPECT_THAT(wider.inputs[0].types(), ElementsAre(TypeId::Text, BigInt));
  EXPECT_EQ(lines_of(wider), lines_of(plan));
  EXPECT_EQ(value_for(wider, Value::bigint(5'000'000'000)).as<int64_t>(), 10'000'000'000);
}

TEST_F(WidenInputsTest, AParameterWithNoWiderFormRefusesOnlyLargeValues) {
  Node rows = table();
  const Plan wider = widened(finished(computed(std::move(rows), {call("chr", {v})})), k.type, BigInt);
  EXPECT_EQ(value_for(wider, Value::bigint(65)).as<std::string>(), "A");
  EXPECT_THAT(refusal_of([&] { value_for(wider, Value::bigint((int64_t{1} << 32) + 65)); }),
              HasSubstr("22003"));
}

TEST_F(WidenInputsTest, AValueThatWouldChangeIsRefusedOnlyIfItIsRemembered) {
  for (const auto& [name, type] : {std::pair{"<<", BigInt}, {"/", Double}}) {
    Node rows = table();
    EXPECT_THAT(refusal_after(finished(computed(std::move(rows), {call(name, {v, integer(2)})})), type),
                HasSubstr(fmt::format("2BP01: v {} 2 could give another value", name)));
  }
  Node rows = stream();
  const Plan wider =
      widened(finished(computed(std::move(rows), {call("/", {v, integer(2)})})), k.type, Double);
  EXPECT_EQ(value_for(wider, {Double, 3.0}).as<double>(), 1.5);
}

TEST_F(WidenInputsTest, ATypeThatIsStoredOtherwisePassesOnlyWhereNoStateHoldsIt) {
  Node rows = table();
  const Node filtered = filter(rows, {call(">", {v, integer(2)})});
  EXPECT_THAT(types_after(finished(filtered), Numeric), ElementsAre(TypeId::Text, Numeric));
  EXPECT_THAT(types_after(finished(grouped(filtered, {{"count", v}})), Numeric),
              ElementsAre(TypeId::Text, BigInt));
  EXPECT_EQ(refusal_after(finished(grouped(rows, {{"max", v}})), Numeric),
            "2BP01: its state holds \"v\" as integer, which is not stored as numeric is");
}

TEST_F(WidenInputsTest, ANumericMayGainDigitsButNotScale) {
  Node rows = table(Type(Numeric, 6, 2));
  const Plan plan = finished(grouped(std::move(rows), {{"sum", v}}));
  EXPECT_EQ(refusal_after(plan, Type(Numeric, 12, 2)), "");
  EXPECT_THAT(refusal_after(plan, Type(Numeric, 12, 4)), HasSubstr("2BP01"));
}

TEST_F(WidenInputsTest, RealsKeepTheirExtremesButNotTheirRoundedSums) {
  const Node rows = table(Real);
  EXPECT_THAT(types_after(finished(grouped(rows, {{"max", v}})), Double), ElementsAre(TypeId::Text, Double));
  EXPECT_THAT(refusal_after(finished(grouped(rows, {{"sum", v}})), Double),
              HasSubstr("2BP01: sum would not"));
}

TEST_F(WidenInputsTest, ARowThatOverflowedMustNotBeTakenBackAsIfItHadNot) {
  Node window = Node::over(stream(), Window{.kind = Window::Kind::Range, .size = 10});
  const Plan sliding = finished(grouped(std::move(window), {{"sum", call("*", {v, v})}}));
  EXPECT_THAT(refusal_after(sliding, BigInt), HasSubstr("2BP01: v * v may have overflowed"));
  EXPECT_EQ(refusal_after(sliding, BigInt, FailedRows::None), "");

  Node rows = table();
  const Plan of_table = finished(grouped(std::move(rows), {{"sum", call("*", {v, v})}}));
  EXPECT_THAT(refusal_after(of_table, BigInt, FailedRows::Some), HasSubstr("may have overflowed"));
}

TEST_F(WidenInputsTest, ASumThatStaysABigintIsNotDivided) {
  Node rows = table();
  const Node sums = grouped(std::move(rows), {{"sum", v}});
  const Plan plan = finished(computed(sums, {call("/", {Expr::of(sums.columns[1]), integer(2)})}));
  EXPECT_THAT(refusal_after(plan, BigInt), HasSubstr("2BP01: sum / 2 would"));
}

TEST_F(WidenInputsTest, ACastThatHadNoEffectIsNotForgotten) {
  Plan plan = finished(table(Type(Varchar, 5)));
  plan.omitted_casts = {v.type};
  EXPECT_THAT(refusal_after(plan, TypeId::Text),
              HasSubstr("2BP01: it casts a value to character varying(5)"));
}

TEST_F(WidenInputsTest, TheOtherSideOfAUnionIsCastByANewOperator) {
  const Node rows = table();
  const Plan plan = finished(union_all({computed(rows, {v}), computed(rows, {integer(1)})}));
  const Plan wider = widened(plan, k.type, BigInt);
  const Node& all = wider.root.input();
  EXPECT_EQ(all.id, plan.root.input().id);
  EXPECT_EQ(all.inputs[1].id, plan.root.id + 1);
  EXPECT_THAT(types_of(all.inputs[1].columns), ElementsAre(BigInt));
}

}  // namespace
}  // namespace weir::plan
