#include "executor/expressions/function_library.h"

#include <algorithm>
#include <unordered_map>

#include "executor/expressions/evaluator.h"
#include "executor/sketches/methods.h"

namespace weir {
namespace {

using Index = std::unordered_map<std::string, std::vector<const Signature*>>;

template <class Function>
Index index_by_name(const std::vector<Function>& functions) {
  Index index;
  for (const Function& function : functions) index[function.signature.name].push_back(&function.signature);
  return index;
}

Overloads look_up(const Index& index, const std::string& name) {
  const auto found = index.find(name);
  return found == index.end() ? Overloads() : found->second;
}

template <class Function>
const Function& owner_of(const std::vector<Function>& functions, const Signature& signature) {
  const auto found = std::ranges::find(functions, &signature, [](const Function& f) { return &f.signature; });
  WEIR_ASSERT(found != functions.end());
  return *found;
}

}  // namespace

Overloads FunctionLibrary::scalar(const std::string& name) const {
  static const Index index = index_by_name(scalar_functions());
  return look_up(index, name);
}

Overloads FunctionLibrary::aggregate(const std::string& name) const {
  static const Index index = index_by_name(aggregate_functions());
  return look_up(index, name);
}

Overloads FunctionLibrary::set_returning(const std::string& name) const {
  static const Index index = index_by_name(table_functions());
  return look_up(index, name);
}

std::vector<std::string> FunctionLibrary::names() const {
  std::vector<std::string> names;
  for (const AggregateFunction& function : aggregate_functions()) names.push_back(function.signature.name);
  for (const ScalarFunction& function : scalar_functions()) names.push_back(function.signature.name);
  for (const TableFunction& function : table_functions()) names.push_back(function.signature.name);
  return names;
}

bool FunctionLibrary::can_merge(const Signature& aggregate) const {
  if (aggregate.sketching != Sketching::None) return aggregate.sketching == Sketching::Merges;
  return aggregate_function_of(aggregate).make_accumulator(Retraction::None)->can_merge();
}

void FunctionLibrary::check_settings(const Signature& sketch, Type input,
                                     std::span<const Value> settings) const {
  aggregate_function_of(sketch).make_sketch_spec({input, settings});
}

Value FunctionLibrary::evaluate(const plan::Expr& expr) {
  if (expr.kind == plan::ExprKind::Constant) return expr.value;
  return evaluate_or_throw(expr, {}, Rows{.count = 1}, context_)->get(0);
}

const ScalarFunction& scalar_function_of(const Signature& signature) {
  return owner_of(scalar_functions(), signature);
}

const AggregateFunction& aggregate_function_of(const Signature& signature) {
  return owner_of(aggregate_functions(), signature);
}

const TableFunction& table_function_of(const Signature& signature) {
  return owner_of(table_functions(), signature);
}

Accumulators::Call call_of(const Signature& aggregate, Type input, const std::vector<plan::Expr>& settings) {
  Accumulators::Call call{.function = &aggregate_function_of(aggregate), .result = aggregate.result};
  if (aggregate.sketching == Sketching::None) return call;
  std::vector<Value> values;
  std::ranges::transform(settings, std::back_inserter(values), &plan::Expr::value);
  call.sketch = std::make_shared<const SketchSpec>(call.function->make_sketch_spec({input, values}));
  return call;
}

}  // namespace weir
