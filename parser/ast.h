#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "common/error.h"
#include "common/types.h"

// Queries and expressions as the user wrote them. Names are folded to lower case unless quoted.
// Different spellings of one idea are already one node here.
namespace weir::ast {

struct Expr;
struct Query;
struct FromItem;
using ExprPtr = std::shared_ptr<const Expr>;
using QueryPtr = std::shared_ptr<const Query>;
using FromPtr = std::shared_ptr<const FromItem>;

struct Name {
  std::string text;  // empty where an optional name is left out
  SourceOffset offset = 0;
};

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

// The fields that each kind uses are named beside it.
enum class ExprKind : uint8_t {
  Null,
  Boolean,    // text: "true" or "false"
  Number,     // text: as written, with the sign of a negative literal
  String,     // text: with escapes resolved
  Parameter,  // text: the digits of $n
  Default,    // DEFAULT in VALUES or SET
  Column,     // [qualifier.]text
  Star,       // [qualifier.]*, in a select list or as count's argument
  // text(args), with the other call fields. Also: operators by their symbol ("-" may have one argument,
  // != is "<>", LIKE is "~~", ILIKE is "~~*"), "and" and "or" with two or more arguments, "not", "is_null",
  // "is_distinct_from", and SQL's special syntax as the PostgreSQL function that it stands for.
  Call,
  Cast,        // args[0] to `type`; also a typed literal and a duration
  TryCast,     // the same
  Case,        // args: condition, result, ..., else (a Null if left out). CASE x WHEN y is x = y.
  InList,      // args[0] IN (args[1], ...)
  Subquery,    // (query)
  Exists,      // EXISTS (query)
  InSubquery,  // args[0] IN (query)
};

struct Expr {
  ExprKind kind = ExprKind::Null;
  SourceOffset offset = 0;  // of the operator or name, or else the start
  std::string text;
  std::string qualifier;
  std::vector<ExprPtr> args;
  Type type;
  QueryPtr query;

  // Calls of aggregates.
  bool distinct = false;
  ExprPtr filter;
};

struct SlidingWindow {
  enum class Kind : uint8_t { Rows, RecentRows, Range, Now, Unbounded };

  Kind kind = Kind::Unbounded;
  ExprPtr size;  // of Rows, RecentRows and Range
  std::vector<ExprPtr> partition_by;
  ExprPtr where;
  SourceOffset offset = 0;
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
};

struct FromItem {
  std::variant<ObjectName, QueryPtr, Join> source;
  Name alias;
  std::vector<Name> column_aliases;
  std::optional<SlidingWindow> window;
  SourceOffset offset = 0;
};

struct SelectItem {
  ExprPtr expr;
  Name alias;
};

struct Select {
  bool distinct = false;
  std::vector<ExprPtr> distinct_on;  // with these, `distinct` is false
  std::vector<SelectItem> items;
  FromPtr from;
  ExprPtr where;
  std::vector<SelectItem> group_by;  // an alias here is STREAM's `expr AS name`
  ExprPtr having;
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

// ISTREAM(q) or DSTREAM(q), also when written SELECT ISTREAM(a, b) FROM ...
struct ToStream {
  enum class Kind : uint8_t { Inserted, Deleted };

  Kind kind = Kind::Inserted;
  QueryPtr relation;
};

struct CommonTable {
  Name name;
  std::vector<Name> column_aliases;
  QueryPtr query;
};

struct Query {
  std::vector<CommonTable> with;
  // A QueryPtr is a query in parentheses that has a WITH, ORDER BY, LIMIT or OFFSET of its own.
  std::variant<Select, SetOperation, Values, ToStream, QueryPtr> body;
  std::vector<OrderItem> order_by;
  ExprPtr limit;
  ExprPtr skip;  // OFFSET
  SourceOffset offset = 0;
};

}  // namespace weir::ast
