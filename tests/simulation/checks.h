#pragma once

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/strings.h"

// What every part of the simulation uses.
namespace weir::simulation {

using Lines = std::vector<std::string>;
// How often each thing has happened, which shows that the seeds reach what they are meant to test.
using Counts = std::map<std::string, size_t>;

// Draw at most once among a call's arguments, since compilers evaluate those in different orders.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  uint64_t seed() { return random_(); }
  size_t below(size_t limit) { return random_() % limit; }
  bool one_in(size_t chances) { return below(chances) == 0; }
  std::string pick(const Lines& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 random_;
};

inline void expect(bool is_so, std::string_view complaint) {
  if (!is_so) throw std::runtime_error(std::string(complaint));
}

inline void expect_same(const Lines& wanted, const Lines& got, std::string_view what) {
  const auto [a, b] = std::ranges::mismatch(wanted, got);
  if (a == wanted.end() && b == got.end()) return;
  expect(false, fmt::format("{} gives {} in place of {}", what, b == got.end() ? "no more" : *b,
                            a == wanted.end() ? "no more" : *a));
}

inline Lines sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

inline std::string first_field(const std::string& line) { return line.substr(0, line.find(',')); }

}  // namespace weir::simulation
