#include "engine/queries/inbox.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"

namespace weir {

Inbox::Inbox(const plan::Plan& plan) : uses_time_(plan.uses_time) {
  for (const plan::Input& input : plan.inputs) lines_.push_back({input.object});
  if (!plan.inputs.empty()) columns_ = plan.inputs[0].ordinals;
}

void Inbox::add(RoundId round, size_t input, const Batch& batch, BlockStore* store) {
  constexpr size_t kBlockBytes = 256 * limits::kKiB;
  Line& line = lines_[input];
  const Entry& entry = line.entries.emplace_back(Entry{round, batch.size(), batch.bytes(), batch});
  count(entry, 1);
  line.to_store = store ? line.to_store + 1 : 0;
  line.to_store_bytes = store ? line.to_store_bytes + entry.bytes : 0;
  if (line.to_store_bytes >= kBlockBytes) store_tail(line, *store);
}

void Inbox::add_matches(RoundId round, FilterIndex::Matches matches) {
  Line& line = lines_[0];
  // It keeps the whole round in memory.
  count(
      line.entries.emplace_back(Entry{round, matches.rows.size(), matches.round->bytes, std::move(matches)}),
      1);
  line.to_store = line.to_store_bytes = 0;
}

void Inbox::count(const Entry& entry, int64_t sign) {
  stats_.batches += sign;
  stats_.rows += sign * entry.rows;
  stats_.bytes += sign * entry.bytes;
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.bytes);
  if (std::holds_alternative<Stored>(entry.content)) stored_bytes_ += sign * entry.bytes;
}

Inbox::Entry Inbox::pop(Line& line) {
  Entry entry = std::move(line.entries.front());
  line.entries.pop_front();
  count(entry, -1);
  if (line.to_store > line.entries.size()) line.to_store = line.to_store_bytes = 0;
  return entry;
}

void Inbox::store_tail(Line& line, BlockStore& store) {
  const auto first = line.entries.end() - static_cast<ptrdiff_t>(std::exchange(line.to_store, 0));
  std::vector<Batch> parts;
  Stored stored;
  uint64_t steps = 0;
  for (auto entry = first; entry != line.entries.end(); ++entry) {
    steps += parts.emplace_back(std::get<Batch>(entry->content)).timeline->size();
    stored.ends.emplace_back(entry->id, steps);
    count(*entry, -1);
  }
  const Batch batch = concatenate(parts);
  stored.block = std::make_shared<StoredBlock>(StoredBlock{batch});
  store.write(stored.block, open_file_);
  *first = {first->id, batch.size(), std::exchange(line.to_store_bytes, 0), std::move(stored)};
  count(*first, 1);
  line.entries.erase(first + 1, line.entries.end());
}

void Inbox::load_first(Line& line, const BlockStore& store) {
  const Entry entry = pop(line);
  const auto& [block, ends, layout] = std::get<Stored>(entry.content);
  Batch batch = store.load(*block);
  if (layout) batch.rows = reshaped(batch.rows, *layout, line.input->columns);
  for (size_t i = ends.size(); i-- > 0;) {
    const Batch round = batch.slice_steps(i == 0 ? 0 : ends[i - 1].second, ends[i].second);
    count(line.entries.emplace_front(Entry{ends[i].first, round.size(), entry.bytes / ends.size(), round}),
          1);
  }
}

RoundId Inbox::first() const {
  RoundId first = kNever;
  for (const Line& line : lines_) {
    if (!line.entries.empty() && !line.is_closed) first = std::min(first, line.entries.front().id);
  }
  return first;
}

InputRound Inbox::take(RoundId last, size_t batch_rows, const BlockStore* store) {
  std::vector<FilterIndex::Matches> run;
  for (size_t rows = 0; rows < batch_rows && !lines_[0].entries.empty();) {
    const Entry& next = lines_[0].entries.front();
    if (next.id > last || !std::holds_alternative<FilterIndex::Matches>(next.content)) break;
    rows += 1 + run.emplace_back(std::get<FilterIndex::Matches>(pop(lines_[0]).content)).rows.size();
  }
  if (!run.empty()) return {{thinned_round(run, columns_, uses_time_)}};

  const RoundId id = first();
  InputRound round{std::vector<std::optional<Batch>>(lines_.size())};
  for (size_t input = 0; input < lines_.size(); ++input) {
    Line& line = lines_[input];
    if (line.entries.empty() || line.is_closed || line.entries.front().id != id) continue;
    if (std::holds_alternative<Stored>(line.entries.front().content)) load_first(line, *store);
    round.inputs[input] = std::get<Batch>(pop(line).content);
  }
  return round;
}

void Inbox::clear() {
  for (Line& line : lines_) line = {line.input};
  stats_ = {.peak_bytes = stats_.peak_bytes};
  stored_bytes_ = 0;
}

std::vector<saved::WaitingRounds> Inbox::save(RoundId last, NamedFiles& named) const {
  std::vector<saved::WaitingRounds> all;
  for (size_t input = 0; input < lines_.size(); ++input) {
    for (const Entry& entry : lines_[input].entries) {
      if (entry.id > last) break;
      saved::WaitingRounds& rounds = all.emplace_back(saved::WaitingRounds{input, entry.rows, entry.bytes});
      if (const auto* stored = std::get_if<Stored>(&entry.content)) {
        rounds.block = stored->block->save(named);
        rounds.ends = stored->ends;
        rounds.layout = stored->layout;
        std::erase_if(rounds.ends, [&](const auto& end) { return end.first > last; });
      } else {
        const auto* matches = std::get_if<FilterIndex::Matches>(&entry.content);
        const Batch batch =
            matches ? thinned_round({matches, 1}, columns_, uses_time_) : std::get<Batch>(entry.content);
        rounds.block = {SavedBlock::Packed{batch}};
        rounds.ends = {{entry.id, batch.timeline->size()}};
      }
    }
  }
  return all;
}

void Inbox::restore(const std::vector<saved::WaitingRounds>& saved, BlockStore* store, NamedFiles& named) {
  for (const auto& [input, rows, bytes, ends, block, layout] : saved) {
    Stored stored{std::make_shared<StoredBlock>(store->restore(block, named)), ends, layout};
    count(lines_.at(input).entries.emplace_back(Entry{ends.at(0).first, rows, bytes, std::move(stored)}), 1);
  }
}

}  // namespace weir
