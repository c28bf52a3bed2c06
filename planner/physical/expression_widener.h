#pragma once

#include <map>
#include <string_view>

#include "planner/logical/functions.h"
#include "planner/logical/plan.h"

// The part of widen_inputs that gives expressions and calls their new types.
namespace weir::plan {

// The columns whose types have changed, with their new types.
using NewTypes = std::map<ColumnId, Type>;

// Whether every value of `narrow` is, byte for byte, the same value of `wide`. Only then can saved state
// follow.
bool is_held_alike(Type narrow, Type wide);

// The 2BP01 that says why a query cannot follow the change.
SqlError cannot_follow(std::string_view reason);

// The overload to call in place of `function`, with arguments of these types. Throws if there is none.
const Signature& overload_for(const Signature& function, Overloads overloads, std::span<const Type> args);

class ExpressionWidener {
 public:
  // What the plan does with the values of an expression.
  struct Use {
    // They are kept, or are taken back later, so the rows from before the change must give what they gave.
    bool is_remembered = false;
    // A row that failed before the change may yet be taken back, and must then fail again.
    bool repeats_failures = false;
  };

  ExpressionWidener(Functions& functions, std::vector<Type> omitted_casts)
      : functions_(functions), omitted_casts_(std::move(omitted_casts)) {}

  // Returns whether the expression read any of the changed columns.
  bool widen(Expr& expr, const NewTypes& changed, Use use) const;
  // Throws if the query casts values of the narrow type to that very type, since the plan has no such cast.
  void check_omitted_casts(Type narrow, Type wide) const;

 private:
  void widen_call(Expr& call, const std::vector<Type>& old_types, Use use) const;
  void widen_cast(Expr& cast, Type old_type, Use use) const;
  void widen_choice(Expr& choice, const std::vector<Type>& old_types, Use use) const;
  Expr converted(Expr expr, TypeId type) const;

  Functions& functions_;
  std::vector<Type> omitted_casts_;
};

}  // namespace weir::plan
