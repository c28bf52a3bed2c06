#pragma once

#include <cstdint>
#include <string_view>

#include "common/types/scalars.h"

namespace weir {

// A named series of random numbers that can be read at any place, so that a generated value depends
// neither on the size of a batch nor on which other columns are needed.
class RandomSequence {
 public:
  RandomSequence(int64_t seed, std::string_view name)
      : salt_(mix(static_cast<uint64_t>(seed) + kGoldenRatio)) {
    for (const char c : name) salt_ = mix(salt_ + static_cast<uint8_t>(c));
  }

  uint64_t bits(uint64_t place) const { return mix(salt_ + place * kGoldenRatio); }
  // At least 0, and less than 1.
  double fraction(uint64_t place) const { return static_cast<double>(bits(place) >> 11) * 0x1p-53; }
  // From 0 to span - 1, where span is at most 2^64.
  uint64_t below(uint64_t place, UInt128 span) const {
    return static_cast<uint64_t>(bits(place) * span >> 64);
  }

  static constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

  // The finaliser of SplitMix64.
  static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

 private:
  uint64_t salt_;
};

}  // namespace weir
