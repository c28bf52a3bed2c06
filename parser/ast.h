#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/error.h"
#include "common/types/types.h"

// Queries and expressions as the user wrote them. Names are folded to lower case unless quoted.
// Different spellings of one idea are already one node here.
namespace weir::ast {

struct Expr;
struct Query;
struct FromItem;
struct Over;
using ExprPtr = std::shared_ptr<const Expr>;
using QueryPtr = std::shared_ptr<const Query>;
using FromPtr = std::shared_ptr<const FromItem>;
using OverPtr = std::shared_ptr<const Over>;

struct Name {
  std::string text;  // empty where an optional name is left out
  SourceOffset offset = 0;
};

// The name of the one database.
inline constexpr std::string_view kDatabase = "weir";

struct ObjectName {
  std::string schema;  // empty unless written
  std::string name;
  SourceOffset offset = 0;
};

struct OrderItem {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = false;  // as written, or the default for the direction
};

struct FrameBound {
  enum class Kind : uint8_t { UnboundedPreceding, Preceding, CurrentRow, Following, UnboundedFollowing };

  Kind kind = Kind::CurrentRow;
  ExprPtr distance;  // of Preceding and Following
};

// The window of a function, with a named window resolved and the default frame filled in.
struct Over {
  std::vector<ExprPtr> partition_by;
  std::vector<OrderItem> order_by;
  bool is_range = true;  // or else ROWS
  FrameBound start{FrameBound::Kind::UnboundedPreceding};
  FrameBound end{FrameBound::Kind::CurrentRow};
  SourceOffset offset = 0;
};

// The fields that each kind uses are named beside it.
enum class ExprKind : uint8_t {
  Null,
  Boolean,    // text: "true" or "false"
  Number,     // text: as written, with the sign of a negative literal
  String,     // text: with escapes resolved
  Parameter,  // text: the digits of $n
  Default,    // DEFAULT in VALUES or SET
  Column,     // [[schema.]qualifier.]text
  // The events of a pattern's step, as qualifier[event].text. The text is empty for count(a[*]).
  EventColumn,
  Star,  // [[schema.]qualifier.]*, in a select list or as count's argument
  // text(args), with the other call fields. Also: operators by their symbol ("-" may have one argument,
  // != is "<>", LIKE is "~~", ILIKE is "~~*"), "and" and "or" with two or more arguments, "not", "is_null",
  // "is_distinct_from", and SQL's special syntax as the PostgreSQL function that it stands for.
  // f(q) WITHIN GROUP (ORDER BY x) is f(x, q), and with DESC it is f(x, q, true).
  // ARRAY[x] is "array", ARRAY(query) is "array of rows", a[i] is "array_element", (r).f is "record field" of
  // r and 'f', and x < ANY (a) is "< ANY". x < ALL (a) is NOT (x >= ANY (a)).
  Call,
  Cast,        // args[0] to `type`; also a typed literal and a duration
  TryCast,     // the same
  Case,        // args: condition, result, ..., else (a Null if left out). CASE x WHEN y is x = y.
  InList,      // args[0] IN (args[1], ...)
  Subquery,    // (query)
  Exists,      // EXISTS (query)
  InSubquery,  // args[0] IN (query)
};

// [n], [last - n] or [*].
struct EventIndex {
  enum class Kind : uint8_t { FromFirst, FromLast, All };

  Kind kind = Kind::FromLast;
  int64_t n = 0;
};

struct Expr {
  ExprKind kind = ExprKind::Null;
  SourceOffset offset = 0;  // of the operator or name, or else the start
  std::string text;
  std::string qualifier;
  std::vector<ExprPtr> args;
  Type type;
  QueryPtr query;
  EventIndex event;

  // Calls of aggregates and window functions.
  bool distinct = false;
  ExprPtr filter;
  OverPtr over;
  std::vector<OrderItem> order_by;  // inside the parentheses

  std::string schema;  // of a Column or a Star; and of a Call, whose text also begins with it and a dot
};

struct Window {
  enum class Kind : uint8_t {
    Rows,
    RecentRows,
    Range,
    Now,
    Unbounded,
    Hopping,       // RANGE size SLIDE slide, or TUMBLE size
    Session,       // size is the gap
    CountHopping,  // ROWS size SLIDE slide, or TUMBLE size ROWS
  };

  bool closes() const { return kind == Kind::Hopping || kind == Kind::Session || kind == Kind::CountHopping; }

  Kind kind = Kind::Unbounded;
  ExprPtr size;   // of all but Now and Unbounded
  ExprPtr slide;  // of Hopping and CountHopping; the same node as `size` if the window tumbles
  std::vector<ExprPtr> partition_by;
  ExprPtr where;
  SourceOffset offset = 0;

  ExprPtr time_column;  // that Siddhi's externalTime names

  ExprPtr epsilon;  // APPROXIMATE, of Rows, RecentRows and Range

  // Of Hopping only.
  ExprPtr shift;  // OFFSET
  std::optional<Name> time_zone;
  bool fill = false;
};

enum class JoinKind : uint8_t { Inner, Left, Right, Full };

// A comma or CROSS JOIN is an inner join with no condition.
struct Join {
  JoinKind kind = JoinKind::Inner;
  FromPtr left;
  FromPtr right;
  ExprPtr on;
  std::vector<Name> using_columns;
  bool natural = false;
  // Siddhi's `unidirectional` turns one off: the other side's rows then find it, but its own emit nothing.
  bool left_triggers = true;
  bool right_triggers = true;
};

// A function in FROM.
struct TableCall {
  Name name;
  std::vector<ExprPtr> args;
};

// PATTERN (...), with its parentheses resolved into a flat list of steps. The binder judges whether it can
// run.
struct Pattern {
  // alias=stream[filter], or NOT stream[filter] [FOR duration]
  struct Event {
    Name alias;
    ObjectName stream;
    ExprPtr filter;
    bool is_absent = false;
    ExprPtr duration;
    SourceOffset offset = 0;
  };

  struct Step {
    std::vector<Event> events;  // one, or the two of AND or OR
    bool is_either = false;     // OR
    // Of <m:n>, *, + and ?, which only a step of one event has.
    int64_t least = 1;
    int64_t most = 1;  // INT64_MAX for no limit
    SourceOffset offset = 0;
  };

  // EVERY on the steps from `first` to `last`.
  struct Every {
    size_t first = 0;
    size_t last = 0;
    SourceOffset offset = 0;
  };

  struct Key {
    ExprPtr expr;
    std::optional<ObjectName> stream;  // in Siddhi's `partition with`, the only stream that it is for
  };

  std::vector<Step> steps;
  std::vector<Every> everys;
  bool is_sequence = false;
  ExprPtr within;
  std::vector<Key> partition_by;
};

// TABLESAMPLE BERNOULLI (percent) REPEATABLE (seed)
struct Sample {
  ExprPtr percent;
  ExprPtr seed;
};

struct FromItem {
  std::variant<ObjectName, QueryPtr, Join, TableCall, Pattern> source;
  Name alias;
  std::vector<Name> column_aliases;
  std::optional<Sample> sample;  // only of a name or a query
  ExprPtr filter;                // Siddhi's s[filter], which comes before the window
  std::optional<Window> window;
  SourceOffset offset = 0;
};

struct SelectItem {
  ExprPtr expr;
  Name alias;
  SourceOffset end = 0;  // just past its text
};

struct Select {
  bool distinct = false;
  std::vector<ExprPtr> distinct_on;  // with these, `distinct` is false
  std::vector<SelectItem> items;
  FromPtr from;
  ExprPtr where;
  std::vector<SelectItem> group_by;  // an alias here is STREAM's `expr AS name`
  ExprPtr having;
  std::optional<Window> window;  // ksqlDB's WINDOW after FROM, where a bare integer SIZE counts rows
  ExprPtr qualify;
  // Siddhi's form: each arriving row, or each batch's group, gives a result, and HAVING reads output names.
  bool is_siddhi = false;
};

struct SetOperation {
  enum class Kind : uint8_t { Union, Intersect, Except };

  Kind kind = Kind::Union;
  bool all = false;
  QueryPtr left;
  QueryPtr right;
};

struct Values {
  std::vector<std::vector<ExprPtr>> rows;
};

// ISTREAM(q), DSTREAM(q) or RSTREAM(q), also when written SELECT ISTREAM(a, b) FROM ...
struct ToStream {
  enum class Kind : uint8_t { Inserted, Deleted, Whole };

  Kind kind = Kind::Inserted;
  QueryPtr relation;
};

struct CommonTable {
  Name name;
  std::vector<Name> column_aliases;
  QueryPtr query;
};

struct Emit {
  enum class Mode : uint8_t { Retracting, Accumulating, Discarding };

  ExprPtr every;
  bool every_counts_rows = false;
  ExprPtr lateness;
  std::optional<Mode> mode;
  SourceOffset offset = 0;
};

struct Query {
  std::vector<CommonTable> with;
  // A QueryPtr is a query in parentheses that has a WITH, ORDER BY, LIMIT, OFFSET or EMIT of its own.
  std::variant<Select, SetOperation, Values, ToStream, QueryPtr> body;
  std::vector<OrderItem> order_by;
  ExprPtr limit;
  ExprPtr skip;  // OFFSET
  std::optional<Emit> emit;
  SourceOffset offset = 0;
};

}  // namespace weir::ast
