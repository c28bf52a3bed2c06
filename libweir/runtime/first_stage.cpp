#include "libweir/runtime/first_stage.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "common/time/datetime.h"
#include "executor/operators/aggregate.h"

namespace weir::embedded {
namespace {

int64_t slice_width(const plan::ClosingWindow& window) {
  const int64_t width = std::gcd(window.size, window.slide);
  // A zone moves the windows by whole seconds.
  return window.zone ? std::gcd(width, kMicrosPerSecond) : width;
}

}  // namespace

FirstStage::FirstStage(const plan::Node& window)
    : width_(slice_width(*window.as<plan::ClosingWindow>())),
      shift_(floor_mod(window.as<plan::ClosingWindow>()->shift, width_)),
      accumulators_(group_shape(*window.as<plan::ClosingWindow>()->aggregate, window.input()).calls,
                    Retraction::None) {}

int64_t FirstStage::slice_of(Time time) const {
  return floor_div(time, width_) - static_cast<int64_t>(floor_mod(time, width_) < shift_);
}

FeederBatch FirstStage::aggregate(const FeederBatch& input, int64_t watermark_delay) {
  const size_t count = input.rows.count;
  std::map<std::pair<int64_t, int64_t>, GroupId> group_of_slices;
  auto last = group_of_slices.end();
  std::vector<GroupId> groups(count);
  Selection last_rows;
  std::vector<int64_t> sizes;
  for (RowIndex row = 0; row < count; ++row) {
    const Time time = input.times->values<Time>()[row];
    const Time watermark = saturating_add(time, input.lags->values<int64_t>()[row] - watermark_delay);
    const int64_t slice = slice_of(time);
    const std::pair slices(slice, watermark > time ? slice_of(watermark) : slice);
    if (last == group_of_slices.end() || last->first != slices) {
      last = group_of_slices.try_emplace(slices, sizes.size()).first;
      last_rows.resize(group_of_slices.size());
      sizes.resize(group_of_slices.size());
    }
    groups[row] = last->second;
    last_rows[last->second] = row;
    ++sizes[last->second];
  }

  accumulators_.grow(sizes.size());
  const std::vector<int8_t> weights(count, 1);
  const Selection never(count, kNoRow);
  RowErrors no_errors;
  accumulators_.fold(input.rows, {groups, weights, never, never}, no_errors);

  std::ranges::sort(last_rows);
  std::vector<GroupId> in_order;
  Column rows_in_group(TypeId::BigInt, last_rows.size());
  for (const RowIndex row : last_rows) {
    rows_in_group.values<int64_t>()[in_order.size()] = sizes[groups[row]];
    in_order.push_back(groups[row]);
  }
  FeederBatch output = input.gather(last_rows);
  output.rows = accumulators_.save_groups(in_order);
  output.rows.columns.push_back(share(std::move(rows_in_group)));
  accumulators_.clear(in_order);
  return output;
}

}  // namespace weir::embedded
