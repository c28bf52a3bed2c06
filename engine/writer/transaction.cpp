#include "engine/writer/transaction.h"

#include <algorithm>

#include "common/limits.h"
#include "engine/machine/object_options.h"
#include "engine/queries/memory_budget.h"
#include "engine/queries/query.h"
#include "engine/writer/index_memory.h"

namespace weir {
namespace {

Rows written_as(const Rows& rows, const ObjectInfo& known, const RelationInfo& target) {
  if (have_same_layout(known, target)) return rows;
  return reshaped(rows, layout_of(visible_columns(known)), visible_columns(target));
}

std::unique_ptr<TableRows> rows_as_altered(Object& table, const ObjectInfo& info) {
  if (has_layout(info, table.channel->layout())) return nullptr;
  auto altered = std::make_unique<TableRows>(all_types(info), info.primary_key);
  altered->add(reshaped(table.channel->contents().all(), table.channel->layout(), info.columns));
  return altered;
}

}  // namespace

void check_transaction_size(size_t bytes) {
  if (bytes <= limits::kTransactionBytes) return;
  throw SqlError(sqlstate::kLimitExceeded, "a transaction can write at most {} MiB",
                 limits::kTransactionBytes / limits::kMiB)
      .with_hint("Commit more often. Outside a transaction block, COPY into a stream has no limit.");
}

Transaction::Table::Table(ObjectPtr table, InfoPtr known)
    : object(std::move(table)),
      info(std::move(known)),
      altered(rows_as_altered(*object, *info)),
      altered_at(object->channel->steps()),
      changes(info, *object->channel, altered ? *altered : object->channel->contents()) {}

bool Transaction::Table::is_stale(const Catalog& catalog) const {
  const InfoPtr current = catalog.find(info->id);
  return current &&
         (!have_same_layout(*info, *current) || (altered && altered_at != object->channel->steps()));
}

Transaction::Transaction(Writer& writer)
    : writer_(writer), catalog_(Catalog::over(writer.machine.catalog())), charge_(writer.runtime.memory) {}

ObjectPtr Transaction::object_of(const RelationInfo& known) const {
  const InfoPtr info = catalog_.current(known);
  const auto is_it = [&](const ObjectPtr& draft) {
    return draft->info->id == known.id && !draft->continues_history;
  };
  const auto draft = std::find_if(drafts_.rbegin(), drafts_.rend(), is_it);
  ObjectPtr object = draft == drafts_.rend() ? writer_.machine.find(known.id) : *draft;
  // It holds nothing, and its file has the columns that the transaction has added.
  if (object->is_read_on_demand() && !have_same_layout(*object->info, *info)) {
    object = std::make_shared<Object>(writer_.runtime, info);
    apply_options(writer_.runtime, *object);
  }
  return object;
}

std::vector<ObjectPtr> Transaction::inputs_of(const plan::Plan& plan) const {
  std::vector<ObjectPtr> inputs;
  for (const plan::Input& input : plan.inputs) inputs.push_back(object_of(*input.object));
  return inputs;
}

ObjectPtr Transaction::predecessor_of(const Object& draft) const {
  ObjectPtr latest = writer_.machine.find(draft.info->id);
  for (const ObjectPtr& earlier : drafts_) {
    if (earlier.get() == &draft) break;
    if (earlier->info->id == draft.info->id) latest = earlier;
  }
  return latest;
}

bool Transaction::has_written_to(ObjectId id) const {
  return std::ranges::any_of(writes_, [&](const Write& write) { return write.target->info->id == id; });
}

void Transaction::define(const Catalog::Changes& changes) {
  // Its rows for what it drops no longer matter, but a savepoint may bring them back.
  for (const auto& [id, info] : changes) {
    if (!info) tables_.erase(id);
  }
  catalog_.apply(changes);
  update_listing();
}

void Transaction::add_draft(const ObjectPtr& draft) {
  drafts_.push_back(draft);
  writer_.machine.add_draft(draft);
}

void Transaction::check_added_columns() {
  for (const auto& [id, info] : catalog_.changes()) {
    if (!info || !holds_rows(*info) || !info->is_base() || info->is_system) continue;
    const ObjectPtr object = object_of(*info);
    for (size_t ordinal = 0; ordinal < info->columns.size(); ++ordinal) {
      const ColumnInfo& column = info->columns[ordinal];
      if (!column.not_null || column.number <= object->info->last_column) continue;
      if (column.in_older_rows && !column.in_older_rows->columns[0]->is_null(0)) continue;
      bool has_nulls = object->channel->rows() > 0;
      if (!info->is_stream) {
        const Rows rows = table(object).contents();
        has_nulls = std::ranges::any_of(row_range(0, rows.count),
                                        [&](RowIndex row) { return rows.columns[ordinal]->is_null(row); });
      }
      if (!has_nulls) continue;
      throw SqlError(sqlstate::kNotNullViolation, R"(column "{}" of {} "{}" contains null values)",
                     column.name, kind_name(info->kind), info->name)
          .with_hint("Give it a DEFAULT, which the rows that are there get too.");
    }
  }
}

void Transaction::write(const ObjectPtr& target, const InfoPtr& known, const std::optional<Rows>& removed,
                        const std::optional<Rows>& added) {
  catch_up_with_alters();
  Write write{target, known, removed ? std::optional(removed->detached()) : std::nullopt,
              added ? std::optional(added->detached()) : std::nullopt};
  const bool is_to_stream = target->info->is_stream;
  const size_t bytes = bytes_ + write.bytes();
  check_transaction_size(bytes);
  // A table's rows are also held in an index.
  charge_.set(bytes * (is_to_stream && tables_.empty() ? 1 : 2) + loaded_bytes_);
  check_memory_for_writes(writer_.runtime, bytes, added && !removed && !is_to_stream);
  bytes_ = bytes;
  if (writes_.empty()) first_write_at_ = writer_.runtime.last_position;
  are_tables_whole_ = false;
  apply(writes_.emplace_back(std::move(write)));
  are_tables_whole_ = true;
}

void Transaction::apply(const Write& write) {
  if (write.target->info->is_stream || !catalog_.find(write.target->info->id)) return;
  Table& table = table_of(write.target);
  if (write.removed) table.changes.remove(written_as(*write.removed, *write.known, *table.info));
  if (write.added) table.changes.add(written_as(*write.added, *write.known, *table.info));
}

void Transaction::undo(const Write& write) {
  const auto table = tables_.find(write.target->info->id);
  if (table == tables_.end()) return;
  const auto shaped = [&](const std::optional<Rows>& rows) {
    return rows ? written_as(*rows, *write.known, *table->second.info)
                : Rows::empty(all_types(*table->second.info));
  };
  table->second.changes.undo(shaped(write.removed), shaped(write.added));
}

void Transaction::note_loaded(const ObjectPtr& target) {
  Table& table = table_of(target);
  writes_.push_back(
      {.target = target, .known = table.info, .added = table.changes.added(), .is_loaded = true});
  loaded_bytes_ += writes_.back().bytes();
  charge_.set(2 * bytes_ + loaded_bytes_);
}

Transaction::Table& Transaction::table_of(const ObjectPtr& table) {
  const ObjectId id = table->info->id;
  if (const auto found = tables_.find(id); found != tables_.end()) return found->second;
  return tables_.try_emplace(id, table, catalog_.current(*table->info)).first->second;
}

TableChanges& Transaction::table(const ObjectPtr& table) {
  catch_up_with_alters();
  return table_of(table).changes;
}

Rows Transaction::contents_of(const ObjectPtr& table, const RelationInfo& known, const RowPicker& pick) {
  catch_up_with_alters();
  TableChanges none(*table);
  const auto own = tables_.find(table->info->id);
  // After a conflict the table would show both versions of a row.
  if (own != tables_.end()) own->second.changes.check_for_conflicts();
  TableChanges& rows = own == tables_.end() ? none : own->second.changes;
  const ObjectInfo& info = own == tables_.end() ? *table->info : *own->second.info;
  return have_same_layout(info, known) ? rows.contents(pick) : written_as(rows.contents(), info, known);
}

void Transaction::add_own_steps(const Object& stream, const RelationInfo& known, std::deque<Batch>& steps) {
  if (!stream.time) return;
  StreamTime time = *stream.time;
  time.set_delay(known.watermark_delay);
  const int64_t now = writer_.runtime.now();
  // Positions after the snapshot's own, counted over all its streams so that their order of arrival shows.
  Position next = writer_.runtime.last_position + 2;
  for (const Write& write : writes_) {
    const Position first = std::exchange(next, next + (write.added ? write.added->count : 1));
    if (write.target.get() != &stream || first == next) continue;
    if (write.watermark) {
      steps.push_back(rowless_round(known, time.advance(*write.watermark, first)));
    } else {
      const Rows rows = written_as(*write.added, *write.known, known);
      const ColumnPtr times = known.time_column ? rows.columns[*known.time_column] : nullptr;
      steps.push_back(time.stamp(with_arrival_time(rows, now), times.get(), first, now, false,
                                 time.credible_times(times, now).get()));
    }
  }
}

void Transaction::roll_back_to(const Mark& mark) {
  WEIR_ASSERT(mark.writes <= writes_.size());
  // Undoing the later writes costs no more than they did, but only making the others again follows a
  // definition.
  are_tables_whole_ &= mark.writes > 0 && catalog_.changes() == mark.catalog.changes() && !has_stale_table();
  catalog_ = mark.catalog;
  release_row_claims();
  discard_drafts_after(mark.drafts);
  for (; writes_.size() > mark.writes; writes_.pop_back()) {
    const Write& last = writes_.back();
    (last.is_loaded ? loaded_bytes_ : bytes_) -= last.bytes();
    if (are_tables_whole_) undo(last);
  }
  charge_.set(2 * bytes_ + loaded_bytes_);
  catch_up_with_alters();
  for (auto& [id, table] : tables_) {
    if (table.object->channel->changed_at() > first_write_at_) table.changes.check_for_conflicts();
  }
}

void Transaction::roll_back() {
  writes_.clear();
  bytes_ = loaded_bytes_ = 0;
  roll_back_to({0, 0, Catalog::over(writer_.machine.catalog())});
}

void Transaction::discard_drafts_after(size_t count) {
  if (drafts_.size() <= count) return;
  const std::vector<ObjectPtr> discarded(drafts_.rbegin(), drafts_.rend() - static_cast<ptrdiff_t>(count));
  drafts_.resize(count);
  for (const ObjectPtr& draft : discarded) writer_.machine.discard_draft(draft);
  writer_.on_objects_changed(discarded);
}

bool Transaction::has_stale_table() const {
  return std::ranges::any_of(tables_, [&](const auto& entry) { return entry.second.is_stale(catalog_); });
}

// If it throws, because another transaction has taken a key, so does each later call.
void Transaction::catch_up_with_alters() {
  if (are_tables_whole_ && !has_stale_table()) return;
  are_tables_whole_ = false;
  tables_.clear();
  for (const Write& write : writes_) {
    try {
      apply(write);
    } catch (const SqlError& error) {
      // The key was free when the row was written, so another transaction has taken it since.
      if (error.code == sqlstate::kUniqueViolation) throw conflict_in(*write.target->info);
      throw;
    }
  }
  are_tables_whole_ = true;
}

entry::Define Transaction::definitions() const {
  entry::Define define;
  for (const auto& [id, info] : catalog_.changes()) {
    if (!info) {
      define.dropped.push_back(id);
      continue;
    }
    // A pause begins when it is committed.
    QueryInfo* query = define.put.emplace_back(*info).as<QueryInfo>();
    if (query && query->paused_at == kNever) query->paused_at = writer_.runtime.last_position;
  }
  return define;
}

std::vector<entry::TableRows::Change> Transaction::checked_table_changes() {
  std::vector<entry::TableRows::Change> changes;
  for (auto& [id, table] : tables_) {
    TableChanges& rows = table.changes;
    if (rows.removed().count + rows.added().count == 0) continue;
    rows.check_for_conflicts();
    if (!has_row_claims_ && claimant_of(*table.object, rows.removed(), rows.added()))
      throw conflict_in(*table.info);
    changes.push_back(
        {id, rows.leaves_no_row() ? std::nullopt : std::optional(rows.removed()), rows.added()});
  }
  return changes;
}

void Transaction::commit(std::vector<entry::Define::Start> starts) {
  std::vector<entry::TableRows::Change> changes;
  try {
    catch_up_with_alters();
    check_added_columns();
    std::erase_if(writes_, [&](const Write& write) { return !has_current_target(write); });
    changes = checked_table_changes();
    check_index_memory(writer_.runtime, *this, changes);
    const auto is_to_stream = [](const Write& write) { return write.target->info->is_stream; };
    const auto needs_room = [](const auto& change) { return change.removed.has_value(); };
    if (std::ranges::any_of(writes_, is_to_stream) || std::ranges::any_of(changes, needs_room))
      writer_.runtime.check_disk_room(bytes_ + loaded_bytes_);
  } catch (...) {
    roll_back();
    throw;
  }

  // The drafts come last, since a new sink may write where one that is dropped did.
  std::vector<ObjectPtr> changed;
  for (const auto& [id, info] : catalog_.changes()) {
    if (ObjectPtr object = writer_.machine.find(id)) changed.push_back(std::move(object));
  }
  changed.insert(changed.end(), drafts_.begin(), drafts_.end());
  if (!catalog_.changes().empty()) {
    entry::Define define = definitions();
    define.starts = std::move(starts);
    writer_.define(std::move(define));
  }
  const std::vector<Write> writes = std::exchange(writes_, {});
  // The drafts that are left are those that it has dropped again.
  std::erase_if(drafts_, [](const ObjectPtr& draft) { return draft->life == Object::Life::Committed; });
  roll_back();
  writer_.commit_tables(std::move(changes));
  log_stream_rows(writes);
  if (!changed.empty()) writer_.on_objects_changed(changed);
}

// False if the transaction itself has dropped it. Throws if another has, or has altered it so that the rows
// no longer fit.
bool Transaction::has_current_target(const Write& write) const {
  const auto own = catalog_.changes().find(write.target->info->id);
  // The catalog keeps no trace of what the transaction has both created and dropped.
  if (own == catalog_.changes().end() ? write.target->life == Object::Life::Draft : !own->second)
    return false;
  const InfoPtr current = catalog_.current(*write.target->info);
  if (write.added && !have_same_layout(*write.known, *current) &&
      (current->is_stream || own == catalog_.changes().end()))
    Intake::check({current, write.target->time}, written_as(*write.added, *write.known, *current),
                  writer_.runtime.now());
  return true;
}

// A run of writes to one stream, as a driver's batch makes, is logged as one.
void Transaction::log_stream_rows(const std::vector<Write>& writes) {
  std::vector<Rows> run;
  size_t run_rows = 0;
  for (auto write = writes.begin(); write != writes.end(); ++write) {
    if (write->watermark) writer_.advance(*write->target, *write->watermark);
    if (!write->target->info->is_stream || !write->added) continue;
    run_rows += run.emplace_back(written_as(*write->added, *write->known, *write->target->info)).count;
    const auto next = write + 1;
    if (next != writes.end() && next->target == write->target && next->added &&
        run_rows < writer_.runtime.batch_rows())
      continue;
    writer_.append_rows(*write->target, concatenate(std::exchange(run, {})));
    run_rows = 0;
  }
}

}  // namespace weir
