#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/time/time_zone.h"
#include "common/types/signature.h"
#include "common/types/value.h"

namespace weir::plan {

// Names a column throughout one plan, wherever rewrites move it.
using ColumnId = uint32_t;
using ColumnSet = std::set<ColumnId>;

struct Column {
  ColumnId id = 0;
  Type type;
  std::string name;
};

using Columns = std::vector<Column>;

// The place of a column that is known to be there.
size_t index_of(const Columns& columns, ColumnId id);
std::vector<size_t> indexes_of(const Columns& columns, const std::vector<ColumnId>& ids);
ColumnSet ids_of(const Columns& columns);
std::vector<Type> types_of(const Columns& columns);
std::vector<Type> types_at(const Columns& columns, const std::vector<size_t>& indexes);

enum class ExprKind : uint8_t {
  Column,
  Constant,
  Parameter,  // only while a statement is described: it runs with constants in their place
  Outer,      // only while a subquery is bound: a value of the row for which it is evaluated
  StepTime,   // the time of the row's step, which is what `rowtime` means
  StepRow,    // with StepTime, tells the row's step from every other
  Call,
  Cast,          // one that the user wrote
  ImplicitCast,  // one that the binder added
  TryCast,
  And,
  Or,
  Case,  // condition, result, ..., else
  Coalesce,
};

// A typed expression, in which every argument already has the type that its function takes.
struct Expr {
  static Expr of(const Column& column);
  static Expr constant(Value value);
  static Expr make(ExprKind kind, Type type, std::vector<Expr> args);

  bool is_call(std::string_view name) const { return kind == ExprKind::Call && function->name == name; }
  // Whether it, or any part of it, passes the test.
  bool any(const std::function<bool(const Expr&)>& test) const;
  bool has(ExprKind wanted) const;
  bool can_fail() const;
  // Whether its value depends on nothing but the columns that it reads.
  bool is_pure() const;
  size_t size() const;
  size_t depth() const;
  void collect_columns(ColumnSet& into) const;
  bool reads_only(const ColumnSet& columns) const;
  bool reads_any(const ColumnSet& columns) const;

  bool operator==(const Expr& other) const;

  ExprKind kind = ExprKind::Constant;
  Type type;
  SourceOffset offset = 0;
  uint32_t id = 0;   // of a Column or an Outer, or the index of a Parameter
  std::string name;  // of a Column, for people
  Value value;
  const Signature* function = nullptr;
  std::vector<Expr> args;
  std::optional<TimeZone> zone;  // of a call or a cast, if it is not the query's
};

// Replaces the outermost parts for which `replacement` gives something.
Expr substitute(Expr expr, const std::function<std::optional<Expr>(const Expr&)>& replacement);

// Hands out the ids of one plan.
class ColumnMaker {
 public:
  Column make(Type type, std::string name) { return {next_++, type, std::move(name)}; }
  // The column that an expression is, or else a new one named after it.
  Column column_for(const Expr& expr);

 private:
  ColumnId next_ = 0;
};

// The operands of nested ANDs, and back. No operands make TRUE.
std::vector<Expr> conjuncts_of(Expr predicate);
Expr conjunction(std::vector<Expr> operands);

// As SQL, for EXPLAIN and messages.
std::string to_string(const Expr& expr);

}  // namespace weir::plan
