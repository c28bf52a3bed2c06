#pragma once

#include "executor/aggregates/accumulators.h"
#include "executor/functions/scalar_functions.h"
#include "executor/functions/table_functions.h"
#include "planner/logical/functions.h"

namespace weir {

// The executor's functions, as the planner sees them.
class FunctionLibrary final : public Functions {
 public:
  explicit FunctionLibrary(FunctionContext context) : context_(std::move(context)) {}

  Overloads scalar(const std::string& name) const override;
  Overloads aggregate(const std::string& name) const override;
  Overloads set_returning(const std::string& name) const override;
  std::vector<std::string> names() const override;
  bool can_cast(TypeId from, TypeId to) const override { return cast_exists(from, to); }
  bool can_merge(const Signature& aggregate) const override;
  void check_settings(const Signature& sketch, Type input, std::span<const Value> settings) const override;
  Value evaluate(const plan::Expr& expr) override;

 private:
  FunctionContext context_;
};

// The function that a plan names by a signature from the library.
const ScalarFunction& scalar_function_of(const Signature& signature);
const AggregateFunction& aggregate_function_of(const Signature& signature);
const TableFunction& table_function_of(const Signature& signature);

// A call of an aggregate, with no columns yet. `input` is the type of its first argument.
Accumulators::Call call_of(const Signature& aggregate, Type input, const std::vector<plan::Expr>& settings);

}  // namespace weir
