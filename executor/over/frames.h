#pragma once

#include <span>
#include <vector>

#include "common/memory.h"
#include "executor/aggregates/accumulators.h"
#include "planner/logical/plan.h"

// What the two ways to work out window functions share.
namespace weir {

// The window functions that are aggregates.
std::vector<Accumulators::Call> aggregates_of(const plan::Over& over, const plan::Columns& input);
inline Retraction retraction_in(const plan::Over& over) {
  return over.start.distance ? Retraction::OldestFirst : Retraction::None;
}

// Rows that enter and leave frames, and the moments at which a frame is a result row's.
class FrameMoves {
 public:
  void move(RowIndex row, GroupId frame, int8_t weight) {
    rows.push_back(row);
    frames_.push_back(frame);
    weights_.push_back(weight);
    readings_.push_back(kNoRow);
  }
  void reserve(size_t moves);
  // The next result row has the frame as it is now.
  void read(GroupId frame) {
    if (rows.empty() || frames_.back() != frame || readings_.back() != kNoRow) move(kNoRow, frame, 0);
    readings_.back() = results_++;
  }
  // `moved` has the values of `rows`. The result has a row for each reading.
  Rows fold(const Rows& moved, Accumulators& accumulators, RowErrors& errors, const CheckIn& check_in) &&;

  Selection rows;

 private:
  std::vector<GroupId> frames_;
  std::vector<int8_t> weights_;
  Selection readings_;
  RowIndex results_ = 0;
};

// Where a row stands in its partition.
struct Place {
  // Moves on to the next row.
  void advance(bool is_peer) {
    ++row_number;
    if (is_peer) return;
    rank = row_number;
    ++dense_rank;
  }
  int64_t of(plan::OverCall::Kind kind) const {
    return kind == plan::OverCall::Kind::RowNumber ? row_number
           : kind == plan::OverCall::Kind::Rank    ? rank
                                                   : dense_rank;
  }

  int64_t row_number = 0;
  int64_t rank = 0;
  int64_t dense_rank = 0;
};

// Works out window functions over whole partitions.
class PartitionEvaluator {
 public:
  explicit PartitionEvaluator(const plan::Node& node);

  // The rows, with a column for each call. They are in order within each partition, and `ends` says where
  // each partition ends.
  Rows evaluate(const Rows& rows, std::span<const RowIndex> ends, RowErrors& errors,
                const CheckIn& check_in) const;

 private:
  struct Position;

  std::vector<Position> positions_of(const Rows& rows, std::span<const RowIndex> ends) const;
  void find_bound(const Rows& rows, bool is_end, std::vector<Position>& positions) const;
  Rows aggregate(const Rows& rows, const std::vector<Position>& positions, RowErrors& errors,
                 const CheckIn& check_in) const;
  Column compute(const plan::OverCall& call, const Rows& rows, const std::vector<Position>& positions) const;

  plan::Over over_;
  plan::Columns input_;
};

}  // namespace weir
