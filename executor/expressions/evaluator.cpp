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
  std::vector<ColumnPtr>&
      repeated;  // the values of each repeated part, once they are known for the whole batch
};

class Evaluator::Node {
 public:
  virtual ~Node() = default;

  // A value for each row of the scope, and perhaps more after them.
  virtual ColumnPtr evaluate(const RowScope& scope) = 0;

  // Evaluates only the scope's rows at the places in `part`.
  ColumnPtr evaluate_part(const RowScope& scope, const Selection& part) {
    if (part.size() == scope.count()) return evaluate(scope);
    Selection rows(part.size());
    for (size_t i = 0; i < part.size(); ++i) rows[i] = scope.batch_row(part[i]);
    return evaluate({scope.batch, &rows, scope.errors, scope.repeated});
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

// A subexpression that occurs more than once, as f(x) does in CASE f(x) WHEN ..., and is computed once.
class RepeatedNode final : public Node {
 public:
  RepeatedNode(std::unique_ptr<Node> part, size_t index) : part_(std::move(part)), index_(index) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    ColumnPtr& known = scope.repeated[index_];
    if (scope.selection) return known ? share(gather(*known, *scope.selection)) : part_->evaluate(scope);
    if (!known) known = part_->evaluate(scope);
    return known;
  }

 private:
  std::unique_ptr<Node> part_;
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
    std::ranges::transform(verdicts, values, [decisive = decisive_](uint8_t verdict) {
      return (verdict >= kSettled) == decisive;
    });
    const bool has_unknown = std::ranges::count(verdicts, kUnknown) > 0;
    for (size_t i = 0; has_unknown && i < count; ++i) {
      if (verdicts[i] == kUnknown) result.set_null(i);
    }
    return share(std::move(result));
  }

 private:
  static constexpr uint8_t kUnknown = 1;
  static constexpr uint8_t kSettled = 2;

  uint8_t verdict(const Column& operand, size_t i) const {
    if (operand.is_null(i)) return kUnknown;
    return static_cast<uint8_t>(operand.values<bool>()[i] == decisive_) * kSettled;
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
    Selection open(verdicts.size());
    size_t count = 0;
    for (size_t i = 0; i < verdicts.size(); ++i) {
      open[count] = i;
      count += static_cast<size_t>(verdicts[i] < kSettled);
    }
    open.resize(count);
    const ColumnPtr answers = operand.evaluate_part(scope, open);
    for (size_t i = 0; i < open.size(); ++i) verdicts[open[i]] |= verdict(*answers, i);
  }

  bool decisive_;
  Nodes operands_;
  std::vector<bool> can_fail_;
};

// Moves rows[i] to the result where is_true[i]. It has no branch, since a condition may be hard to predict.
Selection take_true(const bool* is_true, Selection& rows) {
  Selection taken(rows.size());
  size_t count = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    taken[count] = rows[i - count] = rows[i];
    count += static_cast<size_t>(is_true[i]);
  }
  taken.resize(count);
  rows.resize(rows.size() - count);
  return taken;
}

class CaseNode final : public Node {
 public:
  CaseNode(Type type, Nodes args) : type_(type), args_(std::move(args)) {}

  ColumnPtr evaluate(const RowScope& scope) override {
    Column result(type_, scope.count());
    Selection open = row_range(0, scope.count());
    for (size_t k = 0; k + 1 < args_.size() && !open.empty(); k += 2) {
      const ColumnPtr condition = args_[k]->evaluate_part(scope, open);
      const Selection taken = take_true(condition->values<bool>(), open);
      scatter(*args_[k + 1]->evaluate_part(scope, taken), taken, result);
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

using Parts = std::vector<const plan::Expr*>;

size_t place_of(const Parts& parts, const plan::Expr& expr) {
  return std::ranges::find_if(parts, [&](const plan::Expr* part) { return *part == expr; }) - parts.begin();
}

// Finds the subexpressions that occur twice. Only kMostSeen are remembered, which keeps the time linear in
// the expression's size.
void find_repeated(const plan::Expr& expr, Parts& seen, Parts& repeated) {
  constexpr size_t kMostSeen = 32;
  if (expr.args.empty()) return;
  if (place_of(seen, expr) < seen.size()) {
    if (place_of(repeated, expr) == repeated.size()) repeated.push_back(&expr);
    return;
  }
  if (seen.size() < kMostSeen && expr.is_pure()) seen.push_back(&expr);
  for (const plan::Expr& arg : expr.args) find_repeated(arg, seen, repeated);
}

std::unique_ptr<Node> make_node(const plan::Expr& expr, Nodes args, const plan::Columns& input,
                                FunctionContext& query) {
  query.random_seed += expr.kind == ExprKind::Call ? 1 : 0;
  const FunctionContext context{expr.zone.value_or(query.zone), query.random_seed};
  switch (expr.kind) {
    case ExprKind::Column: return std::make_unique<ColumnNode>(plan::index_of(input, expr.id));
    case ExprKind::Constant: return std::make_unique<ConstantNode>(expr.value);
    case ExprKind::StepRow: return std::make_unique<StepRowNode>();
    case ExprKind::StepTime: return std::make_unique<StepTimeNode>(expr.type);
    case ExprKind::Call:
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

std::unique_ptr<Node> compile(const plan::Expr& expr, const Parts& repeated, const plan::Columns& input,
                              FunctionContext& context) {
  Nodes args;
  for (const plan::Expr& arg : expr.args) args.push_back(compile(arg, repeated, input, context));
  std::unique_ptr<Node> node = make_node(expr, std::move(args), input, context);
  const size_t index = place_of(repeated, expr);
  return index < repeated.size() ? std::make_unique<RepeatedNode>(std::move(node), index) : std::move(node);
}

}  // namespace

Evaluator::Evaluator(const plan::Expr& expr, const plan::Columns& input, FunctionContext& context) {
  Parts seen;
  Parts repeated;
  find_repeated(expr, seen, repeated);
  root_ = compile(expr, repeated, input, context);
  repeated_parts_ = repeated.size();
}

Evaluator::Evaluator(Evaluator&& other) noexcept = default;
Evaluator::~Evaluator() = default;

ColumnPtr Evaluator::evaluate_root(const Batch& batch, RowErrors& errors) {
  std::vector<ColumnPtr> repeated(repeated_parts_);
  return root_->evaluate({batch, nullptr, errors, repeated});
}

ColumnPtr Evaluator::evaluate(const Batch& batch, RowErrors& errors) {
  ColumnPtr result = evaluate_root(batch, errors);
  if (result->size() == batch.size()) return result;
  return Rows{{result}, result->size()}.slice(0, batch.size()).columns[0];
}

Selection Evaluator::select(const Batch& batch, RowErrors& errors) {
  // A NULL's slot holds false.
  const ColumnPtr verdicts = evaluate_root(batch, errors);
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
