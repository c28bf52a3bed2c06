#include "common/encoding/packing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace weir {
namespace {

// A run of integers is stored as a line (a base and a stride), and then each value's distance above that
// line, all in one width. Sums wrap, so any values can be packed.
constexpr size_t kRunValues = 1024;
constexpr size_t kMostValuesInByte = 64;
using Run = std::array<uint64_t, kRunValues>;

template <class Visitor>
void with_width(uint8_t width, const Visitor& visitor) {
  if (width == 1) visitor.template operator()<uint8_t>();
  if (width == 2) visitor.template operator()<uint16_t>();
  if (width == 4) visitor.template operator()<uint32_t>();
  if (width == 8) visitor.template operator()<uint64_t>();
}

// How far values stray from the line that goes up by `stride`.
struct Fit {
  Fit(std::span<const uint64_t> values, uint64_t line_stride) : stride(line_stride) {
    auto least = static_cast<int64_t>(values[0]);
    int64_t greatest = least;
    uint64_t line = 0;
    for (const uint64_t value : values) {
      least = std::min(least, static_cast<int64_t>(value - line));
      greatest = std::max(greatest, static_cast<int64_t>(value - line));
      line += stride;
    }
    base = least;
    const auto bytes = static_cast<uint8_t>((std::bit_width(static_cast<uint64_t>(greatest) - base) + 7) / 8);
    width = bytes == 0 ? 0 : std::bit_ceil(bytes);
  }

  uint64_t stride;
  uint64_t base;
  uint8_t width;
};

void pack_run(std::span<const uint64_t> values, ByteWriter& out) {
  const size_t last = values.size() - 1;
  const uint64_t stride = last == 0 ? 0 : (values[last] - values[0]) / last;
  // Positions, and times at a steady pace, lie near a rising line. The middle value tells them from others.
  const uint64_t miss = values[last / 2] - values[0] - stride * (last / 2);
  const bool rises = values[last] > values[0] && miss + stride * last / 16 <= stride * last / 8;
  const Fit fit(values, rises ? stride : 0);
  out.put(fit.base);
  out.put(fit.stride);
  out.put(fit.width);
  with_width(fit.width, [&]<class Word>() {
    std::array<Word, kRunValues> words;
    uint64_t line = fit.base;
    for (size_t i = 0; i < values.size(); ++i, line += fit.stride) words[i] = values[i] - line;
    out.put_bytes({reinterpret_cast<const char*>(words.data()), values.size() * sizeof(Word)});
  });
}

void unpack_run(std::span<uint64_t> values, ByteReader& in) {
  auto line = in.get<uint64_t>();
  const auto stride = in.get<uint64_t>();
  const auto width = in.get<uint8_t>();
  in.require(width <= 8 && std::popcount(width) <= 1);
  for (uint64_t& value : values) value = std::exchange(line, line + stride);
  with_width(width, [&]<class Word>() {
    std::array<Word, kRunValues> words;
    in.get_into(words.data(), values.size() * sizeof(Word));
    for (size_t i = 0; i < values.size(); ++i) values[i] += words[i];
  });
}

template <class Get>
void pack_integers(size_t count, ByteWriter& out, const Get& get) {
  Run run;
  for (size_t first = 0; first < count; first += kRunValues) {
    const size_t size = std::min(kRunValues, count - first);
    for (size_t i = 0; i < size; ++i) run[i] = get(first + i);
    pack_run({run.data(), size}, out);
  }
}

template <class Set>
void unpack_integers(size_t count, ByteReader& in, const Set& set) {
  Run run;
  for (size_t first = 0; first < count; first += kRunValues) {
    const size_t size = std::min(kRunValues, count - first);
    unpack_run({run.data(), size}, in);
    for (size_t i = 0; i < size; ++i) set(first + i, run[i]);
  }
}

void unpack_texts(Column& column, ByteReader& in) {
  std::vector<uint32_t> sizes(column.size());
  size_t total = 0;
  unpack_integers(sizes.size(), in, [&](size_t row, uint64_t size) { total += sizes[row] = size; });
  in.require(total <= in.most_bytes());
  char* next = column.allocate_text(total);
  in.get_into(next, total);
  for (size_t row = 0; row < sizes.size(); next += sizes[row++])
    column.values<Text>()[row] = Text({next, sizes[row]});
}

}  // namespace

void pack_column(const Column& column, size_t count, ByteWriter& out) {
  out.put_type(column.type());
  const uint8_t* nulls = column.nulls();
  out.put(nulls != nullptr);
  if (nulls) out.put_bytes({reinterpret_cast<const char*>(nulls), count});
  const Layout layout = column.type().layout();
  if (layout == Layout::Int) {
    for (size_t first = 0; first < count; first += kRunValues)
      pack_run({column.values<uint64_t>() + first, std::min(kRunValues, count - first)}, out);
  } else if (layout == Layout::Text) {
    const std::span texts(column.values<Text>(), count);
    pack_integers(count, out, [&](size_t row) { return texts[row].size(); });
    for (const Text& text : texts) out.put_bytes(text.view());
  } else {
    out.put_bytes({column.values<char>(), count * width_of(layout)});
  }
}

Column unpack_column(size_t count, ByteReader& in) {
  in.require(count / kMostValuesInByte <= in.most_bytes());
  Column column(in.get_type(), count);
  const std::string nulls(in.get<bool>() ? in.get_bytes(count) : "");
  const Layout layout = column.type().layout();
  if (layout == Layout::Int) {
    for (size_t first = 0; first < count; first += kRunValues)
      unpack_run({column.values<uint64_t>() + first, std::min(kRunValues, count - first)}, in);
  } else if (layout == Layout::Text) {
    unpack_texts(column, in);
  } else {
    in.get_into(column.values<char>(), count * width_of(layout));
  }
  for (size_t row = 0; row < nulls.size(); ++row) {
    if (nulls[row] != 0) column.set_null(row);
  }
  return column;
}

void pack_steps(const Batch& batch, ByteWriter& out) {
  const Timeline& steps = *batch.timeline;
  out.put<uint64_t>(steps.size());
  pack_integers(steps.size(), out, [&](size_t i) { return steps[i].cause.file_time; });
  pack_integers(steps.size(), out, [&](size_t i) { return steps[i].cause.position; });
  pack_integers(steps.size(), out, [&](size_t i) { return steps[i].time; });
  pack_integers(steps.size(), out, [&](size_t i) { return steps[i].watermark; });
  pack_integers(steps.size(), out, [&](size_t i) { return Position{steps[i].row}; });
  pack_integers(steps.size(), out, [&](size_t i) { return static_cast<uint64_t>(steps[i].kind); });
  out.put<uint64_t>(batch.size());
  pack_integers(batch.size(), out, [&](size_t row) { return batch.step_of(row); });
  out.put(batch.diffs != nullptr);
  if (batch.diffs) out.put_vector(*batch.diffs);
}

Batch unpack_steps(ByteReader& in) {
  Timeline steps(in.get_count(kMostValuesInByte));
  const size_t count = steps.size();
  in.require(count > 0);
  unpack_integers(count, in, [&](size_t i, uint64_t value) { steps[i].cause.file_time = value; });
  unpack_integers(count, in, [&](size_t i, uint64_t value) { steps[i].cause.position = value; });
  unpack_integers(count, in, [&](size_t i, uint64_t value) { steps[i].time = value; });
  unpack_integers(count, in, [&](size_t i, uint64_t value) { steps[i].watermark = value; });
  unpack_integers(count, in, [&](size_t i, uint64_t value) { steps[i].row = value; });
  unpack_integers(count, in, [&](size_t i, uint64_t value) { steps[i].kind = static_cast<StepKind>(value); });

  Changes changes{.steps = std::vector<StepIndex>(in.get_count(kMostValuesInByte))};
  const Rows rows{.count = changes.steps.size()};
  unpack_integers(rows.count, in, [&](size_t row, uint64_t step) { changes.steps[row] = step; });
  in.require(std::ranges::is_sorted(changes.steps) && (rows.count == 0 || changes.steps.back() < count));
  if (in.get<bool>()) {
    changes.diffs = in.get_vector<int8_t>();
    in.require(changes.diffs.size() == rows.count);
  }
  return changes.finish(rows, share(std::move(steps)), Boundary::Round);
}

void pack_batch(const Batch& batch, ByteWriter& out) {
  pack_steps(batch, out);
  out.put_rows(batch.rows);
}

Batch unpack_batch(ByteReader& in) {
  const Batch steps = unpack_steps(in);
  Rows rows = in.get_rows();
  in.require(rows.count == steps.size());
  return steps.with_rows(std::move(rows));
}

}  // namespace weir
