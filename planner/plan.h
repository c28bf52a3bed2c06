#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/rows.h"
#include "planner/catalog.h"
#include "planner/expression.h"

// The logical plan: a tree of relational operators. Only Filter, Project and a Join's condition hold
// expressions; every other node reads columns that a Project below it has computed.
namespace weir::plan {

// A stream, table or materialized view.
struct Scan {
  size_t input = 0;              // of Plan::inputs
  std::vector<size_t> ordinals;  // the object's column for each of the node's
  bool is_stream = false;
  bool is_base = false;
  bool is_snapshot = false;  // a relation as it is now, for a one-shot query
};

struct Values {
  Rows rows;
};

// Its columns are any of its input's.
struct Filter {
  Expr predicate;
};

struct Project {
  std::vector<Expr> exprs;
};

// A sliding window, which makes a relation of a stream.
struct Window {
  enum class Kind : uint8_t { Rows, Range, Unbounded };

  Kind kind = Kind::Unbounded;
  int64_t size = 0;  // in rows or ticks
  std::vector<ColumnId> partition;
  bool by_arrival = false;  // ROWS n RECENT
  bool final_only = false;  // gives only what it holds at the end of input
};

struct AggregateCall {
  bool operator==(const AggregateCall&) const = default;

  const Signature* function = nullptr;
  std::vector<ColumnId> args;
  std::optional<ColumnId> filter;
  bool distinct = false;
};

// Its columns are the keys, and then one for each call.
struct Aggregate {
  std::vector<ColumnId> keys;
  std::vector<AggregateCall> calls;
  bool final_only = false;
};

struct JoinKey {
  ColumnId left = 0;
  ColumnId right = 0;
  bool nulls_match = false;
};

// Its columns are any of its inputs'.
struct Join {
  enum class Kind : uint8_t { Inner, Left, Full };
  enum class Method : uint8_t {
    Symmetric,    // keeps both inputs, and follows changes to either
    LookUp,       // a left row sees the right input as it is at the end of that row's step, and is not kept
    FinalLookUp,  // a left row sees the right input as it is at the end of input
  };

  Kind kind = Kind::Inner;
  Method method = Method::Symmetric;
  std::vector<JoinKey> keys;
  std::vector<Expr> conditions;  // what a pair must meet besides equal keys
};

// UNION ALL. Its inputs' columns match its own by place.
struct Union {};

// Gives each distinct row some number of times, which follows from how often it has come.
// For Intersect and Except, the input has one more column, last, that is true for the right side's rows.
struct Tally {
  enum class Kind : uint8_t { Distinct, Intersect, Except };

  Kind kind = Kind::Distinct;
  bool all = false;
};

struct SortKey {
  ColumnId column = 0;
  bool descending = false;
  bool nulls_first = false;
};

// The rows of each partition from place `skip` on, `limit` at most. Ties break by all the columns.
struct TopN {
  std::vector<ColumnId> partition;
  std::vector<SortKey> order;
  int64_t skip = 0;
  std::optional<int64_t> limit;
};

// A one-shot query's final ORDER BY.
struct Sort {
  std::vector<SortKey> order;
};

// A one-shot query's final LIMIT, on rows in the order in which they come.
struct Limit {
  int64_t skip = 0;
  std::optional<int64_t> limit;
};

// ISTREAM, or DSTREAM.
struct ToStream {
  bool deleted = false;
};

// Leaves only the net effect of each step, removals first; or only that of the whole input.
struct Net {
  bool final_only = false;
};

// What is known of a node's output. These choose the cheap way to run the nodes above it.
struct Properties {
  bool is_stream = false;
  bool retracts = false;        // a step may remove rows
  bool has_transients = false;  // a step may add and remove a row that is there neither before nor after
  bool is_static = false;       // all its rows come in the initial step
  bool one_row_a_step = false;
  bool at_most_one_row = false;
};

using Operation = std::variant<Scan, Values, Filter, Project, Window, Aggregate, Join, Union, Tally, TopN,
                               Sort, Limit, ToStream, Net>;

struct Node {
  // Works out the properties from the inputs'.
  static Node make(Operation operation, std::vector<Node> inputs, Columns columns);
  // A node with one input, whose columns it passes on unless it is given others.
  static Node over(Node input, Operation operation);
  static Node over(Node input, Operation operation, Columns columns);

  template <class T>
  const T* as() const {
    return std::get_if<T>(&operation);
  }
  template <class T>
  T* as() {
    return std::get_if<T>(&operation);
  }
  const Node& input() const { return inputs[0]; }
  // To be called after the operation or an input has changed.
  void derive_properties();

  Operation operation;
  std::vector<Node> inputs;
  Columns columns;
  Properties properties;
  size_t depth = 1;
};

// The input's rows that meet all the predicates.
Node filter(Node input, std::vector<Expr> predicates);
// The input's columns and then `added`, which `exprs` compute.
Node extend(Node input, const Columns& added, std::vector<Expr> exprs);
// These of the input's columns, in this order.
Node select(Node input, const Columns& columns);

// A stream as the relation of all its rows so far. A relation stays as it is.
Node as_relation(Node input);
// Chooses the sides and the method by what is a stream. All conditions are left for push-down to sort.
Node join(Node left, Node right, Join::Kind kind, std::vector<Expr> conditions);

// An object that a query reads, however often it names it.
struct Input {
  // Those of the needed columns.
  std::vector<Type> types() const;

  std::shared_ptr<const ObjectInfo> object;
  std::vector<size_t> ordinals;  // the columns that it needs, in order
  std::optional<Rows>
      key;                 // a whole row, if a one-shot query needs only the table's row with its primary key
  bool sets_time = false;  // its watermark counts towards the query's
  bool drives_output = false;  // false if it is only looked up, so that its changes emit nothing
};

struct Plan {
  Schema schema() const;

  Node root;
  std::vector<Input> inputs;
  bool is_one_shot = false;
  bool is_ordered = false;
  TimeDomain time;
  std::vector<std::shared_ptr<const ObjectInfo>> dependencies;  // the inputs, and the views that it names
};

// One line that says what a node does, such as "Filter x > 3".
std::string describe(const Node& node, const Plan& plan);

}  // namespace weir::plan
