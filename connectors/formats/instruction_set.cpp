#include "connectors/formats/instruction_set.h"

#include <array>

namespace weir {

std::span<const InstructionSet> instruction_sets() {
  static constexpr std::array kAll{InstructionSet::Portable, InstructionSet::Avx2, InstructionSet::Avx512};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vbmi2")) return kAll;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return std::span(kAll).first(2);
#endif
  return std::span(kAll).first(1);
}

}  // namespace weir
