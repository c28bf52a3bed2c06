#include <algorithm>

#include "planner/physical/choices.h"

namespace weir::plan {
namespace {

// As 1.0 and 1.00 are, or 0 and -0, or '1 day' and '24 hours'.
bool has_several_spellings(Type type) {
  if (type.is_array())
    return type.element() != TypeId::Real && type.element() != TypeId::Double &&
           has_several_spellings(type.element());
  return type.layout() == Layout::Float || type.id == TypeId::Interval || type.id == TypeId::Jsonb ||
         (type.id == TypeId::Numeric && type.length == 0);
}

void find_calls(Node& node, std::vector<AggregateCall*>& found) {
  const auto consider = [&](AggregateCall& call) {
    if (!call.distinct || call.function->name == "count") return;
    const Columns& input = node.input().columns;
    if (std::ranges::any_of(types_at(input, indexes_of(input, call.args)), has_several_spellings))
      found.push_back(&call);
  };
  if (auto* aggregate = node.as<Aggregate>(); aggregate && node.input().properties.retracts)
    std::ranges::for_each(aggregate->calls, consider);
  if (auto* over = node.as<Over>(); over && over->start.distance)
    std::ranges::for_each(over->calls, consider, &OverCall::call);
  for (Node& input : node.inputs) find_calls(input, found);
}

}  // namespace

std::vector<AggregateCall*> calls_that_need_spellings(Node& root) {
  std::vector<AggregateCall*> found;
  find_calls(root, found);
  return found;
}

}  // namespace weir::plan
