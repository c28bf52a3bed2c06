#include "executor/over/relation_over.h"

#include <algorithm>
#include <utility>

#include "executor/operators/net.h"
#include "executor/operators/ordering.h"

namespace weir {
namespace {

size_t row_numbers_of(const plan::Over& over) {
  const size_t count = std::ranges::count(over.calls, plan::OverCall::Kind::RowNumber, &plan::OverCall::kind);
  return count == over.calls.size() ? count : 0;
}

SortedPartitions::Shape shape_of(const plan::Node& node) {
  const plan::Over& over = *node.as<plan::Over>();
  const plan::Node& input = node.input();
  const bool drops_rows = over.top && row_numbers_of(over) > 0 && !input.properties.retracts;
  return {.partition = key_of(plan::indexes_of(input.columns, over.partition)),
          .order = sort_layout(over.order, input.columns),
          .kept_rows = drops_rows ? static_cast<size_t>(over.top->places) : SIZE_MAX};
}

}  // namespace

RelationOver::RelationOver(QueryContext& context, const plan::Node& node)
    : RoundOperator(context),
      top_(node.as<plan::Over>()->top),
      retracts_(node.input().properties.retracts),
      row_numbers_(row_numbers_of(*node.as<plan::Over>())),
      evaluator_(node),
      partitions_(plan::types_of(node.input().columns), shape_of(node)) {}

void RelationOver::consume(Batch round) {
  const std::vector<Slot>& partition_of = partitions_.stage(round);
  const size_t batch_rows = context_.batch_rows();
  for (size_t first = 0, end = 0; first < round.size(); first = end) {
    end = round.end_of_step(first);
    if (row_numbers_ > 0 && end == first + 1 && round.diff_of(first) > 0) {
      add_numbered(first, partition_of[first], round.step_of(first));
    } else {
      apply_step(round, first, end, partition_of);
    }
    if (changes_.size() >= batch_rows) flush(round.timeline, Boundary::None);
  }
  flush(round.timeline, round.boundary);
  partitions_.finish();
}

// The usual step, which needs no comparing of before and after: the rows behind the new one move down a
// place.
void RelationOver::add_numbered(size_t row, Slot partition, StepIndex step) {
  if (partitions_.is_dropped(row)) return;
  const size_t place = partitions_.add(row).place;
  const RankTree& rows = partitions_.rows_of(partition);
  const size_t shown = top_ ? std::min<size_t>(top_->places, rows.size()) : rows.size();
  const auto note = [&](size_t at, int8_t diff, size_t number) {
    changes_.add(rows[at].row, diff, step);
    places_.push_back(static_cast<int64_t>(number));
  };
  for (size_t at = place + 1; at <= shown && at < rows.size(); ++at) note(at, -1, at);
  for (size_t at = place; at < shown; ++at) note(at, 1, at + 1);
  partitions_.trim(partition);
}

void RelationOver::apply_step(const Batch& round, size_t first, size_t end,
                              const std::vector<Slot>& partition_of) {
  touched_.clear();
  for (size_t row = first; row < end; ++row) {
    if (round.diff_of(row) == kForget || !partitions_.is_dropped(row)) touched_.push_back(partition_of[row]);
  }
  if (touched_.empty()) return;
  std::ranges::sort(touched_);
  touched_.erase(std::ranges::unique(touched_).begin(), touched_.end());

  list_touched(before_);
  for (size_t row = first; row < end; ++row) {
    if (round.diff_of(row) == kForget) {
      partitions_.cut(partition_of[row], 0);
    } else if (round.diff_of(row) < 0) {
      partitions_.remove(row);
    } else if (!partitions_.is_dropped(row)) {
      partitions_.add(row);
      partitions_.trim(partition_of[row]);
    }
  }
  list_touched(after_);

  const StepIndex step = round.step_of(first);
  if (row_numbers_ > 0) {
    note_moves(before_, after_, -1, step);
    note_moves(after_, before_, 1, step);
  } else {
    note_versions(before_, -1, step);
    note_versions(after_, 1, step);
  }
}

void RelationOver::list_touched(Listing& listing) {
  listing.rows.clear();
  listing.ends.clear();
  for (const Slot partition : touched_) {
    if (top_ && row_numbers_ == 0) {
      list_ranks(partition, listing.rows);
    } else {
      partitions_.rows_of(partition).list(0, top_ ? top_->places : SIZE_MAX, listing.rows);
    }
    listing.ends.push_back(listing.rows.size());
  }
}

void RelationOver::list_ranks(Slot partition, std::vector<Slot>& rows) {
  const RankTree& all = partitions_.rows_of(partition);
  Place place;
  for (size_t i = 0; i < all.size(); ++i) {
    place.advance(i > 0 && partitions_.are_peers(rows.back(), all[i].row));
    if ((top_->dense ? place.dense_rank : place.rank) > top_->places) {
      if (!retracts_) partitions_.cut(partition, i);
      return;
    }
    rows.push_back(all[i].row);
  }
}

void RelationOver::note_versions(const Listing& listing, int8_t diff, StepIndex step) {
  for (const RowIndex end : listing.ends) version_ends_.push_back(changes_.size() + end);
  for (const Slot row : listing.rows) changes_.add(row, diff, step);
}

// The rows that the other listing does not have at the same place.
void RelationOver::note_moves(const Listing& listing, const Listing& other, int8_t diff, StepIndex step) {
  for (size_t partition = 0, own = 0, theirs = 0; partition < listing.ends.size();
       theirs = other.ends[partition++]) {
    for (int64_t place = 1; own < listing.ends[partition]; ++own, ++theirs, ++place) {
      if (theirs < other.ends[partition] && other.rows[theirs] == listing.rows[own]) continue;
      changes_.add(listing.rows[own], diff, step);
      places_.push_back(place);
    }
  }
}

void RelationOver::flush(const TimelinePtr& timeline, Boundary boundary) {
  Rows rows = partitions_.read(changes_.rows);
  if (row_numbers_ > 0) {
    Column places(TypeId::BigInt, rows.count);
    std::ranges::copy(places_, places.values<int64_t>());
    places_.clear();
    rows.columns.insert(rows.columns.end(), row_numbers_, share(std::move(places)));
    emit(changes_.finish(std::move(rows), timeline, boundary));
    return;
  }
  RowErrors errors;
  rows = evaluator_.evaluate(rows, std::exchange(version_ends_, {}), errors, checking_in());
  emit(net_of(without_failed(changes_.finish(std::move(rows), timeline, boundary), std::move(errors))));
}

}  // namespace weir
