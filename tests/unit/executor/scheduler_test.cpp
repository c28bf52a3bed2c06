#include "executor/scheduler/scheduler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

namespace weir {
namespace {

const Policy& policy_named(std::string_view name) {
  return *std::ranges::find(policies(), name, &Policy::name);
}

// Each piece of work takes a microsecond on the scheduler's clock.
class Turns : public testing::Test {
 protected:
  std::unique_ptr<FunctionTask> start(char name, size_t pieces, size_t rows_each) {
    auto task =
        std::make_unique<FunctionTask>(scheduler_, Placement::AnyThread, [=, this]() mutable -> size_t {
          if (pieces == 0) return 0;
          --pieces;
          log_ += name;
          nanos_ += 1000;
          return rows_each;
        });
    task->wake();
    return task;
  }

  std::string run_all() {
    while (scheduler_.has_work()) scheduler_.run_quantum();
    return log_;
  }

  std::string log_;
  int64_t nanos_ = 0;
  Scheduler scheduler_{{.clock = [this] { return nanos_; }, .wake_host = [] {}}};
};

TEST_F(Turns, EachGroupGetsAQuantumOfRows) {
  scheduler_.tune({.quantum = {Quantum::Unit::Rows, 100}});
  const auto heavy = start('h', 4, 100);
  const auto light = start('l', 6, 25);
  EXPECT_EQ(run_all(), "hllllhllhh");
}

TEST_F(Turns, EachGroupGetsAQuantumOfTime) {
  scheduler_.tune({.quantum = {Quantum::Unit::Nanos, 2000}});
  const auto heavy = start('h', 4, 100);
  const auto light = start('l', 6, 25);
  EXPECT_EQ(run_all(), "hhllhhllll");
}

TEST_F(Turns, ATaskThatIsDestroyedWhileReadyDoesNotRun) {
  const auto kept = start('k', 1, 1);
  start('d', 1, 1);
  EXPECT_EQ(run_all(), "k");
}

TEST(Policies, ChainGivesAnOperatorCreditForTheFilterThatItFeeds) {
  const TaskProfile filter{.bytes_in = 1000, .bytes_out = 10, .busy_nanos = 100};
  const TaskProfile projection{.bytes_in = 1000, .bytes_out = 1000, .busy_nanos = 100, .consumer = &filter};
  const TaskProfile slow_filter{.bytes_in = 1000, .bytes_out = 500, .busy_nanos = 1000};
  const auto greedy = policy_named("greedy").urgency;
  const auto chain = policy_named("chain").urgency;
  EXPECT_LT(greedy(projection), greedy(slow_filter));
  EXPECT_GT(chain(projection), chain(slow_filter));
  EXPECT_GT(chain(filter), chain(projection));
}

TEST(Policies, FifoPrefersTheOperatorWithTheOldestRound) {
  const auto fifo = policy_named("fifo").urgency;
  EXPECT_GT(fifo({.rounds_done = 3}), fifo({.rounds_done = 4}));
}

}  // namespace
}  // namespace weir
