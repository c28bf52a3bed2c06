#include "engine/runtime/filter_index.h"

#include <numeric>

namespace weir {

FilterIndex::Ticket FilterIndex::add(size_t ordinal, const Value& constant) {
  ColumnIndex& index = columns_[ordinal];
  const Rows row{{share(Column::repeated(constant, 1))}, 1};
  const Slot slot = index.constants.find_or_add(Keys(row, {{.index = 0}}))[0];
  index.users.resize(index.constants.slot_end());
  ++index.users[slot];
  return {ordinal, slot};
}

void FilterIndex::remove(Ticket ticket) {
  ColumnIndex& index = columns_.at(ticket.ordinal);
  if (--index.users[ticket.constant] == 0) index.constants.erase(ticket.constant);
  if (index.constants.size() == 0) columns_.erase(ticket.ordinal);
}

void FilterIndex::start_round(const Batch& round) {
  for (auto& [ordinal, index] : columns_) {
    const std::vector<Slot> slots = index.constants.find(Keys(round.rows, {{.index = ordinal}}));
    // A counting sort, which leaves each constant's start where the next one's was counted.
    std::vector<uint32_t>& starts = index.starts;
    starts.assign(index.users.size() + 2, 0);
    for (const Slot slot : slots) {
      if (slot != kNoSlot) ++starts[slot + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Selection rows(starts.back());
    for (RowIndex row = 0; row < slots.size(); ++row) {
      if (slots[row] != kNoSlot) rows[starts[slots[row] + 1]++] = row;
    }
    index.round = std::make_shared<const SortedRound>(SortedRound{round, round.bytes(), std::move(rows)});
  }
}

bool FilterIndex::has_matches(Ticket ticket) const {
  const std::vector<uint32_t>& starts = columns_.at(ticket.ordinal).starts;
  return starts[ticket.constant] < starts[ticket.constant + 1];
}

FilterIndex::Matches FilterIndex::matches(Ticket ticket) const {
  const ColumnIndex& index = columns_.at(ticket.ordinal);
  const uint32_t first = index.starts[ticket.constant];
  return {index.round,
          std::span(index.round->rows).subspan(first, index.starts[ticket.constant + 1] - first)};
}

void FilterIndex::finish_round() {
  for (auto& [ordinal, index] : columns_) index.round.reset();
}

Batch thinned_round(std::span<const FilterIndex::Matches> rounds, std::span<const size_t> columns) {
  Timeline timeline;
  std::vector<Rows> parts;
  std::vector<RowPlace> places;
  std::vector<StepIndex> steps;
  for (const auto& [round, rows] : rounds) {
    const Batch& batch = round->batch;
    StepIndex kept = 0;
    timeline.push_back(batch.timeline->front());
    const auto keep = [&](StepIndex step) {
      if (step > kept) timeline.push_back((*batch.timeline)[kept = step]);
    };
    for (const RowIndex row : rows) {
      keep(batch.step_of(row));
      places.push_back({static_cast<uint32_t>(parts.size()), row});
      steps.push_back(timeline.size() - 1);
    }
    keep(batch.timeline->size() - 1);
    if (!rows.empty()) parts.push_back(batch.rows.pick_columns(columns));
  }
  if (parts.empty()) parts.push_back(rounds[0].round->batch.rows.pick_columns(columns));
  return {.rows = gather(parts, places).detached(),
          .timeline = share(std::move(timeline)),
          .steps = std::make_shared<const std::vector<StepIndex>>(std::move(steps))};
}

}  // namespace weir
