#pragma once

#include <gmock/gmock.h>

#include "executor/expressions/function_library.h"
#include "planner/logical/type_rules.h"
#include "planner/physical/physical_plan.h"

namespace weir::plan {

// Makes plans over one input, whose columns are called k and v, with no parser or catalog.
class PlanTest : public testing::Test {
 protected:
  static std::shared_ptr<const RelationInfo> relation(ObjectKind kind, Type key, Type value) {
    return std::make_shared<const RelationInfo>(RelationInfo{
        .id = 1,
        .name = "t",
        .kind = kind,
        .columns = {{.name = "k", .type = key, .number = 1}, {.name = "v", .type = value, .number = 2}},
        .is_stream = kind == ObjectKind::Stream});
  }

  Node scan(ObjectKind kind, Type key, Type value) {
    input_ = relation(kind, key, value);
    const Columns scanned = {columns_.make(key, "k"), columns_.make(value, "v")};
    k = Expr::of(scanned[0]);
    v = Expr::of(scanned[1]);
    return Node::make(Scan{.ordinals = {0, 1}, .is_stream = input_->is_stream, .is_base = true}, {}, scanned);
  }

  static Expr integer(int64_t value) { return Expr::constant({TypeId::Integer, value}); }

  Expr call(const std::string& name, std::vector<Expr> args) const {
    std::vector<Type> types;
    std::ranges::transform(args, std::back_inserter(types), &Expr::type);
    const Signature* function = best_overload(functions.scalar(name), types);
    return {.kind = ExprKind::Call, .type = function->result, .function = function, .args = std::move(args)};
  }

  Node computed(Node rows, const std::vector<Expr>& exprs) {
    Columns results;
    for (const Expr& expr : exprs) results.push_back(columns_.column_for(expr));
    return project(std::move(rows), exprs, results);
  }

  // SELECT k, name(arg), ... GROUP BY k
  Node grouped(Node rows, const std::vector<std::pair<std::string, Expr>>& calls) {
    Aggregate aggregate{.keys = {k.id}};
    Columns results = {columns_.column_for(k)};
    for (const auto& [name, arg] : calls) {
      const Column column = columns_.column_for(arg);
      rows = extend(std::move(rows), {column}, {arg});
      aggregate.calls.push_back({best_overload(functions.aggregate(name), {&arg.type, 1}), {column.id}});
      results.push_back(columns_.make(aggregate.calls.back().function->result, name));
    }
    return Node::over(std::move(rows), std::move(aggregate), std::move(results));
  }

  Plan finished(const Node& root, const Optimiser& optimiser = Optimiser::standard()) const {
    LogicalPlan logical{.root = root, .result = root.columns, .inputs = {{input_}}, .columns = columns_};
    return physical_plan(optimise(std::move(logical), optimiser), optimiser.can_fail, functions);
  }

  // A line for each operator, from the top down, with its id.
  static std::vector<std::string> lines_of(const Plan& plan) {
    std::vector<std::string> lines;
    plan.root.any([&](const Node& node) {
      lines.push_back(fmt::format("{} {}", node.id, describe(node, plan)));
      return false;
    });
    return lines;
  }

  // "SQLSTATE: message", or "" if nothing is thrown.
  static std::string refusal_of(const std::function<void()>& action) {
    try {
      action();
    } catch (const SqlError& error) {
      return fmt::format("{}: {}", std::string_view(error.code), error.message);
    }
    return "";
  }

  FunctionLibrary functions{FunctionContext()};
  Expr k;
  Expr v;

 private:
  std::shared_ptr<const RelationInfo> input_;
  ColumnMaker columns_;
};

}  // namespace weir::plan
