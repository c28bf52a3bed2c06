// Runs the whole engine on one thread from a seed, with a clock, a disk and connectors of its own, through
// crashes, power cuts, failed syncs and a full disk. One seed in four makes a serial run, and the others a
// concurrent run, which costs less; runs.h says what each checks.
//
//   simulation FIRST_SEED LAST_SEED [log | checkpoint | created | history | folder]
//
// The last word takes out those syncs, after which some seed should fail. With the environment variable
// WEIR_TRACE, it prints each script, error and crash.

#include <cstdio>

#include "tests/simulation/runs.h"

int main(int argc, char** argv) {
  using namespace weir::simulation;
  const Lines words(argv + 1, argv + argc);
  if (words.size() < 2 || words.size() > 3) {
    fmt::print(stderr, "usage: simulation FIRST_SEED LAST_SEED [SYNCS_TO_TAKE_OUT]\n");
    return 2;
  }
  Counts counts;
  for (uint64_t seed = std::stoull(words[0]); seed <= std::stoull(words[1]); ++seed) {
    Dice dice(seed);
    const auto disk = std::make_shared<Disk>(dice.seed());
    if (words.size() > 2) disk->ignored_syncs = words[2];
    try {
      (seed % 4 == 1 ? check_serial_run : check_concurrent_run)(dice.seed(), disk, counts);
    } catch (const std::exception& error) {
      fmt::print("seed {} fails: {}\n", seed, error.what());
      return 1;
    }
  }
  for (const auto& [what, count] : counts) fmt::print("{:>9} {}\n", count, what);
  fmt::print("seeds {} to {} pass\n", words[0], words[1]);
}
