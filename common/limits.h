#pragma once

#include <cstddef>
#include <cstdint>

// Past one of these, a statement or row is refused with an error of class 54.
namespace weir::limits {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;
inline constexpr size_t kGiB = 1024 * kMiB;

inline constexpr size_t kMessageBytes = 256 * kMiB;
inline constexpr size_t kValueBytes = 64 * kMiB;  // also one row of a file
inline constexpr size_t kSketchBytes = kValueBytes;
inline constexpr size_t kNesting = 1000;
inline constexpr size_t kStatementTokens = 2'000'000;  // the parse tree takes several hundred bytes for each
inline constexpr size_t kRepeatedNodes = 250'000;  // what shorthands such as BETWEEN may add to a statement
inline constexpr size_t kPlanParts = 500'000;
inline constexpr size_t kColumns = 1600;
inline constexpr int64_t kOverlappingWindows = 100'000;  // windows that one row is in
inline constexpr int64_t kFilledWindows = 10'000'000;    // empty windows that FILL emits when time jumps
inline constexpr size_t kPatternEvents = 64;
inline constexpr size_t kPartialMatches = 1'000'000;  // for one key
inline constexpr size_t kTransactionBytes = 1024 * kMiB;
inline constexpr size_t kSubscriberBytes = 32 * kMiB;
inline constexpr size_t kRejectedRows = 100'000;
inline constexpr size_t kRejectedRawBytes = 4 * kKiB;

}  // namespace weir::limits
