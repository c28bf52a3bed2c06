#pragma once

#include <cstddef>

#include "common/encoding/bytes.h"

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

// One plain value.
template <class T>
class ValueSynopsis final : public Synopsis {
 public:
  explicit ValueSynopsis(T initial) : value(initial) {}

  size_t bytes() const override { return sizeof value; }
  void save(ByteWriter& out) const override { out.put(value); }
  void restore(ByteReader& in) override { value = in.get<T>(); }

  T value;
};

}  // namespace weir
