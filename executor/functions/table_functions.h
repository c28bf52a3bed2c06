#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/types/signature.h"
#include "executor/functions/kernel.h"

namespace weir {

// Gives the values of a set-returning function for one row of arguments after another, a part at a time.
class Expander {
 public:
  virtual ~Expander() = default;

  // Begins on one row of arguments, which stay alive until the next `start`. Throws SqlError if they are
  // invalid.
  virtual void start(std::span<const Column* const> args, size_t row) = 0;
  // Appends up to `most` values to `out`, and returns how many: fewer than `most` only at the end. Never
  // throws.
  virtual size_t next(size_t most, Column& out) = 0;
};

struct TableFunction {
  Signature signature;  // its result is the type of the one column
  std::function<std::unique_ptr<Expander>(const FunctionContext&)> make_expander;
  size_t strict_arguments = SIZE_MAX;  // a NULL among the first so many gives no rows, and no call of `start`
};

// Every overload of every set-returning function.
const std::vector<TableFunction>& table_functions();

}  // namespace weir
