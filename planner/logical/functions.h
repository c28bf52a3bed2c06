#pragma once

#include <span>
#include <string>
#include <vector>

#include "planner/logical/expression.h"

namespace weir {

using Overloads = std::span<const Signature* const>;

// What the planner needs of the executor's functions.
class Functions {
 public:
  virtual ~Functions() = default;

  virtual Overloads scalar(const std::string& name) const = 0;
  virtual Overloads aggregate(const std::string& name) const = 0;
  virtual Overloads set_returning(const std::string& name) const = 0;
  virtual std::vector<std::string> names() const = 0;
  virtual bool can_cast(TypeId from, TypeId to) const = 0;
  // Whether two states of the aggregate can be made one, where no row is ever taken back.
  virtual bool can_merge(const Signature& aggregate) const = 0;
  // Throws if a sketch of such values cannot have these settings.
  virtual void check_settings(const Signature& sketch, Type input, std::span<const Value> settings) const = 0;
  // The value of an expression that reads no column. Throws what a row would raise.
  virtual Value evaluate(const plan::Expr& expr) = 0;
};

}  // namespace weir
