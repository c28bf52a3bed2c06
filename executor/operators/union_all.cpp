#include "executor/operators/union_all.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "executor/operators/step_merge.h"

namespace weir {
namespace {

// The parts are on one timeline. This is a counting sort, with two places for each step.
Batch merge_by_step(std::span<const Batch> parts) {
  const auto has_rows = [](const Batch& part) { return part.size() > 0; };
  if (std::ranges::count_if(parts, has_rows) <= 1) {
    const auto only = std::ranges::find_if(parts, has_rows);
    return only == parts.end() ? parts[0] : *only;
  }
  std::vector<Rows> rows;
  std::vector<std::vector<uint32_t>> ranks;
  std::vector<uint32_t> next_of_rank(2 * parts[0].timeline->size() + 1);
  for (const Batch& part : parts) {
    rows.push_back(part.rows);
    std::vector<uint32_t>& own = ranks.emplace_back(part.size());
    uint32_t rank = 0;
    for (size_t row = 0; row < own.size(); ++row) {
      rank = std::max(rank, 2 * part.step_of(row) + static_cast<uint32_t>(part.diff_of(row) >= 0));
      own[row] = rank;
      ++next_of_rank[rank + 1];
    }
  }
  std::partial_sum(next_of_rank.begin(), next_of_rank.end(), next_of_rank.begin());

  const size_t count = next_of_rank.back();
  std::vector<RowPlace> order(count);
  Changes changes{.diffs = std::vector<int8_t>(count), .steps = std::vector<StepIndex>(count)};
  for (uint32_t part = 0; part < parts.size(); ++part) {
    for (RowIndex row = 0; row < ranks[part].size(); ++row) {
      const uint32_t place = next_of_rank[ranks[part][row]]++;
      order[place] = {part, row};
      changes.diffs[place] = parts[part].diff_of(row);
      changes.steps[place] = ranks[part][row] / 2;
    }
  }
  return changes.finish(gather(rows, order), parts[0].timeline, Boundary::None);
}

}  // namespace

size_t UnionAll::advance() {
  sides_.resize(inputs_.size());
  bool has_all = true;
  for (size_t i = 0; i < sides_.size(); ++i) has_all &= fill(i);
  if (!has_all) {
    // A full queue could stop the source of the input that it waits for.
    for (size_t i = 0; i < sides_.size(); ++i) {
      while (!inputs_[i]->empty()) sides_[i].taken.push_back(*inputs_[i]->pop());
    }
    return 0;
  }
  if (!timeline_) start_round();

  // No input will have a row before this step.
  StepIndex known = UINT32_MAX;
  for (Input& side : sides_) {
    Batch& rest = *side.rest;
    if (rest.timeline != timeline_) rest = rest.moved(timeline_, side.moved_to);
    if (!rest.ends_round()) known = std::min(known, rest.steps->back());
  }
  const Boundary boundary = known == UINT32_MAX ? sides_[0].rest->boundary : Boundary::None;
  std::vector<Batch> parts;
  for (Input& side : sides_) {
    const Batch rest = *std::exchange(side.rest, std::nullopt);
    const size_t count = std::ranges::upper_bound(*rest.steps, known) - rest.steps->begin();
    parts.push_back(rest.slice(0, count));
    if (boundary == Boundary::None && (count < rest.size() || rest.ends_round()))
      side.rest = rest.slice(count, rest.size() - count);
  }
  Batch merged = merge_by_step(parts);
  merged.boundary = boundary;
  if (merged.ends_round()) timeline_.reset();
  const size_t cost = Queue::load_of(merged);
  emit(std::move(merged));
  return cost;
}

bool UnionAll::fill(size_t input) {
  Input& side = sides_[input];
  const auto is_enough = [&](const Batch& last) { return last.ends_round() || !needs_whole_steps_; };
  while (!side.rest) {
    if (const auto last = std::ranges::find_if(side.taken, is_enough); last != side.taken.end()) {
      side.rest = concatenate(std::vector(side.taken.begin(), last + 1));
      side.taken.erase(side.taken.begin(), last + 1);
    } else if (std::optional<Batch> batch = inputs_[input]->pop()) {
      side.taken.push_back(std::move(*batch));
    } else {
      return false;
    }
  }
  return true;
}

void UnionAll::start_round() {
  std::vector<TimelinePtr> timelines;
  for (const Input& side : sides_) timelines.push_back(side.rest->timeline);
  CommonTimeline common = common_timeline(timelines);
  timeline_ = std::move(common.steps);
  for (size_t i = 0; i < sides_.size(); ++i) sides_[i].moved_to = std::move(common.moved_to[i]);
}

}  // namespace weir
