#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planner/logical/type_rules.h"
#include "planner/planner.h"

namespace weir {

struct SortDirection {
  bool operator==(const SortDirection&) const = default;

  bool descending = false;
  bool nulls_first = false;
};

std::vector<SortDirection> directions_of(const std::vector<ast::OrderItem>& order);

// Makes typed expressions from typed parts: chooses overloads, adds casts and folds constants.
class ExpressionBuilder {
 public:
  explicit ExpressionBuilder(PlanContext& context) : context_(context) {}

  plan::Expr parameter(size_t index, SourceOffset offset);
  plan::Expr call(const std::string& name, std::vector<plan::Expr> args, SourceOffset offset);
  plan::Expr call(const std::string& name, plan::Expr arg);
  plan::Expr call(const std::string& name, plan::Expr left, plan::Expr right);
  // Also casts the arguments to what it takes. Throws if there is none.
  const Signature& resolve(const std::string& name, Overloads overloads, std::vector<plan::Expr>& args,
                           SourceOffset offset);

  // `what` says in a message what must have that type, such as `argument of WHERE`.
  plan::Expr coerce(plan::Expr expr, Type type, Coercion coercion, std::string_view what = "value");
  plan::Expr try_cast(plan::Expr expr, Type type);
  // An expression that has no type yet becomes TEXT.
  plan::Expr typed(plan::Expr expr);
  // Casts them all to their common type, which it returns.
  Type unify(const std::vector<plan::Expr*>& exprs, std::string_view construct);
  // CASE: condition, result, ..., else.
  plan::Expr choose(std::vector<plan::Expr> args);
  plan::Expr coalesce(std::vector<plan::Expr> args);
  // Bytes that sort as rows do by these keys.
  plan::Expr sort_key(std::vector<plan::Expr> keys, const std::vector<SortDirection>& directions);

  // For a construct that reads an operand twice. It limits the total, which nesting could make exponential.
  plan::Expr duplicate(const plan::Expr& expr);
  // Counts parts that a view, a function or a repeated operand has added to the statement.
  void count_added_parts(size_t parts, SourceOffset offset);
  // Nothing if it depends on a parameter that has no value yet.
  std::optional<Value> evaluate(const plan::Expr& expr);

  // In catalog_binder.cpp. What pg::Contents has for a key under a topic, or NULL.
  plan::Expr catalog_entry(std::string_view topic, plan::Expr key);

  // While it is set, calls and casts are worked out in this zone, whatever that of their query.
  std::optional<TimeZone> fixed_zone;
  std::vector<Type> omitted_casts;  // as in plan::Plan

 private:
  plan::Expr directory(std::string_view topic);
  // Between a type such as regclass and text. An unknown name gives NULL unless it `must_exist`.
  plan::Expr name_of_oid(plan::Expr oid);
  plan::Expr oid_of_name(plan::Expr name, Type type, bool must_exist);

  plan::Expr give_type(plan::Expr untyped, Type type, Coercion coercion);
  plan::Expr fold(plan::Expr expr);
  SqlError no_overload(const std::string& name, Overloads overloads, const std::vector<Type>& types) const;

  PlanContext& context_;
  size_t added_parts_ = 0;
};

// An integer of the least type that holds it; else NUMERIC, or DOUBLE PRECISION if that would lose digits.
Value number_literal(const std::string& text);

Type common_type_or_throw(Type a, Type b, std::string_view construct, SourceOffset offset);

}  // namespace weir
