#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "common/columns/rows.h"
#include "planner/catalog/catalog.h"
#include "planner/logical/expression.h"
#include "planner/logical/pattern.h"

// The relational operators of which a plan is made at every stage. Only Filter, Project and a Join's
// condition hold expressions, and a Pattern's tests; every other node reads columns that a Project below it
// has computed. What is marked "Physical" is chosen by the last stage, and is absent from a logical plan.
namespace weir::plan {

// For the columns of a stream that follow its time: each one's value less its row's time.
using TimeOffsets = std::map<ColumnId, TickRange>;

// A stream, table or materialized view.
struct Scan {
  size_t input = 0;              // of Plan::inputs
  std::vector<size_t> ordinals;  // the object's column for each of the node's
  bool is_stream = false;
  bool is_base = false;
  bool is_snapshot = false;  // a relation as it is now, for a one-shot query
  TimeOffsets time_offsets;
};

struct Values {
  Rows rows;
};

// The rows that meet the predicate, with any of its input's columns.
struct Filter {
  Expr predicate;
};

struct Project {
  std::vector<Expr> exprs;
  // It ends a view. An error can quote a row, so no predicate that can fail may go below it.
  bool hides_rows = false;
};

// Each input row, once with each value that a set-returning function gives for it. The value's column is
// last.
struct Expand {
  const Signature* function = nullptr;
  std::vector<ColumnId> args;
  bool keeps_empty = false;  // a row with no values comes out once, with a NULL
};

// A sliding window, which makes a relation of a stream.
struct Window {
  enum class Kind : uint8_t {
    Rows,
    Range,
    Unbounded,
    LastStep,  // the rows of the latest step that had any
  };

  struct Approximation {
    double epsilon = 0;
    SourceOffset offset = 0;
  };

  Kind kind = Kind::Unbounded;
  int64_t size = 0;  // in rows or ticks
  std::vector<ColumnId> partition;
  bool by_arrival = false;  // ROWS n RECENT
  bool final_only = false;  // Physical: gives only what it holds at the end of input
  std::optional<Approximation> approximation;
  // Physical: it keeps no rows. The Aggregate above it, past any Filters and Projects, keeps summaries that
  // slide.
  bool is_summarised = false;
};

// TABLESAMPLE BERNOULLI.
struct Sample {
  double share = 1;
  std::optional<int64_t> seed;  // with none, it differs from run to run
};

struct AggregateCall {
  bool operator==(const AggregateCall&) const = default;

  const Signature* function = nullptr;
  std::vector<ColumnId> args;
  std::optional<ColumnId> filter;
  bool distinct = false;
  std::vector<Expr> settings;  // the constants of a sketch
  // In a second stage its one argument holds the states that the first has saved, of calls whose arguments
  // had these types.
  std::optional<std::vector<Type>> merges_states_of;
  // Physical: with DISTINCT, where 1.0 may be added and 1.00 be the last copy to leave: 1.0 is what is taken
  // back.
  bool remembers_spelling = false;
};

// GROUP BY. Its columns are the keys, and then one for each call.
struct Aggregate {
  std::vector<ColumnId> keys;
  std::vector<AggregateCall> calls;
  bool final_only = false;  // Physical: gives its groups only at the end of input
};

// When a closing window fires besides on closing, and what it then emits.
struct Trigger {
  enum class Mode : uint8_t { Discarding, Accumulating, Retracting };

  bool fires_again() const { return every_rows || every_ticks || lateness; }

  Mode mode = Mode::Discarding;
  std::optional<int64_t> every_rows;
  std::optional<int64_t> every_ticks;
  std::optional<int64_t> lateness;
};

// Gives a window's rows, or its groups, all in one step. Its first columns are a number that tells the
// window from others, and its start and end; the rest are its input's, or those of its aggregate.
struct ClosingWindow {
  enum class Kind : uint8_t { Time, Session, Count };
  static constexpr size_t kOwnColumns = 3;

  Kind kind = Kind::Time;
  int64_t size = 0;  // in ticks or rows; a session's gap
  int64_t slide = 0;
  int64_t shift = 0;
  std::optional<TimeZone> zone;
  bool fill = false;
  std::vector<ColumnId> partition;
  Trigger trigger;
  std::optional<Aggregate> aggregate;  // with one, it keeps no rows
  std::optional<int64_t> ttl;          // how long a retracting result keeps a window that no row can reach
  // Physical: a row is added to one slice of time, and each window merges the slices that it covers.
  bool shares_slices = false;
};

struct JoinKey {
  ColumnId left = 0;
  ColumnId right = 0;
  bool nulls_match = false;
};

// Pairs of rows from its two inputs, with any of their columns.
struct Join {
  enum class Kind : uint8_t { Inner, Left, Full };
  enum class Method : uint8_t {
    Symmetric,    // keeps both inputs, and follows changes to either
    LookUp,       // a left row sees the right input as it is at the end of that row's step, and is not kept
    FinalLookUp,  // Physical: a left row sees the right input as it is at the end of input
  };

  Kind kind = Kind::Inner;
  Method method = Method::Symmetric;
  std::vector<JoinKey> keys;
  std::vector<Expr> conditions;  // what a pair must meet besides equal keys
  // Of two streams: the right row's time less the left row's, in any pair. Rows are kept no longer than that.
  std::optional<TickRange> interval;
  bool interval_is_ttl = false;  // so no condition enforces it, and rows may come out of order
};

// UNION ALL. Its inputs' columns match its own by place.
struct Union {};

// Gives each distinct row some number of times, which follows from how often it has come.
// For Intersect and Except, the input has one more column, last, that is true for the right side's rows.
struct SetOperation {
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

struct OverCall {
  enum class Kind : uint8_t {
    Aggregate,
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    NthValue,  // also first_value; and lag and lead, whose frame is one row
    LastValue,
  };

  bool counts_places() const {
    return kind == Kind::RowNumber || kind == Kind::Rank || kind == Kind::DenseRank;
  }

  Kind kind = Kind::Aggregate;
  AggregateCall call;  // only an aggregate has a function
  int64_t n = 1;       // of Ntile and NthValue
};

struct FrameBound {
  // From the current row, negative before it; none if unbounded. In rows, or for RANGE on a stream in ticks.
  std::optional<int64_t> distance;
  // For RANGE with a distance, except on a stream: the value at the bound, to compare with Over::range_value.
  std::optional<ColumnId> limit;
};

// Window functions that share one window. Its columns are its input's, and then one for each call.
struct Over {
  enum class Method : uint8_t {
    InTimeOrder,  // a stream: each row once, as it comes
    Incremental,  // follows the changes to a relation
    EachRound,    // Physical: each partition comes whole in one step
    Final,        // Physical: at the end of input
  };
  // Only the rows that have at most this rank, or dense rank, are wanted.
  struct Top {
    int64_t places = 0;
    bool dense = false;
  };

  Method method = Method::Incremental;
  std::vector<ColumnId> partition;
  std::vector<SortKey> order;
  bool is_range = true;
  FrameBound start;
  FrameBound end;
  std::optional<ColumnId> range_value;
  std::vector<OverCall> calls;
  std::optional<Top> top;
  bool waits_for_peers = false;  // on a stream: a row's frame holds the later rows of its time
};

// A one-shot query's final ORDER BY, or one inside each closing window.
struct Sort {
  std::vector<SortKey> order;
};

// A one-shot query's final LIMIT, on rows in the order in which they come.
struct Limit {
  int64_t skip = 0;
  std::optional<int64_t> limit;
};

// ISTREAM, or DSTREAM. It also ends the block over a closing window.
struct ToStream {
  bool deleted = false;
};

// RSTREAM. The input has one more column, last. A row in which it is true only says that a window changed.
struct Snapshots {};

// EMIT EVERY on a relation.
struct Hold {
  int64_t every = 0;
  bool counts_rows = false;
};

// Gives a stream's rows the times in one of their columns.
struct Retime {
  ColumnId column = 0;
  int64_t delay = 0;
  std::optional<size_t> clock_input;  // the stream on event time whose arrival_time the column is
};

// Physical: passes its input on, and tells the node above it to forget each key that has had no row for
// `ttl`.
struct Expire {
  std::vector<ColumnId> keys;
  int64_t ttl = 0;
};

// Physical: leaves only the net effect of each step, removals first; or only that of the whole input.
struct Net {
  bool final_only = false;
};

struct Node;

// One use of a subplan that a logical plan has once and uses several times. The node has no inputs, and its
// columns are the subplan's, with `shift` added to every id. A finished plan has a copy for each use instead.
struct Shared {
  std::shared_ptr<const Node> subplan;
  ColumnId shift = 0;
};

// What is known of a node's output. These choose the cheap way to run the nodes above it.
struct Properties {
  bool is_stream = false;
  bool retracts = false;        // a step may remove rows
  bool has_transients = false;  // a step may add and remove a row that is there neither before nor after
  bool is_static = false;       // all its rows come in the initial step
  bool one_row_a_step = false;
  bool at_most_one_row = false;
  // It is in the block over a closing window. Each window comes whole in one step, so nothing need be kept.
  bool in_windows = false;
  TimeOffsets time_offsets;
};

using Operation = std::variant<Scan, Values, Filter, Project, Expand, Window, ClosingWindow, Aggregate, Join,
                               Union, SetOperation, TopN, Over, Sort, Limit, ToStream, Snapshots, Hold,
                               Retime, Expire, Net, Pattern, Sample, Shared>;

// Names an operator within its plan for as long as the plan is stored. Its state is saved under it.
using OperatorId = uint32_t;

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
  // Whether it, or any node below it, passes the test.
  bool any(const std::function<bool(const Node&)>& test) const;
  // The node's own expressions, and not those of its inputs.
  std::span<Expr> exprs();
  std::span<const Expr> exprs() const { return const_cast<Node*>(this)->exprs(); }
  // To be called after the operation or an input has changed.
  void derive_properties();

  Operation operation;
  std::vector<Node> inputs;
  Columns columns;
  Properties properties;
  size_t depth = 1;
  // Only while binding: the ORDER BY of the view or subquery whose rows these are.
  std::vector<SortKey> declared_order;
  // Only while binding: which WITH query these rows are, from 1.
  uint32_t common_table = 0;
  OperatorId id = 0;  // from 1 in a finished plan
};

// The input's rows that meet all the predicates.
Node filter(Node input, std::vector<Expr> predicates);
// The input's columns and then `added`, which `exprs` compute.
Node extend(Node input, const Columns& added, std::vector<Expr> exprs);
// These of the input's columns, in this order.
Node select(Node input, const Columns& columns);
Node project(Node input, std::vector<Expr> exprs, Columns columns);
// The inputs' columns match those of the first by place, and the result has its ids.
Node union_all(std::vector<Node> inputs);
// Makes an Aggregate give a row for each of `keys`, whose columns match its keys, even if no row has it.
Node keep_empty_groups(Node aggregate, Node keys, ColumnMaker& columns);

// A stream as the relation of all its rows so far. A relation stays as it is.
Node as_relation(Node input);
// Whether the relation is made from the rows of a ROWS or RANGE window, and so changes as that slides.
bool slides(const Node& relation);
// Chooses the sides and the method by what is a stream. All conditions are left for push-down to sort.
Node join(Node left, Node right, Join::Kind kind, std::vector<Expr> conditions);

// An object that a query reads, however often it names it.
struct Input {
  // The types of the columns that the query needs.
  std::vector<Type> types() const;

  std::shared_ptr<const RelationInfo> object;
  std::vector<size_t> ordinals;  // the columns that it needs, in order
  size_t shown_columns = 0;      // those of * that the query knows, which it shows of a late row
  bool sets_time = false;        // its watermark counts towards the query's
  bool drives_output = false;    // false if it is only looked up, so that its changes emit nothing
};

// A finished, physical plan: what the executor runs, and what is stored with a continuous query.
struct Plan {
  Schema schema() const;

  Node root;
  std::vector<Input> inputs;
  bool is_one_shot = false;
  bool is_ordered = false;
  bool uses_time = false;  // something in it can fall due
  TimeDomain time;
  // The query casts to these types values that have them already, so those casts are not in the tree.
  std::vector<Type> omitted_casts;
  // The inputs, and the views and functions that it names. They are for CREATE, and are not stored.
  std::vector<std::shared_ptr<const ObjectInfo>> dependencies;
};

// Gives every node its id, inputs first.
void number_operators(Node& root);

// A notice for each operator whose state can grow without bound.
std::vector<Notice> unbounded_state_notices(const Plan& plan);

// One line that says what a node does, such as "Filter x > 3".
std::string describe(const Node& node, const Plan& plan);

}  // namespace weir::plan
