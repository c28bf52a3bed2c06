#include "engine/queries/query_input.h"

#include <algorithm>

namespace weir {

QueryInput::QueryInput(Query& query, size_t index, ObjectPtr followed, bool reads_history)
    : object(std::move(followed)), query_(query), index_(index), reads_history_(reads_history) {
  join();
}

QueryInput::~QueryInput() { leave(); }

void QueryInput::join() {
  if (!object->channel) return;
  object->channel->join(*this);
  // Its snapshot is to say how far time has come.
  if (object->query) object->query->take_skipped_round();
  knows_layout_ = has_layout(known(), object->channel->layout());
  if (query_.follows_log_ && knows_layout_ && !object->is_read_on_demand() && !query_.restore_error_)
    filter_ = plan::find_equality_filter(query_.plan_);
  if (filter_) ticket_ = object->channel->filters().add(filter_->ordinal, filter_->value);
}

void QueryInput::leave() {
  if (object->channel) object->channel->leave(*this);
  drop_filter();
}

void QueryInput::drop_filter() {
  if (std::exchange(filter_, std::nullopt)) object->channel->filters().remove(ticket_);
}

void QueryInput::follow(ObjectPtr successor) {
  leave();
  object = std::move(successor);
  join();
}

void QueryInput::follow_name() {
  if (known().name == object->info->name || query_.state_ == Query::State::Backfilling) return;
  auto renamed = std::make_shared<RelationInfo>(known());
  renamed->name = object->info->name;
  query_.plan_.inputs[index_].object = std::move(renamed);
}

// The catalog sees to it that this never fails an object's query. But it knows nothing of subscriptions.
void QueryInput::on_new_layout(const RowLayout& before) {
  const RowLayout& after = object->channel->layout();
  knows_layout_ = has_layout(known(), after);
  drop_filter();
  if (!query_.is_live() || query_.id() != 0) return;
  for (const size_t ordinal : query_.plan_.inputs[index_].ordinals) {
    const ColumnInfo& column = known().columns[ordinal];
    if (is_lost(column, before, after)) return query_.fail(column_has_changed(known(), column));
  }
}

AccessPaths QueryInput::access_paths() const {
  return {query_.runtime_, query_.plan_, index_, query_.zone_, [this](size_t other) {
            const std::optional<Rows>& contents = query_.inputs_[other]->snapshot.contents;
            return contents ? &*contents : nullptr;
          }};
}

size_t QueryInput::snapshot_rows() const {
  if (!object->channel || object->info->is_stream) return 0;
  const TableRows& rows = object->channel->contents();
  return knows_layout_ && access_paths().is_selective(rows) ? 0 : rows.distinct_rows();
}

void QueryInput::try_snapshot(StatementView* statement) {
  if (has_snapshot || !object->is_readable_at(query_.start_)) return;
  // It would miss the rounds that a view which awaits a mend has yet to give.
  if (query_.follows_log_ && !object->has_reached(query_.start_)) throw stall_error(*object);
  if (query_.id() != 0 && reads_history_ && object->is_read_on_demand())
    fingerprint = source_of(query_.runtime_, *object).source->fingerprint();
  // An object's query counts the rows that it has read, which must not depend on a cache.
  const auto pick = [this](TableRows& rows, int64_t hidden) {
    return query_.id() == 0 ? access_paths().read(rows, hidden) : rows.all();
  };
  snapshot = take_snapshot(
      query_.runtime_, object,
      {query_.plan_, index_, query_.start_, reads_history_, query_.accepts_cut_history_, query_.zone_,
       query_.inputs(), pick, statement, query_.notices_, [this] { query_.wake(); }, query_.meter_});
  has_snapshot = true;
  pass_on_failing_row(kBackfill);
}

void QueryInput::pass_on_failing_row(RoundId round) {
  if (object->info->is_base()) return;
  const std::optional<SqlError>& error = object->channel->failing_row();
  if (std::exchange(may_have_failing_row_, error.has_value()) || error)
    query_.failing_rows_.inherit(round, index_, error);
}

void QueryInput::deliver(const Segment& segment, RoundId round) {
  if (!query_.is_live()) return;
  is_behind_start_ |= query_.has_caught_up() && round <= query_.start_;
  if (round <= query_.start_) return;
  pass_on_failing_row(round);
  const Batch& batch = segment.batch;
  query_.count_input(round, batch.size());
  if (!knows_layout_) {
    query_.deliver(round, index_,
                   batch.with_rows(reshaped(batch.rows, object->channel->layout(), known().columns)));
  } else if (filter_ && !needs_whole(batch)) {
    query_.deliver_matches(round, batch, object->channel->filters(), ticket_);
  } else {
    query_.deliver(round, index_, batch);
  }
}

bool QueryInput::needs_whole(const Batch& round) const {
  return query_.needs_whole_rounds() || round.timeline->back().kind == StepKind::End ||
         (filter_->needs_nulls && round.rows.columns[filter_->ordinal]->nulls());
}

void QueryInput::on_progress() {
  if (query_.state_ == Query::State::Restoring || query_.failure_ || (has_snapshot && !query_.is_live()))
    return;
  if (object->channel->failure()) {
    query_.on_failure(*object->channel->failure());
  } else if (!has_snapshot) {
    try {
      try_snapshot(nullptr);
    } catch (const SqlError& error) {
      query_.on_failure(error);
    }
    query_.wake();
  } else {
    query_.on_input_progress();
    if (!is_behind_start_ || !object->has_reached(query_.start_)) return;
    // The query has come further, with no round to tell its readers so.
    is_behind_start_ = false;
    query_.on_change();
  }
}

}  // namespace weir
