#include <algorithm>

#include "planner/physical/choices.h"

namespace weir::plan {
namespace {

bool can_share_slices(const ClosingWindow& window, const Columns& input, const Functions& functions) {
  if (window.kind != ClosingWindow::Kind::Time || window.size <= window.slide || !window.aggregate ||
      window.zone || window.fill || window.ttl || window.trigger.fires_again())
    return false;
  // Each window shows a key as its own first row has it, so 1.0 and 1.00 cannot share slices.
  const auto has_one_spelling = [&](ColumnId key) {
    const Layout layout = input[index_of(input, key)].type.layout();
    return layout == Layout::Bool || layout == Layout::Int || layout == Layout::Text;
  };
  return std::ranges::all_of(window.aggregate->keys, has_one_spelling) && can_merge_calls(window, functions);
}

}  // namespace

bool can_merge_calls(const ClosingWindow& window, const Functions& functions) {
  return std::ranges::all_of(window.aggregate->calls, [&](const AggregateCall& call) {
    return !call.distinct && functions.can_merge(*call.function);
  });
}

void share_slices(Node& root, const Functions& functions) {
  if (auto* window = root.as<ClosingWindow>())
    window->shares_slices = can_share_slices(*window, root.input().columns, functions);
  for (Node& input : root.inputs) share_slices(input, functions);
}

}  // namespace weir::plan
