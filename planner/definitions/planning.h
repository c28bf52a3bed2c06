#pragma once

#include "planner/definitions.h"

namespace weir {
struct InlineFunction;
}  // namespace weir

namespace weir::definitions {

// The context in which one definition is planned. It has no parameters, and notes what its names stand for.
class Planning {
 public:
  // For a new definition. It notes what it asks of the session too.
  explicit Planning(const Definer& definer);
  // For a stored one, in the session and the time zone that it was made in.
  Planning(const Catalog& catalog, Functions& functions, const ObjectInfo& object);
  Planning(const Planning&) = delete;
  Planning& operator=(const Planning&) = delete;
  ~Planning();

  // Makes the names in a stored definition mean what they would in a new one, for a session with these.
  void bind_anew(const Names& names);
  // The query of a view, derived stream or sink.
  plan::Plan plan(const ast::Create& create, OptionReader& options);
  // The same, of the stored definition.
  plan::Plan plan(const ObjectInfo& object);

 private:
  std::unique_ptr<Functions> zoned_functions_;
  Names names_;
  Parameters no_parameters_;

 public:
  NameUses uses;
  DefiningSession session;
  PlanContext context;
};

// Sets them from the object's bindings and its columns' expressions. A running query also needs all that
// its plan reaches through views and functions, since it has those compiled in.
void set_dependencies(const Catalog& catalog, ObjectInfo& object, const plan::Plan* running = nullptr);
// Makes it the plan of an object that has a QueryInfo.
void store_plan(const Catalog& catalog, ObjectInfo& object, const plan::Plan& plan);
// Throws if its body has a mistake.
void check_function(PlanContext& context, const InlineFunction& function);

}  // namespace weir::definitions
