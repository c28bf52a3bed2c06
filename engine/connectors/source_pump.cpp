#include "engine/connectors/source_pump.h"

#include "common/encoding/tagged.h"
#include "engine/queries/memory_budget.h"
#include "engine/queries/query_graph.h"

namespace weir {

SourcePump::SourcePump(Writer& writer, ConnectorThreads& threads, Object& target, bool is_reset)
    : writer_(writer),
      runtime_(writer.runtime),
      target_(target),
      source_(source_of(runtime_, target)),
      intake_(target, source_.completion, target_ordinals(*known_, {}), FunctionContext{known_->zone}),
      state_(decoded<saved::SourceState>(target.notes.connector_state)),
      clocks_(state_.newest),
      alarm_(runtime_.alarms, [this] { task_.wake(); }),
      task_(runtime_.scheduler, Placement::Host, [this] { return work(); }) {
  state_.is_reset |= is_reset;
  fetcher_ = start_fetching(runtime_, threads, source_.source, source_.completion.input.size(), state_,
                            [this] { task_.wake(); });
  hold_time(true);
}

bool SourcePump::prepare(TableChanges* table) {
  if (!is_feed()) return true;
  if (const std::optional<SqlError> trouble = fetcher_->trouble()) throw SqlError(*trouble);
  std::optional<Fetched> fetched = fetcher_->next(state_);
  if (!fetched) return false;
  if (!table) {
    first_ = take_in(*fetched, nullptr);
    return true;
  }
  edit(*fetched, *table);
  task_.wake();
  return fetched->has_caught_up;
}

void SourcePump::start() {
  if (std::exchange(is_started_, true)) return;
  // Where it starts must be logged with the CREATE, or 'latest' would mean another place after a crash.
  if (first_) append(*std::exchange(first_, std::nullopt));
  log_position();
  writer_.log_rejections();
  task_.wake();
}

ConnectorReport SourcePump::report() const {
  return {lag_.has_value(), lag_, lack_of_room_ ? lack_of_room_ : fetcher_->trouble()};
}

size_t SourcePump::work() noexcept {
  try {
    if (fetcher_->take_news() || !is_started_) runtime_.progress.notify();
    return is_started_ ? pump_once() : 0;
  } catch (...) {
    target_.channel->fail(current_error());
    return 0;
  }
}

size_t SourcePump::pump_once() {
  if (target_.channel->failure() || target_.channel->is_finished()) return 0;
  const bool must_wait = is_congested(runtime_, target_);
  if (must_wait || !has_room()) {
    hold_time(true);
    must_wait ? runtime_.progress.add(waker_) : alarm_.set(runtime_.now() + kMicrosPerSecond);
    return 0;
  }
  std::optional<Fetched> fetched = fetcher_->next(state_);
  if (!fetched) {
    if (fetcher_->has_ended()) writer_.end_stream(target_);
    if (fetcher_->trouble()) hold_time(true);
    return 0;
  }
  const size_t rows =
      fetched->decoded.rows.count + (fetched->rescan ? fetched->rescan->decoded.rows.count : 0);
  write(std::move(*fetched));
  return 1 + (favours_writers(runtime_) ? rows / 16 : rows);
}

bool SourcePump::has_room() {
  try {
    runtime_.check_disk_room();
    if (!known_->is_stream) check_memory_for_writes(runtime_, 0, true);
    lack_of_room_.reset();
  } catch (const SqlError& error) {
    lack_of_room_ = error;
  }
  return !lack_of_room_;
}

void SourcePump::write(Fetched fetched) {
  if (!lag_) runtime_.progress.notify();
  if (known_->is_stream) {
    append(take_in(fetched, nullptr));
  } else {
    TableChanges table(target_);
    edit(fetched, table);
    if (table.removed().count + table.added().count > 0)
      writer_.commit_tables({{known_->id, table.removed(), table.added()}});
  }
  log_position();
  hold_time(fetched.has_unread);
}

Screened SourcePump::take_in(Fetched& fetched, const TableChanges* table) {
  for (std::string& loss : fetched.losses) writer_.note_loss(target_, std::move(loss));
  partitions_ = std::move(fetched.partitions);
  clocks_.update(partitions_, target_.time ? target_.time->idle_timeout() : std::nullopt);
  lag_ = fetched.lag;
  if (fetched.decoded.is_empty()) return {};
  // A feed's row replaces the one with its key, so only a change feed's rows are checked against the table.
  if (fetched.decoded.edits.empty()) table = nullptr;
  Screened screened = intake_.screen(std::move(fetched.decoded), runtime_.now(), table);
  screened.report(*target_.info, runtime_.rejections);
  return screened;
}

void SourcePump::edit(Fetched& fetched, TableChanges& table) {
  const Screened screened = take_in(fetched, &table);
  table.edit(screened.rows, screened.edits);
  const std::optional<Rescan>& part = fetched.rescan;
  if (!part) return rescan_.reset();
  if (part->is_first) rescan_.emplace(target_, source_.completion, runtime_.memory);
  rescan_->add_table_rows(screened.rows);
  rescan_->add_source_rows(part->decoded, runtime_.now());
  if (part->is_last) rescan_->remove_other_rows(table);
}

void SourcePump::append(Screened screened) {
  const ObjectInfo& stream = *target_.info;
  const bool has_clocks = stream.time_column && !partitions_.empty();
  if (screened.rows.count > 0) {
    // The transaction that created the stream may have altered it too.
    if (!have_same_layout(*known_, stream))
      screened.rows = reshaped(screened.rows, layout_of(visible_columns(*known_)), visible_columns(stream));
    ColumnPtr reached;
    if (has_clocks) {
      const ColumnPtr times =
          target_.time->credible_times(screened.rows.columns[*stream.time_column], runtime_.now());
      reached = share(clocks_.take(*times, screened.origin_of_row));
    }
    writer_.append_rows(target_, screened.rows, partitions_.size() > 1 ? reached : nullptr);
  }
  // A partition may have fallen idle.
  if (has_clocks) writer_.raise_watermark(target_, saturating_add(clocks_.least(), -stream.watermark_delay));
}

void SourcePump::log_position() {
  state_.newest = clocks_.newest();
  writer_.note_connector_state(target_, encoded(state_));
}

// A stream that may have unread rows is not idle.
void SourcePump::hold_time(bool may_have_unread) {
  if (!is_feed() || !target_.time || target_.time->is_held() == may_have_unread) return;
  if (is_started_ && may_have_unread && known_->time_column) writer_.tick(target_);
  target_.time->set_held(may_have_unread, runtime_.now());
  if (target_.time->idle_timeout() && !may_have_unread) refresh_downstream_of(*target_.channel);
}

}  // namespace weir
