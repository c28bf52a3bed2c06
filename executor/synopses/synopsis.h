#pragma once

#include <cstddef>

#include "common/bytes.h"

namespace weir {

// State that an operator keeps between batches.
class Synopsis {
 public:
  Synopsis() = default;
  Synopsis(const Synopsis&) = delete;
  Synopsis& operator=(const Synopsis&) = delete;
  virtual ~Synopsis() = default;

  // The memory that it holds. Takes constant time.
  virtual size_t bytes() const = 0;
  // Called between rounds.
  virtual void save(ByteWriter& out) const = 0;
  // Called on a new synopsis, made with the same arguments as the one that was saved.
  virtual void restore(ByteReader& in) = 0;
};

}  // namespace weir
