#include "executor/over/frames.h"

#include <algorithm>

#include "executor/operators/aggregate.h"
#include "executor/operators/ordering.h"

namespace weir {

using Kind = plan::OverCall::Kind;

std::vector<Accumulators::Call> aggregates_of(const plan::Over& over, const plan::Columns& input) {
  std::vector<Accumulators::Call> calls;
  for (const plan::OverCall& call : over.calls) {
    if (call.kind == Kind::Aggregate) calls.push_back(locate_call(call.call, input));
  }
  return calls;
}

void FrameMoves::reserve(size_t moves) {
  rows.reserve(moves);
  frames_.reserve(moves);
  weights_.reserve(moves);
  readings_.reserve(moves);
}

Rows FrameMoves::fold(const Rows& moved, Accumulators& accumulators, RowErrors& errors,
                      const CheckIn& check_in) && {
  // Each reading of a text may be as long as its frame.
  const size_t part_moves = accumulators.gives_text() ? 256 : SIZE_MAX;
  const Selection never(std::min(part_moves, rows.size()), kNoRow);
  if (rows.size() <= part_moves)
    return accumulators.fold(moved, {frames_, weights_, never, readings_, results_}, errors);

  std::vector<Rows> parts;
  size_t bytes = 0;
  for (size_t first = 0, results_before = 0; first < rows.size(); first += part_moves) {
    const size_t count = std::min(part_moves, rows.size() - first);
    const std::span readings = std::span(readings_).subspan(first, count);
    RowIndex results = 0;
    for (RowIndex& reading : readings) reading = reading == kNoRow ? kNoRow : results++;
    const size_t errors_before = errors.size();
    parts.push_back(accumulators.fold(moved.slice(first, count),
                                      {std::span(frames_).subspan(first, count),
                                       std::span(weights_).subspan(first, count), never, readings, results},
                                      errors));
    for (RowError& failed : std::span(errors).subspan(errors_before)) failed.row += results_before;
    results_before += results;
    check_in(bytes += parts.back().bytes());
  }
  return concatenate(parts);
}

struct PartitionEvaluator::Position {
  struct Range {
    RowIndex size() const { return end - first; }

    RowIndex first = 0;
    RowIndex end = 0;
  };

  Place place;
  Range partition;
  Range peers;
  Range frame;
};

PartitionEvaluator::PartitionEvaluator(const plan::Node& node)
    : over_(*node.as<plan::Over>()), input_(node.input().columns) {}

Rows PartitionEvaluator::evaluate(const Rows& rows, std::span<const RowIndex> ends, RowErrors& errors,
                                  const CheckIn& check_in) const {
  std::vector<Position> positions = positions_of(rows, ends);
  find_bound(rows, false, positions);
  find_bound(rows, true, positions);
  const Rows aggregates = aggregate(rows, positions, errors, check_in);
  Rows result = rows;
  auto next_aggregate = aggregates.columns.begin();
  for (const plan::OverCall& call : over_.calls)
    result.columns.push_back(call.kind == Kind::Aggregate ? *next_aggregate++
                                                          : share(compute(call, rows, positions)));
  return result;
}

std::vector<PartitionEvaluator::Position> PartitionEvaluator::positions_of(
    const Rows& rows, std::span<const RowIndex> ends) const {
  const Keys order(rows, sort_layout(over_.order, input_));
  std::vector<Position> positions;
  positions.reserve(rows.count);
  for (const RowIndex end : ends) {
    const auto first = static_cast<RowIndex>(positions.size());
    Position at{.partition = {first, end}, .peers = {first, first}};
    for (RowIndex row = first; row < end; ++row) {
      at.place.advance(row < at.peers.end);
      if (row == at.peers.end) {
        at.peers.first = row;
        while (at.peers.end < end && order[at.peers.end] == order[row]) ++at.peers.end;
      }
      positions.push_back(at);
    }
  }
  return positions;
}

void PartitionEvaluator::find_bound(const Rows& rows, bool is_end, std::vector<Position>& positions) const {
  const plan::FrameBound& bound = is_end ? over_.end : over_.start;
  const auto edge_of = [&](Position::Range& range) -> RowIndex& { return is_end ? range.end : range.first; };
  const auto keys_of = [&](plan::ColumnId column) {
    return Keys(rows, sort_layout({{column, over_.order[0].descending, over_.order[0].nulls_first}}, input_));
  };
  const std::optional<Keys> values = bound.limit ? std::optional(keys_of(*over_.range_value)) : std::nullopt;
  const std::optional<Keys> limits = bound.limit ? std::optional(keys_of(*bound.limit)) : std::nullopt;

  RowIndex edge = 0;
  for (RowIndex row = 0; row < positions.size(); ++row) {
    Position& at = positions[row];
    if (!bound.distance) {
      edge = edge_of(at.partition);
    } else if (!over_.is_range) {
      const int64_t place = saturating_add(row + (is_end ? 1 : 0), *bound.distance);
      edge = std::clamp<int64_t>(place, at.partition.first, at.partition.end);
    } else if (!limits) {
      edge = edge_of(at.peers);
    } else {
      if (row == at.partition.first) edge = row;
      // Adding months can take a later time to an earlier one, so the edge may have to go back.
      const auto is_before = [&](RowIndex other) {
        return is_end ? (*values)[other] <= (*limits)[row] : (*values)[other] < (*limits)[row];
      };
      while (edge > at.partition.first && !is_before(edge - 1)) --edge;
      while (edge < at.partition.end && is_before(edge)) ++edge;
    }
    edge_of(at.frame) = is_end ? std::max(edge, at.frame.first) : edge;
  }
}

Rows PartitionEvaluator::aggregate(const Rows& rows, const std::vector<Position>& positions,
                                   RowErrors& errors, const CheckIn& check_in) const {
  std::vector<Accumulators::Call> calls = aggregates_of(over_, input_);
  if (calls.empty()) return {};
  FrameMoves moves;
  GroupId frames = 0;
  Position::Range held;
  for (RowIndex row = 0; row < positions.size(); ++row) {
    const Position::Range& frame = positions[row].frame;
    if (row == positions[row].partition.first || frame.first < held.first || frame.end < held.end ||
        frame.first > held.end) {
      ++frames;
      held = {frame.first, frame.first};
    }
    for (; held.first < frame.first; ++held.first) moves.move(held.first, frames - 1, -1);
    for (; held.end < frame.end; ++held.end) moves.move(held.end, frames - 1, 1);
    moves.read(frames - 1);
  }
  Accumulators accumulators(std::move(calls), retraction_in(over_));
  accumulators.grow(frames);
  const Rows moved = rows.gather(moves.rows);
  return std::move(moves).fold(moved, accumulators, errors, check_in);
}

namespace {

// The first buckets are the ones with a row more.
int64_t tile_of(int64_t row, int64_t rows, int64_t tiles) {
  const int64_t size = rows / tiles;
  const int64_t in_large_tiles = rows % tiles * (size + 1);
  return 1 + (row < in_large_tiles ? row / (size + 1) : rows % tiles + (row - in_large_tiles) / size);
}

template <class T, class Position, class Compute>
Column column_of(TypeId type, const std::vector<Position>& positions, const Compute& compute) {
  Column column(type, positions.size());
  std::ranges::transform(positions, column.values<T>(), compute);
  return column;
}

}  // namespace

Column PartitionEvaluator::compute(const plan::OverCall& call, const Rows& rows,
                                   const std::vector<Position>& positions) const {
  if (call.counts_places())
    return column_of<int64_t>(TypeId::BigInt, positions,
                              [&](const Position& at) { return at.place.of(call.kind); });
  if (call.kind == Kind::Ntile) {
    return column_of<int64_t>(TypeId::Integer, positions, [&](const Position& at) {
      return tile_of(at.place.row_number - 1, at.partition.size(), call.n);
    });
  }
  if (call.kind == Kind::PercentRank) {
    return column_of<double>(TypeId::Double, positions, [](const Position& at) {
      return static_cast<double>(at.place.rank - 1) / std::max<RowIndex>(at.partition.size() - 1, 1);
    });
  }
  if (call.kind == Kind::CumeDist) {
    return column_of<double>(TypeId::Double, positions, [](const Position& at) {
      return static_cast<double>(at.peers.end - at.partition.first) / at.partition.size();
    });
  }
  Selection picks;
  picks.reserve(positions.size());
  for (const Position& at : positions) {
    const int64_t n = call.kind == Kind::LastValue ? at.frame.size() : call.n;
    picks.push_back(n >= 1 && n <= at.frame.size() ? at.frame.first + n - 1 : kNoRow);
  }
  return gather(*rows.columns[plan::index_of(input_, call.call.args[0])], picks);
}

}  // namespace weir
