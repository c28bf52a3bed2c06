#pragma once

#include <vector>

#include "planner/binder/expression_binder.h"

namespace weir {

// Binds one SELECT block with its ORDER BY and LIMIT.
//
// All clauses after WHERE are first bound as if nothing were grouped, with a column for each aggregate
// or window function call. If the block groups, their parts that are keys are then replaced by the keys'
// columns. Over a closing window, the window is one more key of everything that looks at several rows.
class SelectBinder {
 public:
  SelectBinder(Binder& binder, const ast::Query& query, const Scope* outer);

  plan::Node bind(QueryRole role);

 private:
  struct Output {
    std::string name;
    plan::Expr expr;
    const ast::Expr* source = nullptr;  // null for a column of *
    std::vector<Subquery> subqueries;   // its own, until it is known whether it is a key of GROUP BY
  };

  SelectBinder(Binder& binder, const ast::Query& query, Bound from);

  void bind_clauses();
  void bind_where();
  void name_group_keys();
  void bind_select_list();
  void bind_group_keys();
  plan::Expr bind_group_key(const ast::Expr& key, ExpressionBinder& binder);
  // The output that an item of ORDER BY or DISTINCT ON means. One is added if none does.
  size_t output_for(const ast::Expr& item, std::string_view clause);
  std::optional<size_t> output_named(const ast::Expr& item, std::string_view clause) const;

  void aggregate();
  void aggregate_keys_with_rows();
  std::vector<plan::Expr> seeds_for(const plan::Node& rows) const;
  void compute_groups();
  void fuse_with_window();
  void apply_having_and_qualify();
  void refuse_early_unnesting();
  void refuse_early_reading(const std::vector<Subquery>& later);
  void keep_used_columns(const std::vector<Subquery>& subqueries);
  plan::Node finish(const plan::Columns& columns, std::vector<plan::SortKey> order,
                    std::vector<plan::ColumnId> window_keys, QueryRole role);
  plan::Expr over_groups(plan::Expr expr) const;
  plan::Columns project_outputs(bool keep_untyped);

  // In siddhi_select.cpp.
  void look_up_aggregates();
  void read_last_rows();

  Binder& binder_;
  const ast::Query& query_;
  const ast::Select& select_;
  Bound from_;
  AggregateCalls aggregates_;
  ExpressionBinder after_grouping_;

  std::vector<Output> outputs_;
  size_t visible_outputs_ = 0;
  Scope aliases_;
  std::vector<plan::Expr> where_;  // until it is known whether the block aggregates
  std::vector<plan::Expr> having_;
  std::vector<plan::Expr> qualify_;
  std::vector<WindowCall> window_calls_;
  Unnesting unnesting_;
  std::vector<plan::Expr> window_keys_;  // what tells one closing window from another
  std::vector<plan::Expr> keys_;
  bool splits_windows_ = false;  // GROUP BY has a key that the window has not
  plan::Columns key_columns_;
  plan::ColumnSet ungrouped_;
};

// The place in a list of `count` that an integer literal gives, if the item is one.
std::optional<size_t> position_in_list(const ast::Expr& item, size_t count, std::string_view clause);

}  // namespace weir
