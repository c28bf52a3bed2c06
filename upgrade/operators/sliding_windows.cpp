// Decodes the rows of ROWS and RANGE windows.

#include <algorithm>

#include "upgrade/operators/decoders.h"

namespace weir::format1 {

void convert_sliding_window(const OperatorImage& image) {
  expect_synopsis(image.in, "window store");
  const std::vector<Type> types = plan::types_of(image.node().columns);
  const RowLogImage rows(image.in, types);
  const auto due_times = image.in.get_vector<Time>();
  const bool is_range = image.node().as<plan::Window>()->kind == plan::Window::Kind::Range;
  require(due_times.size() == (is_range ? rows.size() : 0));
  image.begin("rows", is_range ? followed_by(types, {TypeId::BigInt}) : types);
  in_parts(row_range(0, rows.size()), [&](std::span<const Slot> slots) {
    Rows part = rows.read(slots);
    if (is_range)
      part.columns.push_back(column_of_each(std::span(due_times).subspan(slots[0], slots.size())));
    image.out.write(part);
  });
}

void convert_partitioned_window(const OperatorImage& image) {
  struct Queue {
    Slot oldest;
    Slot newest;
    int64_t size;
  };
  expect_synopsis(image.in, "window store");
  const std::vector<Type> types = plan::types_of(image.node().columns);
  const KeyTableImage partitions(image.in);
  const auto queues = image.in.get_vector<Queue>();
  const RowPoolImage rows(image.in, types);
  const auto next = image.in.get_vector<Slot>();
  std::vector<Slot> in_order;
  for (const Slot partition : partitions.slots()) {
    std::ranges::copy(
        linked_slots(at(queues, partition).oldest, next.size(), [&](Slot row) { return at(next, row); }),
        std::back_inserter(in_order));
  }
  require(in_order.size() == rows.slots().size());
  image.begin("rows", types);
  in_parts(in_order, [&](std::span<const Slot> slots) { image.out.write(rows.read(slots)); });
}

}  // namespace weir::format1
