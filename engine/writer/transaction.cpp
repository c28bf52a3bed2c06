#include "engine/writer/transaction.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "engine/channels/layouts.h"
#include "engine/sessions/database.h"

namespace weir {

void check_transaction_size(size_t bytes) {
  if (bytes <= limits::kTransactionBytes) return;
  throw SqlError(sqlstate::kLimitExceeded, "a transaction can write at most {} MiB",
                 limits::kTransactionBytes / limits::kMiB)
      .with_hint("Commit more often. Outside a transaction block, COPY into a stream has no limit.");
}

Transaction::Transaction(Database& database) : database_(database), charge_(database.memory().account()) {}

bool Transaction::try_claim(const Object& table, const std::optional<Rows>& removed,
                            const std::optional<Rows>& added) {
  if (!std::exchange(has_claims_, true)) database_.claimants().push_back(this);
  const Transaction* claimant = claimant_of(table, removed, added);
  for (const Transaction* other = claimant; other; other = other->awaited_) {
    if (other == this)
      throw conflict_in(*table.info).with_detail("Each was waiting for rows of the other's.");
  }
  awaited_ = claimant;
  return !claimant;
}

const Transaction* Transaction::claimant_of(const Object& table, const std::optional<Rows>& removed,
                                            const std::optional<Rows>& added) const {
  for (const Transaction* other : database_.claimants()) {
    const auto found = other->tables_.find(table.info->id);
    if (other == this || found == other->tables_.end() || found->second.info != table.info) continue;
    if (found->second.changes.overlaps(removed, added)) return other;
  }
  return nullptr;
}

void Transaction::release_claims() {
  if (!std::exchange(has_claims_, false)) return;
  awaited_ = nullptr;
  database_.claimants().remove(this);
  for (Transaction* other : database_.claimants()) {
    if (other->awaited_ != this) continue;
    other->awaited_ = nullptr;
    database_.progress().notify();
  }
}

void Transaction::write(const ObjectPtr& target, const std::optional<Rows>& removed,
                        const std::optional<Rows>& added) {
  catch_up_with_alters();
  Write write{target, removed, added};
  for (std::optional<Rows>* rows : {&write.removed, &write.added}) {
    if (!*rows) continue;
    *rows = (target->info->is_stream ? **rows : in_shape_of(*target->info, **rows)).detached();
    bytes_ += (*rows)->bytes();
  }
  check_transaction_size(bytes_);
  // A table's rows are also held in an index.
  charge_.set(bytes_ * (target->info->is_stream && tables_.empty() ? 1 : 2));
  database_.memory().check_writes(bytes_, added && !removed && !target->info->is_stream);
  // It is noted first, so that a rollback undoes one that fails half way.
  writes_.push_back(write);
  if (target->info->is_stream) return;
  if (removed) table(target).remove(*write.removed);
  if (added) table(target).add(*write.added);
}

TableChanges* Transaction::changes_to(const Object& table) {
  catch_up_with_alters();
  const auto found = tables_.find(table.info->id);
  return found == tables_.end() ? nullptr : &found->second.changes;
}

TableChanges& Transaction::table(const ObjectPtr& table) {
  catch_up_with_alters();
  return tables_.try_emplace(table->info->id, table).first->second.changes;
}

void Transaction::stamp_own_rows(const Object& stream, std::deque<Batch>& steps) {
  if (!stream.time) return;
  StreamTime time = *stream.time;
  const std::optional<size_t> time_column = stream.info->time_column;
  const int64_t now = database_.now();
  // Positions after the log's last, counted over all its streams so that their order of arrival shows.
  Position next = database_.last_position() + 1;
  for (const Write& write : writes_) {
    const Position first = std::exchange(next, next + (write.added ? write.added->count : 1));
    if (write.target.get() != &stream || first == next) continue;
    if (write.watermark) {
      steps.push_back(rowless_round(*stream.info, time.advance(*write.watermark, first)));
    } else {
      const ColumnPtr times = time_column ? write.added->columns[*time_column] : nullptr;
      steps.push_back(time.stamp(with_arrival_time(*write.added, now), times.get(), first, now, false,
                                 time.credible_times(times, now).get()));
    }
  }
}

void Transaction::roll_back_to(size_t write_count) {
  release_claims();
  if (write_count < writes_.size() || write_count == 0) write_again(write_count);
}

void Transaction::catch_up_with_alters() {
  const auto is_stale = [](const auto& entry) { return entry.second.info != entry.second.object->info; };
  if (std::ranges::any_of(tables_, is_stale)) write_again(writes_.size());
}

void Transaction::write_again(size_t write_count) {
  std::vector<Write> kept = std::exchange(writes_, {});
  kept.resize(write_count);
  tables_.clear();
  charge_.set(bytes_ = 0);
  for (const Write& earlier : kept) {
    write(earlier.target, earlier.removed, earlier.added);
    writes_.back().watermark = earlier.watermark;
  }
}

void Transaction::commit() {
  const bool had_claims = has_claims_;
  release_claims();
  catch_up_with_alters();
  std::vector<Write> writes = std::exchange(writes_, {});
  std::map<uint64_t, Table> tables = std::exchange(tables_, {});
  const size_t bytes = std::exchange(bytes_, 0);
  charge_.set(0);
  for (const uint64_t id : std::exchange(forgotten_, {})) {
    std::erase_if(writes, [&](const Write& write) { return write.target->info->id == id; });
    tables.erase(id);
  }
  for (const Write& write : writes) database_.object_of(*write.target->info);

  std::vector<TableCommit> commits;
  for (auto& [id, table] : tables) {
    table.changes.check_for_conflicts();
    TableCommit commit{*table.object, table.changes.removed(), table.changes.added(),
                       table.changes.leaves_no_row()};
    if (!had_claims && claimant_of(commit.table, commit.removed, commit.added))
      throw conflict_in(*table.info);
    if (commit.removed.count + commit.added.count > 0) commits.push_back(std::move(commit));
  }
  const auto is_to_stream = [](const Write& write) { return write.target->info->is_stream; };
  if (std::ranges::any_of(writes, is_to_stream) || !std::ranges::all_of(commits, &TableCommit::leaves_no_row))
    database_.check_disk_room(bytes);
  database_.commit_tables(commits);
  log_stream_rows(writes);
}

// A run of writes to one stream, as a driver's batch makes, is logged as one.
void Transaction::log_stream_rows(const std::vector<Write>& writes) {
  std::vector<Rows> run;
  size_t run_rows = 0;
  for (auto write = writes.begin(); write != writes.end(); ++write) {
    if (write->watermark) database_.advance(*write->target, *write->watermark);
    if (!write->target->info->is_stream || !write->added) continue;
    run.push_back(*write->added);
    run_rows += write->added->count;
    const auto next = write + 1;
    if (next != writes.end() && next->target == write->target && next->added &&
        next->added->columns.size() == write->added->columns.size() && run_rows < database_.batch_rows())
      continue;
    database_.append_rows(*write->target, concatenate(std::exchange(run, {})));
    run_rows = 0;
  }
}

}  // namespace weir
