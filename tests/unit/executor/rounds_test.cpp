#include "executor/operators/rounds.h"

#include <gtest/gtest.h>

#include "executor/scheduler/scheduler.h"

namespace weir {
namespace {

class RoundsTest : public testing::Test {
 protected:
  static void fill(Queue& queue) {
    for (Position position = 1; queue.has_room(); ++position) {
      const Step step = Step::progress(Arrival::logged(position), 0);
      Batch round = Batch::in_step({.count = 1}, share(Timeline{step}));
      round.boundary = Boundary::Round;
      queue.push(std::move(round));
    }
  }

  Scheduler scheduler{{}};
  FunctionTask task{scheduler, Placement::Host, [] { return 0; }};
  Queue left{task, task, 1};
  Queue right{task, task, 1};
  AlignedRounds rounds;
};

TEST_F(RoundsTest, ASlowOperatorLeavesItsBacklogInTheQueues) {
  fill(left);
  fill(right);
  EXPECT_EQ(rounds.take({&left, &right}).size(), 2);
  EXPECT_TRUE(left.pop());
  EXPECT_TRUE(right.pop());
}

TEST_F(RoundsTest, AnOperatorThatWaitsForOneInputDrainsTheOther) {
  fill(left);
  EXPECT_TRUE(rounds.take({&left, &right}).empty());
  EXPECT_FALSE(left.pop());
  fill(right);
  EXPECT_EQ(rounds.take({&left, &right}).size(), 2);
}

}  // namespace
}  // namespace weir
