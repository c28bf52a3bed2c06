#pragma once

#include <string>
#include <vector>

#include "tests/simulation/disk.h"

namespace weir::simulation {

// Random work. A step's last statement notes its number in the table `progress`, and a step that was cut
// short can be run again: its writes are one transaction, and its definitions do no harm twice.
struct Workload {
  explicit Workload(Random& random);

  std::vector<std::string> steps;
  // After so many, there is a view `followed`, which is never dropped.
  size_t opening_steps = 0;
  // What is compared at the end.
  std::vector<std::string> readings;
};

}  // namespace weir::simulation
