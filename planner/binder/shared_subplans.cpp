#include "planner/binder/shared_subplans.h"

#include <map>

#include "planner/logical/logical_plan.h"
#include "planner/physical/stored_plan.h"

namespace weir {
namespace {

using plan::Node;

class SubplanFinder {
 public:
  void count_uses(const Node& node) {
    if (node.common_table != 0) ++uses_[node.common_table];
    for (const Node& input : node.inputs) count_uses(input);
  }

  void share(Node& node) {
    for (Node& input : node.inputs) share(input);
    if (node.common_table == 0 || uses_.at(node.common_table) < 2) return;
    Node use{.columns = node.columns, .properties = node.properties, .depth = node.depth};
    // Each binding of one text hands out ids in the same order, so uses are alike if their ids start alike.
    const plan::ColumnId shift = node.columns.empty() ? 0 : node.columns[0].id;
    plan::shift_columns(node, -shift);
    for (plan::Column& column : node.columns) column.name.clear();
    std::shared_ptr<const Node>& subplan = subplans_[fingerprint_of(node)];
    if (!subplan) subplan = std::make_shared<const Node>(std::move(node));
    use.operation = plan::Shared{subplan, shift};
    node = std::move(use);
  }

 private:
  std::map<uint32_t, size_t> uses_;
  std::map<std::string, std::shared_ptr<const Node>> subplans_;
};

}  // namespace

plan::Node share_subplans(plan::Node root) {
  SubplanFinder finder;
  finder.count_uses(root);
  finder.share(root);
  return root;
}

}  // namespace weir
