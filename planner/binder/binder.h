#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "planner/binder/expression_builder.h"
#include "planner/binder/name_resolver.h"
#include "planner/binder/scope.h"
#include "planner/pg_catalog/relations.h"
#include "planner/planner.h"

namespace weir {

struct AggregateCalls;

// The closing window over which a query block is evaluated.
struct BlockWindow {
  plan::ClosingWindow spec;
  plan::Expr id;
  plan::Expr start;
  plan::Expr end;
  std::vector<plan::Expr> partition;
  SourceOffset offset = 0;
};

// What a FROM item needs to know of its query block.
struct Block {
  const Scope* outer = nullptr;
  const ast::Emit* emit = nullptr;
  const ast::Query* query = nullptr;
};

// Rows, and the names by which a query block may read them.
struct Bound {
  plan::Node node;
  Scope scope;
  std::optional<BlockWindow> window;
};

// What a query is for, which decides what its ORDER BY means.
enum class QueryRole : uint8_t {
  Inner,    // its order matters only to its LIMIT, and to the query that reads it
  Operand,  // the same, but literals with no type are left for `convert` to type
  Final,    // a one-shot query's result, which comes in that order
};

// Turns one statement's queries into plan nodes, and keeps what they share.
// Its parts are in query_binder.cpp, from_binder.cpp and relation_binder.cpp; a SELECT block has a
// SelectBinder. A subclass may replace the virtual steps.
class Binder {
 public:
  // Counts a query, or a call of a user's function, for as long as it is being bound.
  class Nesting {
   public:
    Nesting(Binder& binder, SourceOffset offset);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --binder_.query_depth_; }

   private:
    Binder& binder_;
  };

  // The same for an expression. Views and functions can nest them far deeper than any one text does.
  class ExpressionNesting {
   public:
    explicit ExpressionNesting(Binder& binder);
    ExpressionNesting(const ExpressionNesting&) = delete;
    ExpressionNesting& operator=(const ExpressionNesting&) = delete;
    ~ExpressionNesting() { --binder_.expression_depth_; }

   private:
    Binder& binder_;
  };

  Binder(PlanContext& plan_context, QueryMode query_mode)
      : context(plan_context), mode(query_mode), build(plan_context), resolver(plan_context) {}
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;
  virtual ~Binder() = default;

  virtual plan::Node bind_query(const ast::Query& query, const Scope* outer, QueryRole role);
  virtual Bound bind_from(const ast::FromItem& item, const Block& block);
  // Gives an order to each first, last, string_agg and array_agg that has none: the one that the rows' view
  // or subquery declares, or else that of their stream.
  virtual void order_sequences(plan::Node& rows, const std::vector<plan::Expr>& group_keys,
                               AggregateCalls& aggregates);
  // Whether a block over this window has grouping keys even without GROUP BY.
  virtual bool groups_by_partition(const BlockWindow& window) const { return !window.partition.empty(); }
  // Throws if an expression that stands in the one being bound would make that too deep.
  void check_depth(size_t more) const;
  // Casts a query's columns to these types.
  plan::Node convert(plan::Node node, const plan::Columns& to);
  // For a result that leaves the plan: a regclass, say, becomes the text that it is shown as.
  plan::Node with_names_for_oids(plan::Node node);
  // Adds the query's ORDER BY, LIMIT and OFFSET. With no order of its own, it keeps that of what it reads.
  plan::Node order_and_limit(plan::Node node, std::vector<plan::SortKey> order, const ast::Query& query,
                             QueryRole role);
  // The same, within each partition.
  plan::Node limit_each(plan::Node node, plan::TopN top, const ast::Query& query);
  // Adds the query's EMIT, if it has one, to a result that is not over a closing window.
  plan::Node hold(plan::Node node, const ast::Query& query);
  // The node's rows with columns for the expressions, whose ids are appended to `ids`.
  plan::Node compute(plan::Node node, std::vector<plan::Expr> exprs, std::vector<plan::ColumnId>& ids);

  // A constant that counts rows; nothing if it is NULL or has no value yet.
  std::optional<int64_t> bind_count(const ast::Expr& expr, std::string_view clause, int64_t least);
  // The same, where it must not be NULL.
  int64_t bind_size(const ast::Expr& expr, std::string_view clause, int64_t least = 1);
  // A constant number; nothing if it has no value yet. A NULL is NaN.
  std::optional<double> bind_number(const ast::Expr& expr, std::string_view clause);
  // A constant length of time, in ticks of `time_type`.
  int64_t bind_duration(const ast::Expr& expr, Type time_type, std::string_view clause, int64_t least);
  int64_t ticks_of(const plan::Expr& expr, Type time_type, std::string_view clause, int64_t least);

  TimeDomain time_of(const plan::Node& node, bool must_agree) const;
  // The stream on event time whose arrival_time the column is, if it is one.
  std::optional<size_t> arrival_input(const plan::Node& node, plan::ColumnId column) const;
  void depend_on(const std::shared_ptr<const ObjectInfo>& object);

  // Ends binding, and gives what the query means.
  plan::LogicalPlan logical_plan(plan::Node root, std::optional<int64_t> state_ttl = std::nullopt);
  // Ends binding, and takes the logical plan through the optimiser and the physical stage.
  plan::Plan finish(plan::Node root, std::optional<int64_t> state_ttl = std::nullopt);

  PlanContext& context;
  const QueryMode mode;
  ExpressionBuilder build;
  NameResolver resolver;
  plan::ColumnMaker columns;
  bool in_computed_column = false;
  bool in_default = false;
  size_t expansions = 0;  // of views, WITH queries and functions, that are being bound

 private:
  // A WITH query, and those that it can see.
  struct CommonTable {
    const ast::CommonTable& definition;
    std::shared_ptr<const CommonTable> earlier;
    const Scope* outer = nullptr;
  };

  plan::Node bind_body(const ast::Query& query, const Scope* outer, QueryRole role);
  plan::Node bind_values(const ast::Values& rows, const Scope* outer, SourceOffset offset);
  plan::Node bind_set_operation(const ast::SetOperation& operation, const Scope* outer);
  plan::Node snapshots_of(plan::Node relation);
  std::vector<plan::SortKey> order_of_outputs(const plan::Node& node, const ast::Query& query);

  Bound bind_named(const ast::ObjectName& name, const ast::FromItem& item);
  void check_readable(const ObjectInfo& object, SourceOffset offset) const;
  plan::Node bind_view(const ObjectInfo& view, SourceOffset offset);
  plan::Node bind_pg_relation(const pg::Relation& relation, SourceOffset offset);
  plan::Node bind_definition(const ast::Query& query, std::shared_ptr<const CommonTable> visible,
                             const Scope* outer);
  plan::Node scan(InfoPtr object, std::vector<size_t> ordinals);
  plan::Sample bind_sample(const ast::Sample& sample);
  void add_rowtime(const std::string& relation, Bound& stream);
  Bound bind_table_call(const ast::FromItem& item, const Scope& scope, plan::Node rows, bool keeps_empty);
  Bound bind_scalar_call(const ast::FromItem& item, const Scope& scope, plan::Node rows);
  std::optional<Bound> bind_lateral_join(const ast::Join& join, Bound& left);
  Bound bind_join(const ast::Join& join, const Block& block, SourceOffset offset);
  Bound name_join(Bound joined, const ast::FromItem& item);
  virtual void mark_rows(Bound& side, const Block& block);
  std::vector<plan::Expr> merge_columns(const ast::Join& join, Scope& left, Scope& right, Scope& merged);

  std::vector<plan::Input> inputs_;
  std::vector<std::shared_ptr<const ObjectInfo>> dependencies_;
  std::shared_ptr<const CommonTable> common_tables_;
  size_t query_depth_ = 0;
  size_t query_count_ = 0;
  size_t expression_depth_ = 0;
  int64_t sample_count_ = 0;
  std::map<const ast::Query*, uint32_t> common_table_numbers_;
};

// The hidden column that is NULL where an outer join has found no row of its relation.
inline const std::string kRowMark = "*";

// The name of the column that counts the rows of a window's key that pass WHERE.
inline constexpr std::string_view kPassingRows = "rows that pass";

// As the function of this name in planner.h, with a binder for continuous queries that has bound nothing yet.
plan::Plan plan_definition(Binder& binder, const ast::Create& create, OptionReader& options);

// The one row with no columns that a SELECT without FROM reads.
plan::Node single_row();

// The ticks by which WATERMARK FOR column AS ... holds time back. Throws if the column cannot be event time.
int64_t bind_watermark_delay(Binder& binder, const ast::Watermark& watermark, Type column_type);

// The rows of a query or WITH query, under an alias and its names for the columns.
Bound name_rows(plan::Node rows, const std::string& relation, const std::vector<ast::Name>& aliases);

// Gives the first columns the aliases' names.
void rename(plan::Columns& columns, const std::vector<ast::Name>& aliases);

}  // namespace weir
