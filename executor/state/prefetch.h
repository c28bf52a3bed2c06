#pragma once

#include <cstddef>

namespace weir {

// Asks for the cache lines of a few small values.
template <class T>
inline void prefetch(const T* values, size_t count = 1) {
  constexpr size_t kLineBytes = 64;
  const auto* bytes = reinterpret_cast<const char*>(values);
  for (size_t at = 0; at < count * sizeof(T); at += kLineBytes) __builtin_prefetch(bytes + at);
  if (count > 0) __builtin_prefetch(bytes + count * sizeof(T) - 1);
  // Or g++ finds that a function which only prefetches does nothing, and drops its calls.
  asm volatile("");
}

}  // namespace weir
