#pragma once

#include <cstdint>
#include <span>

// Vector instructions are chosen at run time, so one build serves every processor of its family.
namespace weir {

enum class InstructionSet : uint8_t { Portable, Avx2, Avx512 };

// Those that this processor has, the fastest last.
std::span<const InstructionSet> instruction_sets();

#ifdef __x86_64__
#define WEIR_AVX2 gnu::target("avx2,bmi,bmi2,popcnt")
#define WEIR_AVX512 gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi,bmi2,popcnt")

template <class Loop>
[[WEIR_AVX2, gnu::flatten]] auto run_with_avx2(const Loop& loop) {
  return loop();
}

template <class Loop>
[[WEIR_AVX512, gnu::flatten]] auto run_with_avx512(const Loop& loop) {
  return loop();
}
#endif

// Runs plain C++ that the compiler has vectorised once for each set.
template <class Loop>
auto vectorised([[maybe_unused]] InstructionSet instructions, const Loop& loop) {
#ifdef __x86_64__
  if (instructions == InstructionSet::Avx512) return run_with_avx512(loop);
  if (instructions == InstructionSet::Avx2) return run_with_avx2(loop);
#endif
  return loop();
}

}  // namespace weir
