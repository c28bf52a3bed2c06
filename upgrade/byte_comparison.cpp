#include "upgrade/byte_comparison.h"

#include <algorithm>

#include "executor/state/value_order.h"
#include "planner/physical/partitioning.h"

namespace weir {
namespace {

// These have a method of their own for values with order keys. That for TEXT is the one that goes by bytes.
constexpr std::string_view kOwnMethods[] = {"=",
                                            "<>",
                                            "<",
                                            "<=",
                                            ">",
                                            ">=",
                                            "is_distinct_from",
                                            "greatest",
                                            "least",
                                            "min",
                                            "max",
                                            "any_value",
                                            "percentile_disc"};
// These go by the types of their arguments' columns, as do those whose names end in ANY.
constexpr std::string_view kByColumnType[] = {"sort_key",       "@>",      "<@",     "&&",
                                              "array_position", "arg_min", "arg_max"};

bool has_own_method(const Signature& function) {
  return std::ranges::count(kOwnMethods, function.name) > 0 && has_order_key(function.parameters[0]);
}

bool compares(const Signature& function) {
  return has_own_method(function) || std::ranges::count(kByColumnType, function.name) > 0 ||
         function.name.ends_with(" ANY");
}

// Each calls `visit` with parts of one node, which may be const or not.

void for_each_call(auto& node, const auto& visit) {
  auto* window = node.template as<plan::ClosingWindow>();
  auto* aggregate = window && window->aggregate ? &*window->aggregate : node.template as<plan::Aggregate>();
  if (aggregate) std::ranges::for_each(aggregate->calls, visit);
  if (auto* over = node.template as<plan::Over>())
    std::ranges::for_each(over->calls, visit, &plan::OverCall::call);
}

void for_each_pattern_value(auto& pattern, const auto& visit) {
  std::ranges::for_each(pattern.values, visit);
  for (auto& event : pattern.events) std::ranges::for_each(event.read_values, visit);
}

void for_each_expr(auto& node, const auto& visit) {
  std::ranges::for_each(node.exprs(), visit);
  auto* pattern = node.template as<plan::Pattern>();
  if (!pattern) return;
  for_each_pattern_value(*pattern, [&](auto& value) {
    std::ranges::for_each(value.args, visit);
    if (value.filter) visit(*value.filter);
  });
  for (auto& event : pattern->events) {
    std::ranges::for_each(event.own_tests, visit);
    std::ranges::for_each(event.other_tests, visit);
    std::ranges::for_each(event.comparisons, visit, &plan::Pattern::Comparison::own);
    std::ranges::for_each(event.comparisons, visit, &plan::Pattern::Comparison::earlier);
  }
}

plan::ColumnSet compared_columns(const plan::Node& node) {
  plan::ColumnSet columns;
  const auto add = [&](const std::vector<plan::ColumnId>& ids) { columns.insert(ids.begin(), ids.end()); };
  const auto add_order = [&](const auto* operation) {
    for (size_t k = 0; operation && k < operation->order.size(); ++k)
      columns.insert(operation->order[k].column);
  };
  if (!node.as<plan::Net>()) std::ranges::for_each(plan::independent_keys(node), add);
  add_order(node.as<plan::TopN>());
  add_order(node.as<plan::Over>());
  add_order(node.as<plan::Sort>());
  if (const auto* join = node.as<plan::Join>()) {
    for (const plan::JoinKey& key : join->keys) columns.insert(key.left);
  }
  if (const auto* window = node.as<plan::ClosingWindow>()) {
    add(window->partition);
    if (window->aggregate) add(window->aggregate->keys);
  }
  for_each_call(node, [&](const plan::AggregateCall& call) {
    if (call.function && (call.distinct || compares(*call.function))) add(call.args);
  });
  if (node.as<plan::Pattern>() || (node.as<plan::ToStream>() && node.input().properties.retracts)) {
    for (const plan::Node& input : node.inputs) columns.merge(plan::ids_of(input.columns));
  }
  return columns;
}

bool node_uses_order_keys(const plan::Node& node) {
  const auto has_keys = [](const plan::Expr& expr) { return has_order_key(expr.type); };
  bool uses = false;
  for_each_expr(node, [&](const plan::Expr& expr) {
    uses |= expr.any([&](const plan::Expr& part) {
      if (node.as<plan::Pattern>()) return has_keys(part);
      return part.function && compares(*part.function) && std::ranges::any_of(part.args, has_keys);
    });
  });
  const plan::ColumnSet compared = compared_columns(node);
  for (const plan::Node& input : node.inputs) {
    for (const plan::Column& column : input.columns)
      uses |= compared.contains(column.id) && has_order_key(column.type);
  }
  return uses;
}

class ByteComparer {
 public:
  explicit ByteComparer(const Functions& functions) : functions_(functions) {}

  void convert(plan::Node& node) const {
    for (plan::Node& input : node.inputs) convert(input);
    convert(node.columns);
    for_each_expr(node, [&](plan::Expr& expr) { convert(expr); });
    for_each_call(node, [&](plan::AggregateCall& call) { convert(call.function); });
    if (auto* pattern = node.as<plan::Pattern>()) {
      for_each_pattern_value(*pattern, [&](plan::Pattern::Value& value) { convert(value.function); });
      for (plan::Pattern::Event& event : pattern->events) convert(event.read_columns);
    }
  }

 private:
  static void convert(Type& type) {
    if (has_order_key(type)) type = compared_by_bytes(type);
  }

  static void convert(plan::Columns& columns) {
    for (plan::Column& column : columns) convert(column.type);
  }

  void convert(plan::Expr& expr) const {
    convert(expr.type);
    convert(expr.value.type);
    convert(expr.function);
    for (plan::Expr& arg : expr.args) convert(arg);
  }

  void convert(const Signature*& function) const {
    if (!function || !has_own_method(*function)) return;
    const Overloads aggregates = functions_.aggregate(function->name);
    const Overloads overloads = aggregates.empty() ? functions_.scalar(function->name) : aggregates;
    function = *std::ranges::find_if(overloads, [&](const Signature* other) {
      return other->parameters[0] == TypeId::Text && other->parameters.size() == function->parameters.size();
    });
  }

  const Functions& functions_;
};

}  // namespace

bool uses_order_keys(const plan::Plan& plan) { return plan.root.any(node_uses_order_keys); }

void compare_by_bytes(plan::Plan& plan, const Functions& functions) {
  plan.result_types = plan::types_of(plan.root.columns);
  ByteComparer(functions).convert(plan.root);
}

}  // namespace weir
