#pragma once

#include <vector>

#include "common/columns/batch.h"
#include "executor/input/waiting_rows.h"
#include "planner/logical/plan.h"

namespace weir {

// Makes the steps of an ordered query.
//
// Emits: the rows of all its streams in (time, arrival) order, each as soon as the watermark has reached
//        its time. Changes to relations pass at once. So does a round that needs no waiting, uncopied.
// Keeps: the rows that the watermark has not reached.
// Late:  its input holds no late rows.
class Sequencer {
 public:
  explicit Sequencer(const std::vector<plan::Input>& inputs);

  // The batches are on one timeline, before and after. `watermark` is that of the round before.
  void order(std::vector<Batch>& inputs, Time watermark);

  // The time of the earliest waiting row.
  Time next_due() const { return waiting_.empty() ? kEndOfTime : waiting_.earliest().time; }
  Synopsis& synopsis() { return waiting_; }
  // A table for the waiting rows of each stream.
  StateTables tables();

 private:
  struct Round;

  bool needs_no_waiting(const Timeline& timeline) const;
  StepIndex order_usual_steps(Round& round, StepIndex step);
  void hold_rows_of(Round& round, StepIndex step);
  void order_cause(Round& round, StepIndex first, StepIndex end);
  void release_step(Round& round, Arrival cause);

  std::vector<size_t> streams_;
  std::vector<size_t> relations_;
  WaitingRows waiting_;
};

}  // namespace weir
