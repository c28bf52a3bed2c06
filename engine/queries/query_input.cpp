#include "engine/queries/query_input.h"

#include "engine/channels/layouts.h"
#include "engine/queries/snapshots.h"

namespace weir {

QueryInput::QueryInput(Query& query, size_t index, ObjectPtr followed, bool reads_history)
    : object(std::move(followed)), query_(query), index_(index), reads_history_(reads_history) {
  if (object->channel) object->channel->join(*this);
  // Its snapshot is to say how far time has come.
  if (object->query) object->query->take_skipped_round();
  if (query.follows_log_ && !object->is_read_on_demand()) filter_ = plan::find_equality_filter(query.plan_);
  if (filter_) ticket_ = object->channel->filters().add(filter_->ordinal, filter_->value);
}

QueryInput::~QueryInput() {
  if (object->channel) object->channel->leave(*this);
  if (filter_) object->channel->filters().remove(ticket_);
}

void QueryInput::try_snapshot(Transaction* transaction, const Privileges* reader) {
  if (has_snapshot || !object->is_readable_at(query_.start_)) return;
  if (query_.planned_at_ != 0 && reads_history_ && object->is_read_on_demand())
    fingerprint = object->source->fingerprint();
  snapshot = take_snapshot(
      query_.database_, object,
      {query_.plan_, index_, query_.start_, reads_history_, query_.accepts_cut_history_, query_.zone_,
       transaction, reader, query_.notices_, [this] { query_.wake(); }, query_.meter_});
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
  is_behind_start_ |= query_.has_caught_up_ && round <= query_.start_;
  if (round <= query_.start_) return;
  pass_on_failing_row(round);
  const Batch& batch = segment.batch;
  const RelationInfo& known = *query_.plan_.inputs[index_].object;
  query_.count_input(round, batch.size());
  if (batch.rows.columns.size() != known.columns.size()) {
    query_.deliver(round, index_, batch.with_rows(in_shape_of(known, batch.rows)));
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
  if (query_.start_ == 0 || query_.failure_ || (has_snapshot && !query_.is_live())) return;
  if (object->channel->failure()) {
    query_.on_failure(*object->channel->failure());
  } else if (!has_snapshot) {
    try {
      try_snapshot(nullptr, nullptr);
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
