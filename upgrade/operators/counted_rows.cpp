// Decodes the operators whose state was distinct rows with counts.

#include <algorithm>

#include "upgrade/operators/decoders.h"

namespace weir::format1 {
namespace {

ColumnPtr counts_at(const std::vector<int64_t>& counts, std::span<const Slot> slots) {
  return column_of_each(slots, [&](Slot slot) { return at(counts, slot); });
}

// Writes the table "rows", with these slots' rows and counts.
void write_counted_rows(const OperatorImage& image, const CountedRowsImage& counted,
                        const std::vector<Slot>& slots) {
  image.begin("rows", followed_by(plan::types_of(image.node().columns), {TypeId::BigInt}));
  in_parts(slots, [&](std::span<const Slot> part) {
    image.out.write(followed_by(counted.rows.read(part), {counts_at(counted.counts, part)}));
  });
}

CountedRowsImage read_counted_rows(const OperatorImage& image, std::string_view synopsis) {
  expect_synopsis(image.in, synopsis);
  return {image.in, plan::types_of(image.node().columns)};
}

}  // namespace

void convert_set_operation(const OperatorImage& image) {
  const CountedRowsImage left = read_counted_rows(image, "row counts");
  const auto right_counts = image.in.get_vector<int64_t>();
  image.begin("rows", followed_by(plan::types_of(image.node().columns), {TypeId::BigInt, TypeId::BigInt}));
  in_parts(left.rows.slots(), [&](std::span<const Slot> part) {
    image.out.write(
        followed_by(left.rows.read(part), {counts_at(left.counts, part), counts_at(right_counts, part)}));
  });
}

void convert_sample(const OperatorImage& image) {
  if (image.node().properties.is_stream) return image.convert_integer("rows seen", "rows seen");
  const CountedRowsImage copies = read_counted_rows(image, "rows seen");
  write_counted_rows(image, copies, copies.rows.slots());
}

void convert_final_contents(const OperatorImage& image) {
  const CountedRowsImage contents = read_counted_rows(image, "rows");
  write_counted_rows(image, contents, contents.rows.slots());
}

void convert_held_changes(const OperatorImage& image) {
  const CountedRowsImage held =
      read_counted_rows(image, image.node().as<plan::Hold>() ? "held changes" : "rows");
  write_counted_rows(image, held, image.in.get_vector<Slot>());
  image.in.get_vector<uint8_t>();  // whether each slot was in that list
  const auto due_times = image.in.get_vector<Time>();
  image.begin("due times", {TypeId::BigInt});
  image.out.write({{column_of_each(due_times)}, due_times.size()});
  image.begin("steps", {TypeId::BigInt});
  image.out.write(row_of_integers({image.in.get<int64_t>()}));
  image.in.get<int64_t>();  // how many rows had a count
}

void convert_expire(const OperatorImage& image) {
  const plan::Columns& columns = image.node().columns;
  const std::vector<Type> types =
      plan::types_at(columns, plan::indexes_of(columns, image.node().as<plan::Expire>()->keys));
  expect_synopsis(image.in, "keys");
  const CountedRowsImage keys(image.in, types);
  expect_synopsis(image.in, "expiries");
  const DueQueueImage expiries(image.in);

  std::vector<Slot> in_order = expiries.scheduled();
  std::ranges::copy_if(keys.rows.slots(), std::back_inserter(in_order),
                       [&](Slot key) { return !expiries.is_scheduled(key); });
  image.begin("keys", followed_by(types, {TypeId::BigInt}));
  in_parts(in_order, [&](std::span<const Slot> part) {
    Column due(TypeId::BigInt, part.size());
    for (size_t row = 0; row < part.size(); ++row) {
      if (expiries.is_scheduled(part[row])) {
        due.values<Time>()[row] = expiries.due(part[row]);
      } else {
        due.set_null(row);
      }
    }
    image.out.write(followed_by(keys.rows.read(part), {share(std::move(due))}));
  });
}

}  // namespace weir::format1
