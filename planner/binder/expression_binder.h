#pragma once

#include <string>
#include <vector>

#include "planner/binder/binder.h"

namespace weir {

// A subquery in an expression, as a relation to be left-joined to the rows that the expression reads.
// It matches each of them once at most.
struct Subquery {
  plan::Node relation;
  std::vector<plan::Expr> conditions;
  std::vector<Correlation> correlations;
  std::vector<plan::Expr> guards;  // a row that fails one does not need its answer
};

// The aggregate calls of one query block.
struct AggregateCalls {
  struct Call {
    bool same_as(const Call& other) const {
      return std::tie(function, args, filter, distinct, settings) ==
             std::tie(other.function, other.args, other.filter, other.distinct, other.settings);
    }

    const Signature* function = nullptr;
    std::vector<plan::Expr> args;
    std::optional<plan::Expr> filter;
    bool distinct = false;
    std::vector<plan::Expr> settings;
    plan::Column result;
  };

  std::vector<Call> calls;
  std::vector<Subquery> subqueries;  // in their arguments
};

// A call of a window function.
struct WindowCall {
  // Every expression in it, for its owner to read or rewrite.
  std::vector<plan::Expr*> exprs();

  plan::OverCall::Kind kind = plan::OverCall::Kind::Aggregate;
  AggregateCalls::Call call;
  int64_t n = 1;
  std::optional<int64_t> only_row;  // of lag and lead: the distance of the one row that is the frame
  std::vector<plan::Expr> partition;
  std::vector<plan::Expr> order;
  std::vector<SortDirection> directions;  // for each of `order`
  bool borrows_order = false;             // it has none of its own, so all of a partition's rows are peers
  ast::OverPtr over;
};

// The calls of unnest and its kin in a select list. A row comes out once for each place in its longest array.
struct Unnesting {
  std::optional<plan::Column> place;  // none if there are no calls
  // The arguments, and then the arrays' lengths, are worked out once for each row.
  std::vector<plan::Expr> exprs;
  plan::Columns columns;
  std::vector<plan::Expr> lengths;
  plan::Columns length_columns;
};

// A function that is written in SQL. Its body takes the place of each call.
struct InlineFunction {
  static InlineFunction of(const ObjectInfo& function);

  std::string name;
  Schema parameters;
  const ast::Expr& body;
  Type result;
  Bindings bindings;
  std::string_view definition;
};

// Binds the expressions of one clause. An aggregate call or a subquery becomes a column, which the owner
// then makes available: by an Aggregate node, or by `attach_subqueries`.
class ExpressionBinder {
 public:
  // `clause` is for messages. Aggregates are allowed if there is somewhere to put them.
  ExpressionBinder(Binder& binder, const Scope& scope, std::string_view clause,
                   AggregateCalls* aggregates = nullptr)
      : binder_(binder), build_(binder.build), scope_(scope), clause_(clause), aggregates_(aggregates) {}

  plan::Expr bind(const ast::Expr& expr);
  plan::Expr bind_predicate(const ast::Expr& expr);
  // The same as `bind`, where no subquery may stand.
  plan::Expr bind_plain(const ast::Expr& expr);
  void refuse_subqueries(SourceOffset offset) const;

  // Joins the subqueries met so far to the rows that their expressions read.
  plan::Node attach_subqueries(plan::Node rows);

  std::vector<Subquery> subqueries;
  // Names that are tried after those of the scope: the select list's, for HAVING and ORDER BY.
  const Scope* aliases = nullptr;
  bool aliases_come_first = false;
  // Window functions are allowed while this is set.
  std::vector<WindowCall>* window_calls = nullptr;
  // The same for unnest.
  Unnesting* unnesting = nullptr;

 private:
  plan::Expr bind_kind(const ast::Expr& expr);
  std::vector<plan::Expr> bind_all(const std::vector<ast::ExprPtr>& exprs);
  plan::Expr bind_column(const ast::Expr& expr);
  plan::Expr read_column(const Scope::Entry& column, SourceOffset offset);
  plan::Expr bind_call(const ast::Expr& expr);
  plan::Expr bind_logic(const ast::Expr& expr);
  plan::Expr bind_in_list(const ast::Expr& expr);
  std::optional<plan::Expr> find_outside(const ast::Expr& column, const Scope* scope);
  // Functions that are a rule of the binder's rather than a kernel.
  std::optional<plan::Expr> bind_special(const ast::Expr& expr, std::vector<plan::Expr>& args);
  std::optional<Value> session_value(const ast::Expr& expr, const std::vector<plan::Expr>& args);
  void refuse_if_continuous(const ast::Expr& call) const;
  void refuse_catalog_unless_one_shot(std::string_view what) const;
  plan::Expr expand_at(const ast::Expr& call, const InlineFunction& function, std::vector<plan::Expr> args);
  plan::Expr bind_cast(const ast::Expr& expr);

  // In aggregate_binder.cpp.
  plan::Expr bind_aggregate(const ast::Expr& expr);
  // Its result has no id yet.
  AggregateCalls::Call bind_arguments(const ast::Expr& call);
  std::vector<plan::Expr> bind_star_argument(const ast::Expr& star);
  void bind_own_order(const ast::Expr& call, AggregateCalls::Call& bound);
  void take_settings(AggregateCalls::Call& call, SourceOffset offset);

  // In array_binder.cpp and catalog_binder.cpp. The first may only cast the arguments, for an overload.
  std::optional<plan::Expr> bind_array_call(const ast::Expr& expr, std::vector<plan::Expr>& args);
  plan::Expr bind_unnesting(const ast::Expr& expr);
  std::optional<plan::Expr> bind_catalog_call(const ast::Expr& expr, std::vector<plan::Expr>& args);

  // In over_binder.cpp.
  plan::Expr bind_window_call(const ast::Expr& expr);
  void bind_window_arguments(const ast::Expr& expr, WindowCall& call);

  // In subquery_binder.cpp.
  // The operands of AND, OR or CASE, in which the earlier ones guard the subqueries of the later.
  std::vector<plan::Expr> bind_in_turn(const ast::Expr& expr);
  Subquery bind_subquery(const ast::Expr& expr);
  plan::Expr bind_scalar_subquery(const ast::Expr& expr);
  plan::Expr bind_array_of_rows(const ast::Expr& expr);
  plan::Expr bind_exists(const ast::Expr& expr);
  plan::Expr bind_in_subquery(const ast::Expr& expr);
  // One row, with the result of each aggregate call.
  plan::Node summarise(plan::Node rows, std::vector<std::pair<std::string, std::vector<plan::Expr>>> calls);
  plan::Expr has_rows(Subquery rows);

  Binder& binder_;
  ExpressionBuilder& build_;
  const Scope& scope_;
  std::string_view clause_;
  AggregateCalls* aggregates_;
};

plan::Node attach(Binder& binder, plan::Node rows, std::vector<Subquery> subqueries);

plan::Expr make_array(ExpressionBuilder& build, std::vector<plan::Expr> elements);
bool unnests(const std::string& function);
// Adds the column of places.
plan::Node unnest(Binder& binder, plan::Node rows, Unnesting calls);

// Calls that see the rows' order, and have no ORDER BY, take that of the rows' view or subquery.
void order_window_calls(plan::Node& rows, std::vector<WindowCall>& calls);
// Adds a column for each call's result.
plan::Node attach_window_calls(Binder& binder, plan::Node rows, std::vector<WindowCall> calls);
bool is_window_function(const std::string& name);

// The call, with a column for each argument and its filter. `column_of` computes one.
plan::AggregateCall plan_call(ExpressionBuilder& build, AggregateCalls::Call call,
                              const std::function<plan::ColumnId(plan::Expr)>& column_of);

// An expression that must have the same value for every row.
plan::Expr bind_constant(Binder& binder, const ast::Expr& expr, std::string_view clause);
// How often an expression names a column or parameter.
size_t times_named(const ast::Expr& expr, const std::string& name);

// A user's function is its body, with the arguments in place of the parameters.
plan::Expr expand_function(Binder& binder, const InlineFunction& function, std::vector<plan::Expr> args);

// The name that PostgreSQL gives the column of an expression with no alias.
std::string output_name(const ast::Expr& expr);

}  // namespace weir
