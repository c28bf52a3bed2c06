#pragma once

#include <utility>

#include "planner/binder/scope.h"
#include "planner/planner.h"

namespace weir {

// Says which relation or function a name stands for. In a statement's own text that is what the session
// sees, and in a stored definition's it is what its bindings say.
class NameResolver {
 public:
  // While it lives, the text that is being bound is that of a definition with these bindings.
  class InDefinition {
   public:
    InDefinition(NameResolver& resolver, const Bindings& bindings)
        : resolver_(resolver), outer_(std::exchange(resolver.stored_, &bindings)) {}
    InDefinition(const InDefinition&) = delete;
    InDefinition& operator=(const InDefinition&) = delete;
    ~InDefinition() { resolver_.stored_ = outer_; }

   private:
    NameResolver& resolver_;
    const Bindings* outer_;
  };

  struct Found {
    InfoPtr object;                    // null for a built-in name, or one that nothing has
    std::string schema;                // the name by which the text knows its schema
    std::optional<size_t> noted;       // its place in NameUses::bindings, if the statement keeps those
    std::vector<BoundColumn> columns;  // as the text knows them, with those that have been dropped since
  };

  explicit NameResolver(const PlanContext& context) : context_(context) {}

  // Whether the text that is being bound is the statement's own.
  bool is_outermost() const { return stored_ == nullptr; }

  Found find_relation(const ast::ObjectName& name);
  // The user's function that a call means, if any. `name` has its schema in front if that is written.
  InfoPtr find_function(const std::string& name, SourceOffset offset);

  // Notes that the text reads this column, by its name or through a * at `offset`.
  void note_use(const Scope::Entry& column, SourceOffset offset, NameUses::Mention::Kind kind);

 private:
  Found find(const ast::ObjectName& name, bool is_built_in);

  const PlanContext& context_;
  const Bindings* stored_ = nullptr;
};

// The users' functions that an expression with no subquery calls.
Bindings functions_called(const PlanContext& context, const ast::Expr& expr);

}  // namespace weir
