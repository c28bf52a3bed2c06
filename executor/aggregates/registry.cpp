#include "executor/aggregates/registry.h"

namespace weir {

void AggregateRegistry::add(std::string_view name, std::initializer_list<TypeId> parameters, TypeId result,
                            Method method) {
  functions_.push_back({{.name = std::string(name),
                         .parameters = parameters,
                         .result = result,
                         .can_fail = method.can_fail,
                         .order_matters = method.order_matters,
                         .keeps_values = method.keeps_values},
                        [method](Retraction retraction) {
                          if (retraction == Retraction::None) return method.adding();
                          return retraction == Retraction::OldestFirst ? method.sliding()
                                                                       : method.retracting();
                        }});
}

const std::vector<AggregateFunction>& aggregate_functions() {
  static const std::vector<AggregateFunction> functions = [] {
    AggregateRegistry registry;
    add_counts_and_sums(registry);
    add_numeric_sums(registry);
    add_float_moments(registry);
    add_extremes(registry);
    add_percentiles(registry);
    add_sequences(registry);
    add_sketches(registry);
    return std::move(registry).take();
  }();
  return functions;
}

}  // namespace weir
