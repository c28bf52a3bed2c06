// Decodes the state of the operator that merged a query's inputs, and put their rows in time order.

#include <algorithm>
#include <array>
#include <tuple>

#include "upgrade/operators/decoders.h"

namespace weir::format1 {
namespace {

struct InputClockImage {
  Time watermark;
  std::array<uint8_t, 3> from_plan;
  uint8_t has_ended;
};

struct WaitingRowImage {
  Time time;
  Position position;
  uint32_t input;
  RowPlace place;
};

static_assert(sizeof(InputClockImage) == 16 && sizeof(WaitingRowImage) == 32);

void convert_clocks(size_t inputs, ByteReader& in, TableSink& out) {
  expect_synopsis(in, "watermarks");
  const auto clocks = in.get_vector<InputClockImage>();
  require(clocks.size() == inputs);
  out.begin({kSourceOperator, "input clocks", {TypeId::BigInt, TypeId::BigInt, TypeId::Boolean}});
  out.write({{column_of_each(first_places(inputs)), column_of_each(clocks, &InputClockImage::watermark),
              column_of_each(clocks, [](const InputClockImage& clock) { return clock.has_ended != 0; })},
             inputs});
  const auto [watermark, newest_row, server_clock] = in.get<std::array<Time, 3>>();
  out.begin({kSourceOperator, "clock", std::vector<Type>(3, TypeId::BigInt)});
  out.write(row_of_integers({watermark, newest_row, server_clock}));
}

// A queue of the rows that came in order, and a heap of the others.
std::vector<WaitingRowImage> read_waiting_order(ByteReader& in) {
  auto rows = in.get_vector<WaitingRowImage>();
  const auto is_later = [](const WaitingRowImage& a, const WaitingRowImage& b) {
    return std::tie(a.time, a.position) > std::tie(b.time, b.position);
  };
  for (auto heap = in.get_vector<WaitingRowImage>(); !heap.empty(); heap.pop_back()) {
    rows.push_back(heap.front());
    std::ranges::pop_heap(heap, is_later);
  }
  return rows;
}

void convert_waiting_rows(const std::vector<plan::Input>& inputs, ByteReader& in, TableSink& out) {
  expect_synopsis(in, "rows waiting for the watermark");
  std::vector<RowChunksImage> chunks;
  chunks.reserve(inputs.size());
  for (const plan::Input& input : inputs) chunks.emplace_back(in, input.types());
  const std::vector<WaitingRowImage> all = read_waiting_order(in);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].object->is_stream) continue;
    out.begin({kSourceOperator, fmt::format("waiting rows {}", i),
               followed_by(inputs[i].types(), {TypeId::BigInt, TypeId::BigInt})});
    std::vector<WaitingRowImage> own = all;
    std::erase_if(own, [&](const WaitingRowImage& row) { return row.input != i; });
    in_parts(own, [&](std::span<const WaitingRowImage> part) {
      std::vector<RowPlace> places(part.size());
      std::ranges::transform(part, places.begin(), &WaitingRowImage::place);
      out.write(followed_by(chunks[i].read(places), {column_of_each(part, &WaitingRowImage::time),
                                                     column_of_each(part, &WaitingRowImage::position)}));
    });
  }
}

}  // namespace

void convert_source(const plan::Plan& plan, ByteReader& in, TableSink& out) {
  convert_clocks(plan.inputs.size(), in, out);
  const auto is_stream = [](const plan::Input& input) { return input.object->is_stream; };
  if (plan.is_ordered && std::ranges::any_of(plan.inputs, is_stream))
    convert_waiting_rows(plan.inputs, in, out);
}

}  // namespace weir::format1
