#pragma once

#include <cstdint>
#include <memory_resource>
#include <vector>

#include "common/types/scalars.h"
#include "executor/state/row_builder.h"

namespace weir {

// significand * 2^exponent: a double whose range has no practical bound.
struct ScaledDouble {
  double significand;
  int exponent;
};

// A sum of finite doubles, or of their products, that is never rounded: subtracting a value undoes adding
// it, and order does not matter. It is a binary fixed-point number that spans only the magnitudes it has
// met: four or five words for ordinary data, and under 70 for any.
class ExactSum {
 public:
  explicit ExactSum(std::pmr::memory_resource& memory) : words_(&memory) {}

  // `sign` is 1 or -1.
  void add(double value, int sign);
  void add_product(double a, double b, int sign);
  void merge(const ExactSum& other);

  // Correctly rounded. A significand other than 0 has a magnitude from 2^62 to 2^63.
  ScaledDouble rounded() const;
  // count * products - xs * ys, rounded once: the population covariance times count^2.
  static ScaledDouble spread(int64_t count, const ExactSum& xs, const ExactSum& ys, const ExactSum& products);

  // Two columns: a BIGINT exponent, and the BYTEA of a little-endian, signed integer that counts units of
  // 2^exponent. `restore` adds the saved number to this one.
  void save(RowBuilder& out) const;
  void restore(RowReader& in);

 private:
  class Magnitude;

  void add_bits(UInt128 bits, int exponent, bool negative);
  void cover(int first, int end);
  int end() const { return first_ + static_cast<int>(words_.size()); }

  // Two's complement, least significant first. Word i counts units of 2^(64 * (first_ + i)).
  std::pmr::vector<uint64_t> words_;
  int first_ = 0;
};

}  // namespace weir
