#pragma once

#include <initializer_list>
#include <string_view>

#include "executor/aggregates/accumulator.h"

namespace weir {

// Collects the overloads that aggregate_functions() returns.
class AggregateRegistry {
 public:
  using Factory = std::unique_ptr<Accumulator> (*)();

  struct Method {
    Factory retracting;
    Factory adding = retracting;   // for when no row is ever taken back
    Factory sliding = retracting;  // for when a group's rows leave in the order in which they came
    bool can_fail = false;
    bool order_matters = false;
    bool keeps_values = false;
  };

  void add(std::string_view name, std::initializer_list<TypeId> parameters, TypeId result, Method method);

  void add(AggregateFunction function) { functions_.push_back(std::move(function)); }

  std::vector<AggregateFunction> take() && { return std::move(functions_); }

 private:
  std::vector<AggregateFunction> functions_;
};

void add_counts_and_sums(AggregateRegistry& registry);
void add_numeric_sums(AggregateRegistry& registry);
void add_float_moments(AggregateRegistry& registry);
void add_extremes(AggregateRegistry& registry);
void add_percentiles(AggregateRegistry& registry);
void add_sequences(AggregateRegistry& registry);
void add_sketches(AggregateRegistry& registry);

}  // namespace weir
