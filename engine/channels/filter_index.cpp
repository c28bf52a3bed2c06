#include "engine/channels/filter_index.h"

#include <numeric>
#include <utility>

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

Batch thinned_round(std::span<const FilterIndex::Matches> rounds, std::span<const size_t> columns,
                    bool shows_time) {
  size_t count = 0;
  for (const auto& [round, rows] : rounds) {
    count += rows.size();
    for (const RowIndex row : rows) __builtin_prefetch(&(*round->batch.timeline)[round->batch.step_of(row)]);
  }
  Timeline timeline;
  std::vector<RowPlace> places;
  std::vector<StepIndex> steps;
  timeline.reserve(count + (shows_time ? 2 * rounds.size() : 1));
  places.reserve(count);
  steps.reserve(count);
  for (uint32_t part = 0; part < rounds.size(); ++part) {
    const Batch& batch = rounds[part].round->batch;
    StepIndex next = 0;
    const auto keep = [&](StepIndex step) {
      if (step >= std::exchange(next, step + 1)) timeline.push_back((*batch.timeline)[step]);
    };
    if (shows_time) keep(0);
    for (const RowIndex row : rounds[part].rows) {
      keep(batch.step_of(row));
      places.push_back({part, row});
      steps.push_back(timeline.size() - 1);
    }
    if (shows_time || part + 1 == rounds.size()) keep(batch.timeline->size() - 1);
  }

  Rows rows{.count = count};
  std::vector<const Column*> parts(rounds.size());
  for (const size_t column : columns) {
    for (size_t part = 0; part < parts.size(); ++part)
      parts[part] = rounds[part].round->batch.rows.columns[column].get();
    rows.columns.push_back(share(gather(parts, places)));
  }
  return {.rows = rows.detached(),
          .timeline = share(std::move(timeline)),
          .steps = std::make_shared<const std::vector<StepIndex>>(std::move(steps))};
}

}  // namespace weir
