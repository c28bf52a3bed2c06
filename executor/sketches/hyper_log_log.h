#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

// HyperLogLog (Flajolet and others, 2007). A hash's first bits choose a register, which keeps the greatest
// *level* of its hashes. The level comes from the last bits, so two registers fold into one by their maximum.
namespace weir::hll {

inline constexpr int kLeastPrecision = 4;
inline constexpr int kDefaultPrecision = 14;
inline constexpr int kMostPrecision = 18;
inline constexpr int kLevelBits = 64 - kMostPrecision;
inline constexpr int kTopLevel = kLevelBits + 1;

inline uint8_t level_of(uint64_t hash) { return 1 + std::countr_zero(hash | uint64_t{1} << kLevelBits); }

// How many registers have each level.
using Levels = std::array<uint32_t, kTopLevel + 1>;

Levels levels_of(std::span<const uint8_t> registers);
int64_t estimate(const Levels& levels);

}  // namespace weir::hll
