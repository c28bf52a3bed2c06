#include "common/columns/batch.h"

#include <algorithm>

namespace weir {
namespace {

template <class T>
std::shared_ptr<const std::vector<T>> share_vector(std::vector<T> values) {
  return std::make_shared<const std::vector<T>>(std::move(values));
}

template <class T>
std::vector<T> pick(std::span<const T> values, std::span<const uint32_t> indexes) {
  std::vector<T> picked(indexes.size());
  for (size_t i = 0; i < indexes.size(); ++i) picked[i] = values[indexes[i]];
  return picked;
}

template <class T>
std::vector<T> copy_range(const std::vector<T>& values, size_t first, size_t count) {
  const auto range = std::span(values).subspan(first, count);
  return {range.begin(), range.end()};
}

std::shared_ptr<const std::vector<int8_t>> share_if_any_removes(std::vector<int8_t> diffs) {
  const bool only_adds = std::ranges::all_of(diffs, [](int8_t diff) { return diff == 1; });
  return only_adds ? nullptr : share_vector(std::move(diffs));
}

}  // namespace

Batch Batch::in_step(Rows rows, TimelinePtr timeline, StepIndex step) {
  auto steps = share_vector(std::vector<StepIndex>(rows.count, step));
  return {.rows = std::move(rows), .timeline = std::move(timeline), .steps = std::move(steps)};
}

Batch Batch::with_rows(Rows other) const { return {std::move(other), timeline, steps, diffs, boundary}; }

Batch Batch::gather(std::span<const RowIndex> selection) const {
  return {rows.gather(selection), timeline, share_vector(pick<StepIndex>(*steps, selection)),
          diffs ? share_if_any_removes(pick<int8_t>(*diffs, selection)) : nullptr, boundary};
}

Batch Batch::slice(size_t first, size_t count) const {
  if (count == size()) return *this;
  return {rows.slice(first, count), timeline, share_vector(copy_range(*steps, first, count)),
          diffs ? share_if_any_removes(copy_range(*diffs, first, count)) : nullptr,
          first + count == size() ? boundary : Boundary::None};
}

Batch Batch::slice_steps(StepIndex first, StepIndex end) const {
  if (end - first == timeline->size()) return *this;
  const size_t first_row = std::ranges::lower_bound(*steps, first) - steps->begin();
  const size_t end_row = std::ranges::lower_bound(*steps, end) - steps->begin();
  Batch part = slice(first_row, end_row - first_row);
  std::vector<StepIndex> shifted = *part.steps;
  for (StepIndex& step : shifted) step -= first;
  part.steps = share_vector(std::move(shifted));
  part.timeline = share(copy_range(*timeline, first, end - first));
  part.boundary = Boundary::Round;
  return part;
}

Batch Batch::moved(TimelinePtr other, std::span<const StepIndex> moved_to) const {
  return {rows, std::move(other), share_vector(pick<StepIndex>(moved_to, *steps)), diffs, boundary};
}

size_t Batch::bytes() const {
  const size_t steps_bytes = timeline && ends_round() ? timeline->size() * sizeof(Step) : 0;
  return sizeof(Batch) + rows.bytes() + steps_bytes + size() * sizeof(StepIndex);
}

Batch concatenate(std::span<const Batch> parts) {
  if (parts.size() == 1) return parts[0];
  const bool one_round = std::ranges::none_of(parts.first(parts.size() - 1), &Batch::ends_round);
  Timeline joined;
  std::vector<Rows> rows;
  Changes changes;
  for (const Batch& part : parts) {
    rows.push_back(part.rows);
    const auto shifted = [shift = static_cast<StepIndex>(joined.size())](StepIndex step) {
      return shift + step;
    };
    changes.steps.resize(changes.steps.size() + part.size());
    if (part.size() > 0)
      std::ranges::transform(*part.steps, std::span(changes.steps).last(part.size()).begin(), shifted);
    if (part.diffs) changes.diffs.insert(changes.diffs.end(), part.diffs->begin(), part.diffs->end());
    changes.diffs.resize(changes.steps.size(), 1);
    if (!one_round && part.ends_round())
      joined.insert(joined.end(), part.timeline->begin(), part.timeline->end());
  }
  return changes.finish(concatenate(rows), one_round ? parts[0].timeline : share(std::move(joined)),
                        parts.back().boundary);
}

void Changes::reserve(size_t count) {
  rows.reserve(count);
  diffs.reserve(count);
  steps.reserve(count);
}

Batch Changes::finish(Rows values, TimelinePtr timeline, Boundary boundary) {
  Batch batch{std::move(values), std::move(timeline), share_vector(std::move(steps)),
              share_if_any_removes(std::move(diffs)), boundary};
  *this = {};
  return batch;
}

}  // namespace weir
