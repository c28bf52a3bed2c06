#pragma once

#include "tests/simulation/checks.h"

namespace weir::simulation {

// Random work for one writer. A step notes its number in the table `progress`, and one that was cut short can
// be run again: either it is a transaction block, or its writes are one transaction and its definitions do no
// harm twice.
struct Workload {
  struct Step {
    std::string script(size_t number) const;

    std::string sql;
    bool is_block = false;
    bool may_be_refused = false;
  };

  explicit Workload(Dice& dice);

  // What to run in place of a step that has been refused.
  static std::string refusal(size_t number, const SqlError& error);

  std::vector<Step> steps;
  // After so many, there is a view `followed`, which is never dropped.
  size_t opening_steps = 0;
  // What is compared at the end, with the steps of the views and streams.
  Lines readings;
  Lines destinations;
};

}  // namespace weir::simulation
