#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "planner/binder/expression_builder.h"
#include "planner/binder/scope.h"
#include "planner/planner.h"

namespace weir {

// Rows, and the names by which a query block may read them.
struct Bound {
  plan::Node node;
  Scope scope;
};

// What a query is for, which decides what its ORDER BY means.
enum class QueryRole : uint8_t {
  Inner,    // its order matters only to its LIMIT
  Operand,  // the same, but literals with no type are left for `convert` to type
  Final,    // a one-shot query's result, which comes in that order
};

// Turns one statement's queries into plan nodes, and keeps what they share.
// Its parts are in query_binder.cpp and from_binder.cpp; a SELECT block has a SelectBinder.
class Binder {
 public:
  Binder(PlanContext& plan_context, QueryMode query_mode)
      : context(plan_context), mode(query_mode), build(plan_context) {}

  plan::Node bind_query(const ast::Query& query, const Scope* outer, QueryRole role);
  Bound bind_from(const ast::FromItem& item, const Scope* outer);
  // Casts a query's columns to these types.
  plan::Node convert(plan::Node node, const plan::Columns& to);
  // Adds the query's ORDER BY, LIMIT and OFFSET.
  plan::Node order_and_limit(plan::Node node, std::vector<plan::SortKey> order, const ast::Query& query,
                             QueryRole role);
  // The node's rows with columns for the expressions, whose ids are appended to `ids`.
  plan::Node compute(plan::Node node, std::vector<plan::Expr> exprs, std::vector<plan::ColumnId>& ids);

  // A constant that counts rows; nothing if it is NULL or has no value yet.
  std::optional<int64_t> bind_count(const ast::Expr& expr, std::string_view clause, int64_t least);
  // A constant length of time, in ticks of `time_type`.
  int64_t bind_duration(const ast::Expr& expr, Type time_type, std::string_view clause, int64_t least);

  // Rewrites the tree, and works out what the query reads and how its time moves.
  plan::Plan finish(plan::Node root);

  PlanContext& context;
  const QueryMode mode;
  ExpressionBuilder build;
  plan::ColumnMaker columns;

 private:
  // A WITH query, and those that it can see.
  struct CommonTable {
    const ast::CommonTable& definition;
    std::shared_ptr<const CommonTable> earlier;
  };

  plan::Node bind_body(const ast::Query& query, const Scope* outer, QueryRole role);
  plan::Node bind_values(const ast::Values& rows, const Scope* outer, SourceOffset offset);
  plan::Node bind_set_operation(const ast::SetOperation& operation, const Scope* outer);
  std::vector<plan::SortKey> order_of_outputs(const plan::Node& node, const ast::Query& query);

  plan::Node bind_named(const ast::ObjectName& name, size_t& hidden_columns);
  plan::Node bind_definition(const ast::Query& query, std::shared_ptr<const CommonTable> visible);
  plan::Node scan(std::shared_ptr<const ObjectInfo> object);
  Bound bind_join(const ast::Join& join, const Scope* outer, SourceOffset offset);
  std::vector<plan::Expr> merge_columns(const ast::Join& join, Scope& left, Scope& right, Scope& merged);
  void apply_window(const ast::SlidingWindow& window, const std::string& name, Bound& item);

  // Those of the inputs below the node whose times are the node's.
  std::vector<size_t> timing_inputs(const plan::Node& node) const;
  TimeDomain time_of(const plan::Node& node, bool must_agree) const;

  std::vector<plan::Input> inputs_;
  std::vector<std::shared_ptr<const ObjectInfo>> dependencies_;
  std::shared_ptr<const CommonTable> common_tables_;
  bool is_ordered_ = false;
  size_t query_depth_ = 0;
  size_t query_count_ = 0;
};

// The one row with no columns that a SELECT without FROM reads.
plan::Node single_row();

// Gives the first columns the aliases' names.
void rename(plan::Columns& columns, const std::vector<ast::Name>& aliases);

}  // namespace weir
