#pragma once

#include <cstddef>
#include <utility>

#include "executor/state/state_table.h"

namespace weir {

// State that an operator keeps between batches. The operator saves it as StateTables.
class Synopsis {
 public:
  Synopsis() = default;
  Synopsis(const Synopsis&) = delete;
  Synopsis& operator=(const Synopsis&) = delete;
  virtual ~Synopsis() = default;

  // The memory that it holds. Takes constant time.
  virtual size_t bytes() const = 0;
};

// One integer, such as a counter or a time.
template <class T>
class ValueSynopsis final : public Synopsis {
 public:
  explicit ValueSynopsis(T initial) : value(initial) {}

  size_t bytes() const override { return sizeof value; }
  // Columns: the value, as a BIGINT. If several lanes were saved, the greatest of their values is restored.
  StateTable table(std::string role) {
    static_assert(sizeof(T) <= sizeof(int64_t));
    return {.role = std::move(role),
            .schema = {TypeId::BigInt},
            .save = [this](const auto& write) { write(row_of_integers({static_cast<int64_t>(value)})); },
            .restore =
                [this, is_first = true](const Rows& part) mutable {
                  const auto saved = static_cast<T>(
                      std::ranges::max(std::span(part.columns[0]->values<int64_t>(), part.count)));
                  value = std::exchange(is_first, false) ? saved : std::max(value, saved);
                }};
  }

  T value;
};

}  // namespace weir
