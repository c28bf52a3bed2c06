#include "storage/history.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"

namespace weir {
namespace {

constexpr size_t kBlockBytes = 256 * limits::kKiB;

class PinnedReader final : public HistoryReader {
 public:
  using Blocks = std::deque<std::pair<uint32_t, BlockPtr>>;  // each with its layout

  PinnedReader(const BlockStore* store, Blocks blocks, History::Wanted wanted)
      : store_(store), blocks_(std::move(blocks)), wanted_(std::move(wanted)) {}

  std::optional<Batch> next() override {
    if (blocks_.empty()) return std::nullopt;
    const uint32_t layout = blocks_.front().first;
    const BlockPtr block = std::move(blocks_.front().second);
    blocks_.pop_front();
    const auto is_wanted = [&](size_t column) { return !wanted_.columns || wanted_.columns(layout, column); };
    Batch batch = store_ ? store_->load(*block, is_wanted) : std::get<Batch>(block->content);
    if (wanted_.shape) batch.rows = wanted_.shape(layout, std::move(batch.rows));
    return batch;
  }

 private:
  const BlockStore* store_;
  Blocks blocks_;
  History::Wanted wanted_;
};

Time latest_time_of(const Batch& batch) {
  Time latest = kNoTime;
  for (const StepIndex step : *batch.steps) latest = std::max(latest, (*batch.timeline)[step].time);
  return latest;
}

}  // namespace

History::Entry History::make_entry(Segment segment, int64_t first_arrival, int64_t last_arrival) {
  Batch& batch = segment.batch;
  batch.rows = batch.rows.detached();
  return {{segment.steps_before, segment.last_step, first_arrival, last_arrival, batch.size(), batch.bytes(),
           segment.layout},
          std::make_shared<StoredBlock>(StoredBlock{std::move(batch)})};
}

History::Entry History::merged(std::span<const Entry> run) {
  if (run.size() == 1) return run[0];
  std::vector<Batch> parts;
  for (const Entry& entry : run) parts.push_back(entry.batch());
  const Summary& first = run.front().summary;
  const Summary& last = run.back().summary;
  return make_entry({concatenate(parts), first.steps_before, last.last_step, first.layout},
                    first.first_arrival, last.last_arrival);
}

// A merged segment stays a small part of the retention, since it is trimmed whole.
bool History::can_merge(std::span<const Entry> run) const {
  constexpr size_t kShare = 16;
  size_t bytes = 0;
  size_t rows = 0;
  for (const Entry& entry : run) {
    if (entry.summary.layout != run[0].summary.layout) return false;
    bytes += entry.summary.bytes;
    rows += entry.summary.rows;
  }
  return bytes <= std::min(retention_.bytes / kShare, 2 * kBlockBytes) && rows <= retention_.rows / kShare &&
         run.back().summary.last_arrival - run[0].summary.first_arrival <=
             retention_.micros / int64_t{kShare};
}

void History::count(const Entry& entry, int64_t sign) {
  bytes_ += sign * entry.summary.bytes;
  rows_ += sign * entry.summary.rows;
}

void History::set_retention(Retention retention, int64_t now) {
  // What had expired stays gone, whether or not anybody had looked.
  trim(now);
  retention_ = retention;
  retention_set_at_ = now;
}

void History::append(const Segment& segment, int64_t now) {
  if (retention_.micros == 0) {
    trim(now);
    trimmed_steps_ = segment.last_step;
    trimmed_.latest = std::max(trimmed_.latest, latest_time_of(segment.batch));
    if (segment.batch.size() > 0) trimmed_.last_at = now;
    return;
  }
  const Entry& entry = tail_.emplace_back(make_entry(segment, now, now));
  count(entry, 1);
  tail_bytes_ += entry.summary.bytes;
  merge_small_tail();
  trim(now);
  if (tail_bytes_ >= kBlockBytes) seal_tail();
}

void History::trim(int64_t now) {
  while (!sealed_.empty() || !tail_.empty()) {
    const Entry& oldest = sealed_.empty() ? tail_.front() : sealed_.front();
    const Summary& summary = oldest.summary;
    const int64_t expiry = saturating_add(summary.last_arrival, retention_.micros);
    const bool has_expired = retention_.micros == 0 || now > expiry;
    if (!has_expired && bytes_ <= retention_.bytes && rows_ <= retention_.rows) return;
    if (summary.rows > 0) {
      trimmed_.latest =
          std::max(trimmed_.latest, sealed_.empty() ? latest_time_of(oldest.batch()) : summary.latest);
      // Rows that expire are dropped only when somebody looks, which a replay does not.
      trimmed_.last_at = has_expired ? std::max(expiry, retention_set_at_) : now;
      trimmed_.has_expired_rows |= has_expired;
      if (!has_expired) trimmed_.arrival_cut_for_size = summary.last_arrival;
    }
    drop_oldest();
  }
}

bool History::is_cut_by_default_size(int64_t now) const {
  return retention_.has_default_bytes && trimmed_.arrival_cut_for_size != kNoTime &&
         now - trimmed_.arrival_cut_for_size <= retention_.micros;
}

void History::trim_through(StepNumber step) {
  while ((!sealed_.empty() || !tail_.empty()) &&
         (sealed_.empty() ? tail_.front() : sealed_.front()).summary.last_step <= step)
    drop_oldest();
}

void History::clear() { trim_through(INT64_MAX); }

void History::drop_oldest() {
  const Entry& oldest = sealed_.empty() ? tail_.front() : sealed_.front();
  trimmed_steps_ = oldest.summary.last_step;
  count(oldest, -1);
  // A file that is still added to would never be deleted.
  const auto* place = std::get_if<StoredBlock::Place>(&oldest.block->content);
  if (place && place->file == open_file_.file.lock()) open_file_ = {};
  if (sealed_.empty()) {
    tail_bytes_ -= oldest.summary.bytes;
    tail_.erase(tail_.begin());
  } else {
    sealed_.pop_front();
  }
}

// Rows written one by one would cost far more as segments than as rows, to keep and to read.
void History::merge_small_tail() {
  constexpr size_t kRun = 32;
  while (tail_.size() >= kRun) {
    const std::span<const Entry> run = std::span(tail_).last(kRun);
    // Waiting for segments of like size keeps the copying to a few times for each row.
    const size_t too_long = kRun * run.back().batch().timeline->size();
    const auto is_too_long = [&](const Entry& entry) { return entry.batch().timeline->size() >= too_long; };
    if (std::ranges::any_of(run, is_too_long) || !can_merge(run)) return;
    Entry entry = merged(run);
    for (const Entry& part : run) {
      count(part, -1);
      tail_bytes_ -= part.summary.bytes;
    }
    count(entry, 1);
    tail_bytes_ += entry.summary.bytes;
    tail_.resize(tail_.size() - kRun);
    tail_.push_back(std::move(entry));
  }
}

void History::seal_tail() {
  const std::vector<Entry> tail = std::exchange(tail_, {});
  tail_bytes_ = 0;
  for (std::span<const Entry> rest = tail; !rest.empty();) {
    size_t length = 1;
    while (length < rest.size() && can_merge(rest.first(length + 1))) ++length;
    for (const Entry& part : rest.first(length)) count(part, -1);
    Entry& entry = sealed_.emplace_back(merged(rest.first(length)));
    count(entry, 1);
    rest = rest.subspan(length);

    const Timeline& steps = *entry.batch().timeline;
    Time earliest = kEndOfTime;
    Time latest = kNoTime;
    for (const StepIndex step : *entry.batch().steps) {
      earliest = std::min(earliest, steps[step].time);
      latest = std::max(latest, steps[step].time);
    }
    entry.summary.earliest = earliest;
    entry.summary.latest = latest;
    if (store_) store_->write(entry.block, open_file_);
  }
}

std::unique_ptr<HistoryReader> History::read(Wanted wanted) const {
  PinnedReader::Blocks blocks;
  for (const Entry& entry : sealed_) {
    if (entry.summary.latest >= wanted.earliest && entry.summary.earliest <= wanted.latest)
      blocks.emplace_back(entry.summary.layout, entry.block);
  }
  for (const Entry& entry : tail_) blocks.emplace_back(entry.summary.layout, entry.block);
  return std::make_unique<PinnedReader>(store_, std::move(blocks), std::move(wanted));
}

std::optional<Segment> History::segment_with(StepNumber step) const {
  const auto find_in = [&](const auto& entries) {
    const auto found =
        std::ranges::lower_bound(entries, step, {}, [](const Entry& e) { return e.summary.last_step; });
    return found == entries.end() ? nullptr : &*found;
  };
  const Entry* entry = find_in(sealed_);
  if (!entry) entry = find_in(tail_);
  if (step <= trimmed_steps_ || !entry) return std::nullopt;
  return Segment{store_ ? store_->load(*entry->block) : entry->batch(), entry->summary.steps_before,
                 entry->summary.last_step, entry->summary.layout};
}

SavedHistory History::save(NamedFiles& named) const {
  SavedHistory saved{trimmed_steps_, trimmed_, sealed_.size()};
  saved.segments.reserve(sealed_.size() + tail_.size());
  for (const Entry& entry : sealed_) saved.segments.emplace_back(entry.summary, entry.block->save(named));
  for (const Entry& entry : tail_) saved.segments.emplace_back(entry.summary, entry.block->save(named));
  return saved;
}

void History::restore(const SavedHistory& saved, NamedFiles& named) {
  trimmed_steps_ = saved.trimmed_steps;
  trimmed_ = saved.trimmed;
  for (const auto& [summary, block] : saved.segments) {
    const Entry entry{summary, std::make_shared<StoredBlock>(store_->restore(block, named))};
    count(entry, 1);
    if (sealed_.size() < saved.sealed) {
      sealed_.push_back(entry);
      if (std::holds_alternative<Batch>(entry.block->content)) store_->write(entry.block, open_file_);
    } else {
      tail_.push_back(entry);
      tail_bytes_ += entry.summary.bytes;
    }
  }
}

}  // namespace weir
