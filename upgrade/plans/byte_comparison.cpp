#include "upgrade/plans/byte_comparison.h"

#include <algorithm>
#include <map>
#include <set>

#include "executor/state/value_order.h"
#include "planner/physical/partitioning.h"
#include "upgrade/plans/node_parts.h"

namespace weir::format1 {
namespace {

// These have an overload for values with order keys. The one for TEXT goes by bytes.
constexpr std::string_view kOverloaded[] = {"=",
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

bool is_overloaded(const Signature& function) { return std::ranges::count(kOverloaded, function.name) > 0; }

bool compares(const Signature& function) {
  return is_overloaded(function) || std::ranges::count(kByColumnType, function.name) > 0 ||
         function.name.ends_with(" ANY");
}

bool compares_order_keys(const plan::Expr& expr) {
  if (!expr.function || !compares(*expr.function)) return false;
  // Containment of JSONB has always looked into its values.
  const bool is_containment = expr.function->name == "@>" || expr.function->name == "<@";
  return std::ranges::any_of(expr.args, [&](const plan::Expr& arg) {
    return has_order_key(arg.type) && (!is_containment || arg.type.is_array());
  });
}

const Signature* text_overload(const Signature& function, Overloads overloads) {
  return *std::ranges::find_if(overloads, [&](const Signature* other) {
    return other->parameters[0] == TypeId::Text && other->parameters.size() == function.parameters.size();
  });
}

bool use_text_overloads(plan::Expr& expr, const Functions& functions) {
  if (compares_order_keys(expr)) {
    if (!is_overloaded(*expr.function)) return false;
    expr.function = text_overload(*expr.function, functions.scalar(expr.function->name));
  }
  return std::ranges::all_of(expr.args, [&](plan::Expr& arg) { return use_text_overloads(arg, functions); });
}

// For each type: the order keys of its distinct values, in the order of the values' bytes.
std::vector<std::vector<std::string>> order_keys_by_bytes(const std::vector<ColumnPtr>& columns) {
  std::map<TypeId, std::set<std::string_view>> values;
  for (const ColumnPtr& column : columns) {
    if (!has_order_key(column->type())) continue;
    for (size_t row = 0; row < column->size(); ++row) {
      if (!column->is_null(row)) values[column->type().id].insert(column->values<Text>()[row].view());
    }
  }
  std::vector<std::vector<std::string>> all;
  for (const auto& [type, distinct] : values) {
    std::vector<std::string>& keys = all.emplace_back();
    for (const std::string_view value : distinct) append_order_key(value, type, keys.emplace_back());
  }
  return all;
}

}  // namespace

bool has_changed_expressions(const plan::Node& node) {
  return std::ranges::any_of(node.exprs(),
                             [](const plan::Expr& expr) { return expr.any(compares_order_keys); });
}

std::optional<plan::Node> comparing_by_bytes(plan::Node node, const Functions& functions) {
  ComparedColumns compared = compared_columns(node);
  plan::ColumnSet& as_text = compared.grouped;
  as_text.merge(compared.sorted);
  const auto retype = [&](plan::Columns& columns) {
    for (plan::Column& column : columns) {
      if (as_text.contains(column.id)) column.type = TypeId::Text;
    }
  };
  retype(node.columns);
  for (plan::Node& input : node.inputs) retype(input.columns);
  for_each_call(node, [&](plan::AggregateCall& call) {
    if (is_overloaded(*call.function) && has_order_key(call.function->parameters[0]))
      call.function = text_overload(*call.function, functions.aggregate(call.function->name));
  });
  for (plan::Expr& expr : node.exprs()) {
    if (expr.reads_any(as_text) || !use_text_overloads(expr, functions)) return std::nullopt;
  }
  return node;
}

ComparedColumns compared_columns(const plan::Node& node) {
  ComparedColumns compared;
  const auto group_by = [&](const std::vector<plan::ColumnId>& ids) {
    compared.grouped.insert(ids.begin(), ids.end());
  };
  const auto sort_by = [&](const auto* operation) {
    for (size_t k = 0; operation && k < operation->order.size(); ++k)
      compared.sorted.insert(operation->order[k].column);
  };
  if (!node.as<plan::Net>()) std::ranges::for_each(plan::independent_keys(node), group_by);
  sort_by(node.as<plan::TopN>());
  sort_by(node.as<plan::Over>());
  if (const auto* join = node.as<plan::Join>()) {
    for (const plan::JoinKey& key : join->keys) group_by({key.left, key.right});
  }
  if (const auto* window = node.as<plan::ClosingWindow>()) group_by(window->partition);
  if (const auto* aggregate = aggregate_of(node)) group_by(aggregate->keys);
  for_each_call(node, [&](const plan::AggregateCall& call) {
    if (call.distinct) group_by(call.args);
    if (compares(*call.function)) compared.sorted.insert(call.args.begin(), call.args.end());
  });

  plan::ColumnSet keyed;
  for (const plan::Node& input : node.inputs) {
    for (const plan::Column& column : input.columns) {
      if (has_order_key(column.type)) keyed.insert(column.id);
    }
  }
  for (plan::ColumnSet* columns : {&compared.grouped, &compared.sorted})
    std::erase_if(*columns, [&](plan::ColumnId column) { return !keyed.contains(column); });
  return compared;
}

bool have_become_equal(const std::vector<ColumnPtr>& columns) {
  for (std::vector<std::string>& keys : order_keys_by_bytes(columns)) {
    std::ranges::sort(keys);
    if (std::ranges::adjacent_find(keys) != keys.end()) return true;
  }
  return false;
}

bool have_changed_order(const std::vector<ColumnPtr>& columns) {
  return std::ranges::any_of(order_keys_by_bytes(columns), [](const std::vector<std::string>& keys) {
    return std::ranges::adjacent_find(keys, std::greater_equal()) != keys.end();
  });
}

}  // namespace weir::format1
