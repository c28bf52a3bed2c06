#include "executor/expressions/evaluator.h"

#include <algorithm>

#include "executor/expressions/function_library.h"

namespace weir {

// The rows of a batch that a node is asked about.
struct RowScope {
  size_t count() const { return selection ? selection->size() : batch.size(); }
  RowIndex batch_row(size_t i) const { return selection ? (*selection)[i] : static_cast<RowIndex>(i); }

  const Batch& batch;
  const Selection* selection;  // null for all
  RowErrors& errors;
};

class Evaluator::Node {
 public:
  virtual ~Node() = default;

  // A value for each row of the scope, and perhaps more after them.
  virtual ColumnPtr evaluate(const RowScope& scope) = 0;

  // The same for some of the scope's rows.
  ColumnPtr evaluate_part(const RowScope& scope, const Selection& part) {
    if (part.size() == scope.count()) return evaluate(scope);
    Selection rows(part.size());
    for (size_t i = 0; i < part.size(); ++i) rows[i] = scope.batch_row(part[i]);
    return evaluate({scope.batch, &rows, scope.errors});
  }
};

namespace {

using plan::ExprKind;
using Node = Evaluator::Node;
using Nodes = std::vector<std::unique_ptr<Node>>;

class ColumnNode final : public Node {
 public:
  explicit ColumnNode(size_t index) : index_(index) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    const ColumnPtr& column = scope.batch.rows.columns[index_];
    return scope.selection ? share(gather(*column, *scope.selection)) : column;
  }

 private:
  size_t index_;
};

class ConstantNode final : public Node {
 public:
  explicit ConstantNode(Value value) : value_(std::move(value)) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    if (!column_ || column_->size() < scope.count()) column_ = share(Column::repeated(value_, scope.count()));
    return column_;
  }

 private:
  Value value_;
  ColumnPtr column_;
};

class StepTimeNode final : public Node {
 public:
  explicit StepTimeNode(Type type) : type_(type) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    Column times(type_, scope.count());
    for (size_t i = 0; i < times.size(); ++i) {
      const Time time = (*scope.batch.timeline)[scope.batch.step_of(scope.batch_row(i))].time;
      times.values<int64_t>()[i] = time;
      if (time == kNoTime) times.set_null(i);
    }
    return share(std::move(times));
  }

 private:
  Type type_;
};

class StepRowNode final : public Node {
 public:
  ColumnPtr evaluate(const RowScope& scope) override {
    Column rows(TypeId::BigInt, scope.count());
    for (size_t i = 0; i < rows.size(); ++i) {
      const Step& step = (*scope.batch.timeline)[scope.batch.step_of(scope.batch_row(i))];
      rows.values<int64_t>()[i] =
          static_cast<int64_t>(step.changes_tables() ? step.cause.position : Position{step.row});
    }
    return share(std::move(rows));
  }
};

class CallNode final : public Node {
 public:
  CallNode(Kernel kernel, Type type, Nodes args, bool errors_are_null = false)
      : kernel_(std::move(kernel)), type_(type), args_(std::move(args)), errors_are_null_(errors_are_null) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    std::vector<ColumnPtr> held;
    std::vector<const Column*> args;
    for (const auto& arg : args_) args.push_back(held.emplace_back(arg->evaluate(scope)).get());
    Column result(type_, scope.count());
    RowErrors errors;
    kernel_({args, scope.count(), result, errors});
    if (!errors_are_null_) {
      for (RowError& failed : errors)
        scope.errors.push_back({scope.batch_row(failed.row), std::move(failed.error)});
    }
    return share(std::move(result));
  }

 private:
  Kernel kernel_;
  Type type_;
  Nodes args_;
  bool errors_are_null_;
};

// AND, or with `decisive` true, OR: one operand with that value settles the result.
class LogicNode final : public Node {
 public:
  LogicNode(bool decisive, Nodes operands, std::vector<bool> can_fail)
      : decisive_(decisive), operands_(std::move(operands)), can_fail_(std::move(can_fail)) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    const size_t count = scope.count();
    std::vector<uint8_t> verdicts(count, 0);
    for (size_t k = 0; k < operands_.size(); ++k) {
      if (k > 0 && can_fail_[k]) {
        ask_about_open_rows(*operands_[k], scope, verdicts);
      } else {
        ask_about_all(*operands_[k]->evaluate(scope), verdicts);
      }
    }
    Column result(TypeId::Boolean, count);
    bool* values = result.values<bool>();
    for (size_t i = 0; i < count; ++i) {
      values[i] = (verdicts[i] >= kSettled) == decisive_;
      if (verdicts[i] == kUnknown) result.set_null(i);
    }
    return share(std::move(result));
  }

 private:
  static constexpr uint8_t kUnknown = 1;
  static constexpr uint8_t kSettled = 2;

  uint8_t verdict(const Column& operand, size_t i) const {
    if (operand.is_null(i)) return kUnknown;
    return operand.values<bool>()[i] == decisive_ ? kSettled : 0;
  }

  void ask_about_all(const Column& operand, std::span<uint8_t> verdicts) const {
    if (operand.nulls()) {
      for (size_t i = 0; i < verdicts.size(); ++i) verdicts[i] |= verdict(operand, i);
      return;
    }
    const uint8_t* values = operand.values<uint8_t>();
    const uint8_t flip = decisive_ ? 0 : 1;
    for (size_t i = 0; i < verdicts.size(); ++i) verdicts[i] |= (values[i] ^ flip) * kSettled;
  }

  void ask_about_open_rows(Node& operand, const RowScope& scope, std::span<uint8_t> verdicts) const {
    Selection open;
    for (size_t i = 0; i < verdicts.size(); ++i) {
      if (verdicts[i] < kSettled) open.push_back(i);
    }
    const ColumnPtr answers = operand.evaluate_part(scope, open);
    for (size_t i = 0; i < open.size(); ++i) verdicts[open[i]] |= verdict(*answers, i);
  }

  bool decisive_;
  Nodes operands_;
  std::vector<bool> can_fail_;
};

class CaseNode final : public Node {
 public:
  CaseNode(Type type, Nodes args) : type_(type), args_(std::move(args)) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    Column result(type_, scope.count());
    Selection open = row_range(0, scope.count());
    for (size_t k = 0; k + 1 < args_.size() && !open.empty(); k += 2) {
      const ColumnPtr condition = args_[k]->evaluate_part(scope, open);
      Selection taken;
      Selection rest;
      for (size_t i = 0; i < open.size(); ++i)
        (condition->values<bool>()[i] ? taken : rest).push_back(open[i]);
      scatter(*args_[k + 1]->evaluate_part(scope, taken), taken, result);
      open = std::move(rest);
    }
    scatter(*args_.back()->evaluate_part(scope, open), open, result);
    return share(std::move(result));
  }

 private:
  Type type_;
  Nodes args_;
};

class CoalesceNode final : public Node {
 public:
  CoalesceNode(Type type, Nodes args) : type_(type), args_(std::move(args)) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    Column result(type_, scope.count());
    Selection open = row_range(0, scope.count());
    for (size_t k = 0; k < args_.size() && !open.empty(); ++k) {
      const ColumnPtr values = args_[k]->evaluate_part(scope, open);
      Selection present;
      Selection taken;
      Selection rest;
      for (size_t i = 0; i < open.size(); ++i) {
        if (!values->is_null(i)) present.push_back(i);
        (values->is_null(i) ? rest : taken).push_back(open[i]);
      }
      scatter(gather(*values, present), taken, result);
      open = std::move(rest);
    }
    for (const RowIndex row : open) result.set_null(row);
    return share(std::move(result));
  }

 private:
  Type type_;
  Nodes args_;
};

std::unique_ptr<Node> compile(const plan::Expr& expr, const plan::Columns& input, FunctionContext& context) {
  Nodes args;
  for (const plan::Expr& arg : expr.args) args.push_back(compile(arg, input, context));
  switch (expr.kind) {
    case ExprKind::Column: return std::make_unique<ColumnNode>(plan::index_of(input, expr.id));
    case ExprKind::Constant: return std::make_unique<ConstantNode>(expr.value);
    case ExprKind::StepRow: return std::make_unique<StepRowNode>();
    case ExprKind::StepTime: return std::make_unique<StepTimeNode>(expr.type);
    case ExprKind::Call:
      ++context.random_seed;
      return std::make_unique<CallNode>(scalar_function_of(*expr.function).make_kernel(context), expr.type,
                                        std::move(args));
    case ExprKind::Cast:
    case ExprKind::ImplicitCast:
    case ExprKind::TryCast:
      return std::make_unique<CallNode>(
          make_cast(expr.args[0].type, expr.type, expr.kind != ExprKind::ImplicitCast, context), expr.type,
          std::move(args), expr.kind == ExprKind::TryCast);
    case ExprKind::And:
    case ExprKind::Or: {
      std::vector<bool> can_fail;
      for (const plan::Expr& arg : expr.args) can_fail.push_back(arg.can_fail());
      return std::make_unique<LogicNode>(expr.kind == ExprKind::Or, std::move(args), std::move(can_fail));
    }
    case ExprKind::Case: return std::make_unique<CaseNode>(expr.type, std::move(args));
    case ExprKind::Coalesce: return std::make_unique<CoalesceNode>(expr.type, std::move(args));
    case ExprKind::Parameter:
    case ExprKind::Outer: break;
  }
  WEIR_UNREACHABLE();
}

}  // namespace

Evaluator::Evaluator(const plan::Expr& expr, const plan::Columns& input, FunctionContext& context)
    : root_(compile(expr, input, context)) {}
Evaluator::Evaluator(Evaluator&& other) noexcept = default;
Evaluator::~Evaluator() = default;

ColumnPtr Evaluator::evaluate(const Batch& batch, RowErrors& errors) {
  ColumnPtr result = root_->evaluate({batch, nullptr, errors});
  if (result->size() == batch.size()) return result;
  return Rows{{result}, result->size()}.slice(0, batch.size()).columns[0];
}

Selection Evaluator::select(const Batch& batch, RowErrors& errors) {
  // A NULL's slot holds false.
  const ColumnPtr verdicts = root_->evaluate({batch, nullptr, errors});
  const bool* is_true = verdicts->values<bool>();
  Selection rows = rows_without(errors, batch.size());
  size_t kept = 0;
  for (const RowIndex row : rows) {
    rows[kept] = row;
    kept += static_cast<size_t>(is_true[row]);
  }
  rows.resize(kept);
  return rows;
}

ColumnPtr evaluate_or_throw(const plan::Expr& expr, const plan::Columns& input, const Rows& rows,
                            FunctionContext& context) {
  RowErrors errors;
  ColumnPtr result = Evaluator(expr, input, context).evaluate(Batch{.rows = rows}, errors);
  if (!errors.empty()) throw std::move(errors.front().error);
  return result;
}

Selection rows_without(const RowErrors& errors, size_t count) {
  Selection rows = row_range(0, count);
  if (errors.empty()) return rows;
  for (const RowError& failed : errors) rows[failed.row] = kNoRow;
  std::erase(rows, kNoRow);
  return rows;
}

}  // namespace weir
