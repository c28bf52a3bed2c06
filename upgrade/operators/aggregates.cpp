// GROUP BY, and the sliding windows that kept summaries in place of rows.

#include <algorithm>
#include <utility>

#include "upgrade/operators/accumulators.h"
#include "upgrade/operators/sketch_images.h"

namespace weir::format1 {
namespace {

// The order in which Weir 0.1 took `top` to take back those of its rows that agree in `keys`.
Retraction retraction_below(const plan::Node& top, std::vector<plan::ColumnId> keys) {
  for (const plan::Node* node = &top; node->properties.retracts; node = &node->input()) {
    if (const auto* window = node->as<plan::Window>()) {
      const auto is_key = [&](plan::ColumnId column) {
        return std::ranges::find(keys, column) != keys.end();
      };
      return std::ranges::all_of(window->partition, is_key) ? Retraction::OldestFirst : Retraction::Any;
    }
    if (node->as<plan::Filter>()) continue;
    const auto* project = node->as<plan::Project>();
    if (!project) return Retraction::Any;
    std::vector<plan::ColumnId> below;
    for (const plan::ColumnId key : keys) {
      const plan::Expr& expr = project->exprs[plan::index_of(node->columns, key)];
      if (expr.kind == plan::ExprKind::Column) below.push_back(expr.id);
    }
    keys = std::move(below);
  }
  return Retraction::None;
}

std::vector<Type> key_types_of(const plan::Node& aggregate) {
  const plan::Columns& input = aggregate.input().columns;
  return plan::types_at(input, plan::indexes_of(input, aggregate.as<plan::Aggregate>()->keys));
}

NamedGroups named_by_slots(const CountedRowsImage& keys, std::vector<Type> types) {
  return {std::move(types), keys.rows.slots(),
          [&keys](std::span<const Slot> groups) { return keys.rows.read(groups); }};
}

void convert_summaries(const OperatorImage& image, const NamedGroups& names) {
  const std::vector<plan::AggregateCall>& calls = image.node().as<plan::Aggregate>()->calls;
  image.begin("halvings", {TypeId::BigInt});
  image.out.write(row_of_integers({image.in.get<int32_t>()}));

  std::vector<Type> columns(2 + calls.size(), TypeId::Bytea);
  columns[0] = columns[1] = TypeId::BigInt;
  GroupTableWriter table(image, "summaries", names, columns);
  const size_t slot_end = image.in.get_count();
  for (Slot group = 0; group < slot_end; ++group) {
    const auto clock = image.in.get<Time>();
    const auto last_due = image.in.get<Time>();
    if (!std::ranges::binary_search(names.groups, group)) {
      require(last_due == kNoTime);
      continue;
    }
    table.add(clock, last_due);
    for (const plan::AggregateCall& call : calls)
      last_due == kNoTime ? table.add(std::nullopt)
                          : table.add(convert_sliding_summary(call.function->name, image.in));
    table.assign_to(group);
  }
  table.flush();
}

}  // namespace

void convert_aggregate(const OperatorImage& image) {
  const plan::Aggregate& aggregate = *image.node().as<plan::Aggregate>();
  const plan::Node& input = image.node().input();
  expect_synopsis(image.in, "groups");
  const CountedRowsImage keys(image.in, key_types_of(image.node()));
  const AccumulatorsImage calls(image.in, aggregate.calls, input.columns,
                                retraction_below(input, aggregate.keys));

  const NamedGroups names = named_by_slots(keys, key_types_of(image.node()));
  GroupTableWriter table(image, "groups", names, {TypeId::BigInt});
  for (const Slot group : names.groups) {
    table.add(at(keys.counts, group));
    table.assign_to(group);
  }
  table.flush();
  calls.write_tables(image, names);
}

void convert_summarised_window(const OperatorImage& image) {
  expect_synopsis(image.in, "summaries");
  const CountedRowsImage keys(image.in, key_types_of(image.node()));
  const NamedGroups names = named_by_slots(keys, key_types_of(image.node()));
  convert_summaries(image, names);

  expect_synopsis(image.in, "due times");
  const DueQueueImage due(image.in);
  GroupTableWriter table(image, "due times", names, {TypeId::BigInt});
  for (const Slot group : due.scheduled()) {
    table.add(due.due(group));
    table.assign_to(group);
  }
  table.flush();
  image.convert_integer("rows seen", "rows seen");
}

}  // namespace weir::format1
